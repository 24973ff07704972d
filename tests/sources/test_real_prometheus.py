"""Batches, confinement, per-pod values and formulas, against a real Prometheus."""

import asyncio

import pytest
import urllib3
from prometheus_client import Gauge

from tests.servers.prometheus import Exporter, PrometheusServer
from tests.sources.live import opener, read, reading
from tests.sources.mock_prometheus import MockPrometheus, vector
from tests.sources.objects import formula, formula_input, metric_source, prometheus_metric, ready_says, scaled
from tests.support.builders import create_pod, pod, replicas
from tests.support.waiting import eventually
from trimtab.api.kinds.prometheus import PrometheusSource
from trimtab.api.metrics import MetricSpec
from trimtab.decide.observation import Failure
from trimtab.sources.interface import Requester, Setup
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.client import RequestError

pytestmark = pytest.mark.xdist_group("real-prometheus")
REQUESTER = Requester("a", "web")


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with Exporter() as exporter, PrometheusServer(tmp_path_factory.mktemp("real"), exporter) as server:
        server.registry = exporter.registry
        jobs = Gauge("jobs", "Jobs", ["namespace", "pod"], registry=exporter.registry)
        for labels, count in {("a", "web-0"): 30, ("a", "web-1"): 50, ("a", "db-0"): 900, ("b", "web-0"): 7}.items():
            jobs.labels(*labels).set(count)
        eventually(lambda: urllib3.request("GET", f"{server.url}/api/v1/query?query=jobs").json()["data"]["result"])
        yield server


@pytest.fixture
async def open_source():
    async with opener() as open_source:
        yield open_source


def block(query, **fields):
    return MetricSpec.model_validate(prometheus_metric(query, **fields)).block


def per_pod(query, **fields):
    return {"type": "PrometheusPods", "prometheusPods": prometheus_metric(query, **fields)["prometheus"]}


async def test_a_batch_gives_each_query_the_answer_that_it_gets_alone(prometheus):
    queries = [
        "sum(jobs)",
        "sum(jobs) # a comment )",
        'jobs{pod="web-1"}',
        'jobs{pod="web-1"} or vector(4)',
        "nothing or vector(0)",
        "nothing",
        "jobs",
        "2 + 3",
        "scalar(max(jobs))",
        "topk(1, jobs)",
        "vector(0) / 0",
        "vector(-1)",
        "absent(nothing)",
        'label_replace(vector(9), "trimtab_part", "0", "", "")',
        '{__name__=~"up|scrape_series_added"}',
    ]
    metrics = [*map(block, queries), block("nothing", whenEmpty="Zero")] * 8
    async with Prometheus(PrometheusSource(url=prometheus.url), Setup(60)) as server:
        alone = [(await asyncio.gather(server.read(each, REQUESTER), return_exceptions=True))[0] for each in metrics]
        together = await server.read_many([(each, REQUESTER) for each in metrics], 60)
    assert list(map(repr, together)) == list(map(repr, alone))
    assert together[:3] == [987, 987, 50]


async def test_a_fleets_queries_take_few_requests_unless_batches_are_off(prometheus, open_source):
    def requests():
        page = urllib3.request("GET", f"{prometheus.url}/metrics").data.decode()
        return int(page.partition('prometheus_http_requests_total{code="200",handler="/api/v1/query"} ')[2].split()[0])

    async def requests_in_a_round(source):
        await asyncio.sleep(0.6)
        before = requests()
        samples = await asyncio.gather(*(read(source, f"sum(jobs) + {n}", f"ns-{n % 5}") for n in range(40)))
        assert [sample.amount for sample in samples] == [(987 + n) * 1000 for n in range(40)]
        return requests() - before

    source = open_source(prometheus.url)
    # On a busy machine, it takes some rounds until every query has had a quick answer.
    for _ in range(40):
        if (count := await requests_in_a_round(source)) < 5:
            break
    assert count < 5
    source = open_source(prometheus.url, batchQueries=False)
    assert [await requests_in_a_round(source) > 35 for _ in range(2)] == [True, True]


async def test_a_server_that_does_not_understand_a_union_never_makes_a_reading_zero(open_source):
    with MockPrometheus() as server:
        server.default, server.answers = vector(), {f"q{n}": vector(5) for n in range(8)}
        source = open_source(server.url)
        while all(request.parameters["query"] in server.answers for request in server.requests):
            samples = await asyncio.gather(*(read(source, query, whenEmpty="Zero") for query in server.answers))
            assert {sample.amount for sample in samples} == {5000}


async def test_a_confined_query_sees_only_the_requesters_namespace(prometheus, open_source):
    source = open_source(prometheus.url, namespaceLabel="namespace")
    for query in ("sum(jobs)", 'sum({__name__=~"job.|up"})', 'sum(max_over_time(jobs{namespace=~".*"}[1m]))'):
        for _ in range(2):
            found = await asyncio.gather(*(read(source, query, each, whenEmpty="Zero") for each in "abcdef"))
            assert [sample.amount for sample in found] == [980_000, 7000, 0, 0, 0, 0]
    now = found[0].time
    assert [
        point.value for point in await source.read_past(Requester("b", ""), block("sum(jobs)"), now, now + 1, 60)
    ] == [7]


async def test_an_author_sees_where_the_query_does_not_parse(prometheus, open_source):
    with pytest.raises(ReadError, match=r"does not parse: at 1:\d+, unclosed left parenthesis"):
        await read(open_source(prometheus.url), "sum(jobs")
    assert "unknown function" in (await reading(open_source(prometheus.url), "nonesuch(jobs)")).message


async def test_a_per_pod_query_fails_for_a_pod_with_two_series_and_as_a_whole_with_no_pods(prometheus, open_source):
    def ask(query, **fields):
        return source.read(REQUESTER, MetricSpec.model_validate(per_pod(query, **fields)).block)

    source = open_source(prometheus.url)
    samples = await ask("jobs")
    assert (samples["web-1"].amount, type(samples["web-0"])) == (50_000, Failure)
    assert (await ask("sum by (namespace) (jobs)", podLabel="namespace"))["b"].amount == 7000
    assert "no series has the label pod" in (await ask("sum(jobs)")).message
    assert "the result is empty" in (await ask("nothing")).message


def test_a_per_pod_query_scales_on_the_targets_own_pods(api, namespace, controller, prometheus):
    api.create(metric_source(namespace, prometheus.url))
    for name, workload in {"web-0": "web", "web-1": "web", "db-0": "db"}.items():
        create_pod(api, pod(namespace, name, workload))
    target, scaler = scaled(api, namespace, "web", per_pod('jobs{namespace="a"}'), start=2)
    eventually(lambda: replicas(api, target), 8)
    eventually(
        lambda: api.get(scaler)["status"]["currentMetrics"][0]["prometheusPods"]["current"], {"averageValue": "40"}
    )


def test_a_formula_takes_a_workload_from_zero_and_back_and_holds_while_an_input_fails(
    api, namespace, controller, prometheus
):
    orders = Gauge("orders", "Orders", ["shop"], registry=prometheus.registry)
    orders.labels("main").set(25)
    api.create(metric_source(namespace, prometheus.url))
    metrics = [formula_input("orders"), formula_input("refunds"), formula("2 * orders + refunds.orValue(0)")]
    target, scaler = scaled(api, namespace, "web", *metrics, start=0, minReplicas=0)
    eventually(lambda: replicas(api, target), 5)
    orders.clear()
    assert ready_says(api, scaler, "its input orders failed")["reason"] == "FailedGetFormulaMetric"
    assert replicas(api, target) == 5
    orders.labels("main").set(0)
    eventually(lambda: replicas(api, target), 0)


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [
        ([formula_input("a") | {"name": None}], "target.*is required, unless the metric has a name"),
        ([formula_input("zz"), formula("b")], "must be named in a formula"),
        ([formula_input("a"), formula_input("a"), formula("a")], "no two may have the same name"),
        ([formula_input("a"), formula("a", target=None)], "target.*is required"),
    ],
)
def test_a_metric_that_would_be_ignored_is_refused_when_applied(api, namespace, metrics, cause):
    with pytest.raises(RequestError, match=cause):
        scaled(api, namespace, "web", *metrics)
