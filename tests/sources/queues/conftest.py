import pytest

# What a process that has a cloud client runs with, so that it never asks an instance's metadata service.
NO_CLOUD = {"AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(autouse=True)
def _no_cloud(monkeypatch):
    for name, value in NO_CLOUD.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def start_impatient_controller(start_controller):
    """A controller that gives up on a broker soon."""

    def start(env=None, **options):
        flags = ("--metric-timeout", "3")
        return start_controller(*flags, env=NO_CLOUD | (env or {}), **options)

    return start
