"""Gauges scraped from the target's own pods. Each pod is a server on loopback, found by its named port."""

from contextlib import ExitStack

import pytest
from prometheus_client import Gauge

from tests.servers.prometheus import Exporter
from tests.sources.mock_prometheus import HANG, Answer, MockPrometheus
from tests.sources.objects import ready_says, scaled
from tests.support.builders import container, create_pod, pod, replicas
from tests.support.waiting import eventually
from trimtab.api.metrics import MetricSpec
from trimtab.api.pod import Pod, Requests
from trimtab.decide.observation import Failure
from trimtab.sources.interface import Requester, Setup
from trimtab.sources.kinds.pod_scrape import PodScrape
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

GAUGE = "vllm:num_requests_waiting"
PAGE = f"""# HELP {GAUGE} Requests that wait.
# TYPE {GAUGE} gauge
{GAUGE}{{engine="0",model_name="a }}"}} 3.0
{GAUGE}{{engine="1",model_name="b"}} 4.0 1700000000000
{GAUGE}_by_reason{{reason="x"}} 100
# TYPE requests_total counter
requests_total 5
plain 2.5\r
garbled{{ 1
""".encode()


def metric(gauge=GAUGE, **fields):
    target = {"type": "AverageValue", "averageValue": "10"}
    return {"type": "PodScrape", "podScrape": {"portName": "metrics", "gauge": gauge, "target": target, **fields}}


def block(*arguments, **fields):
    return MetricSpec.model_validate(metric(*arguments, **fields)).block


async def test_a_pods_value_is_the_sum_of_the_gauges_matching_series():
    assert await scrape({"a": Answer(PAGE)}) == {"a": 7}
    assert await scrape({"a": Answer(PAGE)}, matchLabels={"model_name": "a }"}) == {"a": 3}
    assert await scrape({"a": Answer(PAGE)}, gauge="plain") == {"a": 2.5}


@pytest.mark.parametrize(
    ("gauge", "cause"), [("requests_total", "a counter"), ("vllm", "no such series"), ("garbled", "text format")]
)
async def test_what_is_no_gauge_is_not_read_as_one(gauge, cause):
    with pytest.raises(ReadError, match=cause):
        await scrape({"a": Answer(PAGE)}, gauge=gauge)


async def scrape(answers, unready=(), **fields):
    """An answer of None is a closed port, and of False no such port at all."""
    with ExitStack() as stack:
        pods = []
        for name, answer in answers.items():
            server = stack.enter_context(MockPrometheus())
            server.default = answer
            ports = {} if answer is False else {"metrics": server.server_port if answer else free_port()}
            pods.append(Pod(name, Requests({}), ready=str(name not in unready), ip=LOOPBACK, ports=ports))
        scraper = PodScrape(None, Setup(60))
        try:
            values = await scraper.read(block(**fields), Requester("a", "web", pods=pods))
        finally:
            await scraper.close()
    return {name: value.message if isinstance(value, Failure) else value for name, value in values.items()}


async def test_a_pod_that_hangs_or_lacks_the_gauge_has_no_value_and_the_others_do():
    values = await scrape({"good": Answer(PAGE), "hung": HANG, "other": Answer(b"x 1\n")})
    assert values == {"good": 7, "hung": "no answer within 2 s", "other": "the page has no such series"}


async def test_where_only_some_pods_report_a_ready_worker_counts_as_zero_but_a_broken_pod_does_not():
    workers = {"closed": None, "portless": False, "other": Answer(b"x 1\n"), "pageless": Answer(b"", 404)}
    pods = {"leader": Answer(PAGE), "crashed": None, "failing": Answer(b"", 500), **workers}
    values = await scrape(pods, unready=["crashed"], reportedBy="SomePods")
    assert {name: value for name, value in values.items() if isinstance(value, float)} == {"leader": 7} | dict.fromkeys(
        workers, 0
    )
    with pytest.raises(ReadError, match="no pod gave a value"):
        await scrape(workers, reportedBy="SomePods")


def test_a_workload_follows_its_leaders_gauge_and_holds_when_that_goes(api, namespace, controller):
    with Exporter() as leader:
        waiting = Gauge(GAUGE, "Requests that wait", ["model_name"], registry=leader.registry)
        waiting.labels("a").set(50)
        port = {"name": "metrics", "containerPort": int(leader.address.rpartition(":")[2])}
        for name, ports in {"leader": [port], "worker": []}.items():
            body = pod(namespace, name, containers=[container(ports=ports)])
            body["status"]["podIP"] = LOOPBACK
            create_pod(api, body)
        target, scaler = scaled(api, namespace, "web", metric(reportedBy="SomePods"), start=2)
        eventually(lambda: replicas(api, target), 5)
        waiting.clear()
        assert ready_says(api, scaler, "no pod gave a value")["reason"] == "FailedGetPodScrapeMetric"
        assert replicas(api, target) == 5
