from contextlib import ExitStack

import pytest

from tests.support.chart import HAS_POLICIES, install_chart
from tests.support.proxy import Proxy


@pytest.fixture(scope="module")
def release(cluster):
    if not HAS_POLICIES:
        pytest.skip("JobScalers need Kubernetes 1.30")
    values = {"flags": {"sync-period": 1}, "jobs": {"namespaces": ["*"]}}
    release = install_chart(cluster, values, name="jobs", namespace="jobs-system")
    yield release
    release.uninstall()


@pytest.fixture
def start(cluster, release, namespace):
    """Start a controller as the chart's service account, behind its own `.proxy`. `before` may set up faults."""
    with ExitStack() as stack:

        def start(*args, before=lambda proxy: None):
            proxy = stack.enter_context(Proxy(cluster))
            before(proxy)
            controller = release.start_controller(*args, server=proxy.url)
            stack.callback(controller.kill)
            controller.proxy = proxy
            return controller

        yield start


@pytest.fixture
def job_controller(cluster):
    with cluster.start_controller_manager(["job"], "--kube-api-qps=500", "--kube-api-burst=500") as manager:
        yield manager
