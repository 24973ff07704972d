import pytest

from tests.sources.hosted.support import HostedWorld
from tests.sources.kinds.conftest import _no_cloud  # noqa: F401


@pytest.fixture
def world():
    with HostedWorld() as world:
        yield world
        assert world.errors == []
        assert "hunter2" not in "".join(world.log)
