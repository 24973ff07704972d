import pytest

from tests.keda.serving import VALUES, Serving
from tests.servers.cluster import Cluster
from tests.simulation.world import World
from tests.sources.mock_prometheus import MockPrometheus
from tests.support.chart import install_chart


@pytest.fixture
def world():
    with World() as world:
        yield world
        assert world.errors == []


@pytest.fixture(scope="module")
def served_cluster():
    """A cluster that never had KEDA, where the chart's own account serves every namespace."""
    with Cluster(crds=False) as cluster:
        cluster.create_namespace("keda")
        release = install_chart(cluster, VALUES)
        cluster.start_controller_manager(["garbagecollector"])
        yield release


@pytest.fixture(scope="module")
def running(served_cluster):
    controllers = [served_cluster.start_controller("--sync-period=1")]
    yield controllers
    controllers[-1].kill()


@pytest.fixture
def keda(served_cluster, running):
    with MockPrometheus() as prometheus:
        serving = Serving(served_cluster, running, prometheus)
        yield serving
        serving.clean_up()
        print(running[-1].log_tail(30))
    running[-1].check_running()
