"""Fixtures for tests against a real control plane. A test that asks for none of them starts nothing.

def test_scales_up(api, namespace, metrics, controller):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 30)
    api.create(autoscaler(web, external_metric("queue", average_value="10")))
    eventually(lambda: replicas(api, web), 3)
"""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.support.clusters import SharedController, fresh_namespace
from trimtab.kube.client import Client, Login
from trimtab.tools.sandbox import binaries
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER
from trimtab.tools.sandbox.processes import Process

settings.register_profile("usual", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile(
    "thorough", settings.get_profile("usual"), derandomize=False, max_examples=5000, database=None
)
settings.load_profile("usual")
_shared_controller = SharedController()
_clusters = []
_ENDED_EARLIER = pytest.StashKey()


@pytest.fixture(scope="session")
def cluster():
    """This worker's cluster. Tests that stop or reconfigure one use `private_cluster`."""
    with Cluster() as cluster:
        _clusters.append(cluster)
        yield cluster


@pytest.fixture(scope="session")
def api(cluster):
    return cluster.api


@pytest.fixture(scope="session")
def metrics(cluster):
    return cluster.metrics


@pytest.fixture
async def client(cluster):
    """The controller's own client, for tests of its parts."""
    client = await Client.connect(Login(str(cluster.kubeconfig)))
    yield client
    await client.close()


@pytest.fixture
def namespace(cluster):
    with fresh_namespace(cluster) as name:
        yield name


@pytest.fixture
def workloads(cluster, namespace):
    """Workloads get real pods, which turn Ready at once. Without this fixture, the only pods are hand-made."""
    cluster.kubelet.manage(namespace)
    with cluster.start_controller_manager() as manager:
        yield manager


@pytest.fixture
def real_hpa(cluster):
    """Kubernetes' own HPA controller, with a period of 1 s."""
    with cluster.start_controller_manager([HPA_CONTROLLER], "--horizontal-pod-autoscaler-sync-period=1s") as manager:
        yield manager


@pytest.fixture
def controller(cluster):
    """The shared controller, with a period of 1 s. It runs only during tests that ask for it."""
    controller = _shared_controller.get(cluster)
    yield controller
    controller.check_running()


@pytest.fixture
def start_controller(cluster, namespace):
    """Start controllers of the test's own, as `Controller` does: a period of 1 s, the Lease in the test's namespace."""
    with ExitStack() as stack:

        def start(*args, env=None, **options):
            env = {"TRIMTAB_SYNC_PERIOD": "1", **(env or {})}
            return stack.enter_context(Controller(cluster, *args, env=env, **{"lease_namespace": namespace, **options}))

        yield start


@pytest.fixture
def private_cluster():
    """Start clusters of the test's own, with the arguments of `Cluster`. Use `Controller(cluster, ...)` on them."""
    with ExitStack() as stack:

        def start(**options):
            _clusters.append(stack.enter_context(Cluster(**options)))
            return _clusters[-1]

        yield start


@pytest.fixture
def trimtab_env(cluster, namespace, tmp_path):
    """The environment of a user whose kubectl points at the test's namespace."""
    return {
        "PATH": f"{binaries.binary('kubectl').parent}{os.pathsep}{os.defpath}",
        "HOME": str(tmp_path),
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "KUBECONFIG": str(cluster.write_kubeconfig(namespace=namespace)),
    }


@pytest.fixture
def trimtab(trimtab_env):
    def run(*args, status=0, **env):
        command = [sys.executable, "-m", "trimtab", *map(str, args)]
        done = subprocess.run(command, env=trimtab_env | env, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    return run


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="skip tests that are marked slow or that need a server")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs no server, but too much time for `make test-fast`")
    # A shell's background job ignores SIGINT, and so would every command that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if config.getoption("--fast"):
        # Every server is fetched and started through these two, so no list of tests has to be kept.
        binaries.installed = Process.__init__ = lambda *_, **__: pytest.skip("needs a server")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.config.getoption("--fast") and item.get_closest_marker("slow"):
        pytest.skip("slow")
    # A hook, because it must come before fixtures of every scope.
    if "cluster" in item.fixturenames and "controller" not in item.fixturenames:
        _shared_controller.stop()
    item.stash[_ENDED_EARLIER] = {process for process in _processes() if not process.running}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for process in _processes():
            current = process not in item.stash.get(_ENDED_EARLIER, ()) and process.log_path.exists()
            if current and isinstance(process, Controller):
                report.sections.append((f"End of {process.log_path.name}", process.log_tail(25)))
    return report


def _processes():
    return [process for cluster in _clusters for process in cluster.processes]
