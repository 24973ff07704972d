import pytest

from tests.support.proxy import Proxy


@pytest.fixture
def proxy(cluster, client):
    with Proxy(cluster) as proxy:
        client.configuration.host = proxy.url
        yield proxy
