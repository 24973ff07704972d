"""A source as the controller uses it, with no cluster."""

from contextlib import asynccontextmanager

from tests.sources.objects import metric_source, prometheus_metric
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.metrics import MetricSpec
from trimtab.decide.observation import Failure
from trimtab.kube.clock import Clock
from trimtab.sources.interface import Requester
from trimtab.sources.metric_sources.connection import Credentials
from trimtab.sources.metric_sources.live_source import Dependencies, LiveSource
from trimtab.sources.network.connections import Closer
from trimtab.sources.replies import ReadError


def dependencies(timeout=10, credentials=None):
    return Dependencies(credentials or Credentials(None, 1), Clock(), timeout, Closer(), "trimtab-system")


@asynccontextmanager
async def opener():
    """Gives a function that opens a Prometheus source."""
    opened = []

    def open_source(url, timeout=60, most=None, credentials=None, **block):
        spec = metric_source("home", url, **block)["spec"] | {"maxConcurrentRequests": most}
        shared = dependencies(timeout, credentials)
        opened.append((LiveSource.of("home", "p", MetricSourceSpec.model_validate(spec), shared), shared))
        return opened[-1][0]

    try:
        yield open_source
    finally:
        for source, shared in opened:
            source.close()
            await shared.closer.finish()


def reading(source, query="q", namespace="home", **fields):
    return source.read(Requester(namespace, "web"), MetricSpec.model_validate(prometheus_metric(query, **fields)).block)


async def read(*arguments, **fields):
    """Raises a failure."""
    result = await reading(*arguments, **fields)
    if isinstance(result, Failure):
        raise ReadError(result.message)
    return result
