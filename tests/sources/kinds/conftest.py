import os

import pytest

from tests.sources.kinds.support import NO_CLOUD


@pytest.fixture(autouse=True)
def _no_cloud(monkeypatch):
    """Whatever identity the developer has stays unused."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    for name, value in NO_CLOUD.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def impatient_controller(start_controller):
    return start_controller("--metric-timeout", "3", env=NO_CLOUD)
