"""What each answer of a server becomes, and what is sent to get it. No cluster is needed."""

import asyncio
import gzip
import json
import time

import pytest

from tests.sources.kinds.support import metric_block
from tests.sources.live import dependencies, opener, read
from tests.sources.mock_prometheus import HANG, Answer, MockPrometheus, result, vector
from tests.sources.objects import metric_source
from tests.support import core
from tests.support.waiting import eventually
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.sources.interface import Requester
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.metric_sources.live_source import LiveSource
from trimtab.sources.replies import MAX_REPLY_BYTES, ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

MOST_REQUESTS_PER_SOURCE, MOST_REQUESTS_PER_NAMESPACE = 32, 16
PRIVATE = "private-text"


@pytest.fixture
def server():
    with MockPrometheus() as server:
        yield server


@pytest.fixture
async def open_source():
    async with opener() as open_source:
        yield open_source


async def until(done, expected=bool):
    await asyncio.to_thread(eventually, done, expected, interval=0.01)


def error(kind, status):
    return Answer({"status": "error", "errorType": kind, "error": PRIVATE}, status)


READINGS = {
    "a series": (vector(42.5), 42_500),
    "a scalar": (result("scalar", [1, "7"]), 7000),
    "zero": (vector(0), 0),
    "minus zero": (vector("-0"), 0),
    "a float's noise": (vector("30.000000000000004"), 30_000),
    "barely above zero": (vector("1e-12"), 1),
    "the largest float": (vector("1.7976931348623157e+308"), round(1e30 * 1000)),
    "a hint": (vector(3, infos=["PromQL info: not a counter"]), 3000),
    "a hint among the warnings": (vector(3, warnings=["PromQL info: not a counter"]), 3000),
    "whole": (vector(3, isPartial=False, warnings=None), 3000),
}
FAILURES = {
    "NaN": (vector("NaN"), "NaN"),
    "a NaN scalar": (result("scalar", [1, "NaN"]), "NaN"),
    "infinity": (vector("+Inf"), "infinite"),
    "minus infinity": (vector("-Inf"), "infinite"),
    "negative": (vector("-0.0001"), "negative"),
    "words": (vector(PRIVATE), "not a number"),
    "no digits": (vector(""), "not a number"),
    "two series": (vector(1, 2), "2 series"),
    "a matrix": (result("matrix", [{"metric": {}, "values": [[1, "1"]]}]), "a range of values"),
    "an empty matrix": (result("matrix", []), "a range of values"),
    "a string": (result("string", [1, "5"]), "a string"),
    "a histogram": (result("vector", [{"metric": {}, "histogram": [1, {"count": "1"}]}]), "a histogram"),
    "empty, with a warning": (vector(warnings=[PRIVATE]), "partial"),
    "partial": (vector(isPartial=True), "partial"),
    "an unknown type": (result(PRIVATE, []), "not an answer"),
    "a null result": (result("vector", None), "not an answer"),
    "a series with no value": (result("vector", [{"metric": {}}]), "not an answer"),
    "no data": (Answer({"status": "success"}), "not an answer"),
    "other JSON": (Answer({PRIVATE: 0}), "not an answer"),
    "a page": (Answer(f"<html>{PRIVATE}".encode()), "not an answer"),
    "no body": (Answer(b""), "not an answer"),
    "not UTF-8": (Answer(b'{"status": "\xff"}'), "not an answer"),
    "deep nesting": (Answer(b'{"x":' + b"[" * 100_000), "not an answer"),
    "compressed unasked": (Answer(gzip.compress(b"{}"), 200, [("Content-Encoding", "gzip")]), "not an answer"),
    "too large": (Answer(b" " * MAX_REPLY_BYTES + json.dumps(vector(1).body).encode()), "larger than 4 MiB"),
    "a bad query": (error("bad_data", 400), "HTTP 400: the server rejected the query"),
    "a query that does not parse": (
        Answer({"errorType": "bad_data", "error": 'invalid parameter "query": 1:5: parse error: unclosed left'}, 400),
        "does not parse: at 1:5, unclosed left",
    ),
    "a failed query": (error("execution", 422), "HTTP 422: the server could not evaluate"),
    "a slow query": (error("timeout", 503), "HTTP 503: the query timed out"),
    "an unknown error": (error(PRIVATE, 500), "HTTP 500"),
    "an error under 200": (error(PRIVATE, 200), "reported an error"),
    "empty under 500": (vector()._replace(status=500), "HTTP 500"),
    "empty under 206": (vector()._replace(status=206), "HTTP 206"),
    "unauthorized": (Answer(PRIVATE.encode(), 401), "refused the login"),
    "not found": (Answer(PRIVATE.encode(), 404), "path prefix"),
    "not HTTP": (f"{PRIVATE}\r\n\r\n".encode(), "not HTTP"),
    "cut short": (f"HTTP/1.1 200 {PRIVATE}\r\nContent-Length: 99\r\n\r\n{PRIVATE}".encode(), "connection broke"),
    "hung up": (b"", "connection broke"),
}


@pytest.mark.parametrize("case", READINGS)
async def test_a_reading_is_in_milli_units_and_stamped_by_our_clock(server, open_source, case):
    server.default, amount = READINGS[case]
    before = time.time()
    sample = await read(open_source(server.url))
    assert sample.amount == amount
    assert before - 1 < sample.time < time.time() + 1


@pytest.mark.parametrize("case", FAILURES)
async def test_a_bad_answer_fails_with_its_cause_even_when_empty_is_zero(server, open_source, case):
    server.default, cause = FAILURES[case]
    with pytest.raises(ReadError, match=cause) as raised:
        await read(open_source(server.url), whenEmpty="Zero")
    assert PRIVATE not in str(raised.value)
    assert LOOPBACK not in str(raised.value)


@pytest.mark.parametrize(
    "fields", [{"warnings": [PRIVATE]}, {"warnings": ["PromQL warning: mixed"]}, {"isPartial": True}]
)
@pytest.mark.parametrize(("value", "replicas"), [(9, 9), (5, 5), (2, 5), (0, 5)])
async def test_a_partial_answer_adds_replicas_and_removes_none(server, open_source, fields, value, replicas):
    server.default = vector(value, **fields)
    sample = await read(open_source(server.url))
    decision = core.first_decision(core.spec(core.queue(), low=0), 5, sample._replace(time=core.NOW))
    assert decision.desired == replicas
    assert replicas > 5 or "may be partial" in decision.proposals[0].failure
    assert PRIVATE not in sample.doubt


@pytest.mark.parametrize(("usage", "replicas"), [(20_000, 8), (1000, 4)])
def test_so_does_a_partial_answer_about_pods(usage, replicas):
    pods, samples = core.pods(*[usage] * 4)
    samples = {pod: sample._replace(doubt="may be partial") for pod, sample in samples.items()}
    assert core.first_decision(core.spec(core.per_pod(10)), 4, samples, pods=pods).desired == replicas


def like_victoria_metrics(server, answers):
    """As version 1.79 was seen to answer: for 30 s ago, with no NaN, and to no query of more than 16 KiB."""
    late = result("vector", [{"metric": {}, "value": [1000, "970"]}])

    def answer(request):
        query = request.parameters["query"]
        parts = [{"metric": {"trimtab_part": str(n)}, "value": [1, "1"]} for n in range(query.count("label_replace"))]
        found = (answers | {"vector(time())": late}).get(query, result("vector", parts))
        return found._replace(status=422 if len(query) > 16_384 else 200, headers=[("X-Server-Hostname", "vm")])

    server.default = answer


async def test_a_value_of_victoria_metrics_is_as_old_as_the_server_makes_it(server, open_source):
    like_victoria_metrics(server, {"a": vector(1), "b": vector(1)})
    source = open_source(server.url)
    ages = [time.time() - (await read(source, query)).time for query in "ab"]
    assert [round(age / 30) for age in ages] == [1, 1]
    assert len(server.asked("vector(time())")) == 1


async def test_nan_that_victoria_metrics_left_out_is_not_zero(server, open_source):
    like_victoria_metrics(server, {"count(sum(a)*sum(b)\n)": vector(1), "count(a*b > 1\n)": vector(1)})
    source = open_source(server.url)
    with pytest.raises(ReadError, match="NaN"):
        await read(source, "sum(a)/sum(b)", whenEmpty="Zero")
    for empty in ("sum(nothing)/sum(b)", "a/b > 1", 'a{path="/"}'):
        assert (await read(source, empty, whenEmpty="Zero")).amount == 0


async def test_a_batch_is_sent_in_requests_that_victoria_metrics_takes(server):
    like_victoria_metrics(server, {})
    blocks = [metric_block("Prometheus", query=f"{'q' * 200}{n}") for n in range(128)]
    async with Prometheus.at(server.url) as prometheus:
        assert await prometheus.read_many([(block, Requester("a", "b")) for block in blocks], 2) == [1] * 128
    assert len(server.requests) == 3


async def test_a_source_can_wait_longer_than_the_controller_would(server):
    def slowly(_):
        time.sleep(0.3)
        return vector(1)

    server.default = slowly
    spec = MetricSourceSpec.model_validate(metric_source("home", server.url)["spec"] | {"timeoutSeconds": 60})
    shared = dependencies(timeout=0.05)
    source = LiveSource.of("home", "p", spec, shared)
    assert (await read(source)).amount == 1000
    source.close()
    await shared.closer.finish()


async def test_an_empty_answer_is_zero_only_on_request(server, open_source):
    server.default, source = vector(), open_source(server.url)
    assert (await read(source, whenEmpty="Zero")).amount == 0
    with pytest.raises(ReadError, match="the result is empty"):
        await read(source)


async def test_a_server_that_is_down_or_silent_is_named_as_such(server, open_source):
    with pytest.raises(ReadError, match="refused"):
        await read(open_source(f"http://{LOOPBACK}:{free_port()}"))
    server.default = HANG
    with pytest.raises(ReadError, match=r"no answer within 0\.2 s"):
        await read(open_source(server.url, timeout=0.2))


@pytest.mark.parametrize(("repeats", "method"), [(1, "GET"), (200, "POST")])
async def test_the_query_is_sent_as_data_under_the_path_prefix(server, open_source, repeats, method):
    query = 'up{a=~"é+ %2F&time=0;b#/../../admin?x"}\r\nHost: y' * repeats
    await read(open_source(f"{server.url}/tenant%2Fa/prometheus/"), query)
    (request,) = server.requests
    assert (request.method, request.path) == (method, "/tenant%2Fa/prometheus/api/v1/query")
    assert request.parameters == {"query": query, "timeout": "60"}


@pytest.mark.parametrize("query", ["q", "q" * 5000], ids=["GET", "POST"])
async def test_extra_parameters_go_with_every_request(server, open_source, query):
    await read(open_source(server.url, queryParameters=[{"name": "namespace", "value": "a b&query=c"}]), query)
    assert server.requests[0].parameters == {"query": query, "timeout": "60", "namespace": "a b&query=c"}


async def test_equal_queries_share_one_request_whatever_their_targets(server, open_source):
    source = open_source(server.url)
    targets = [{"type": "Value", "value": n} for n in range(1, 21)]
    await asyncio.gather(*(read(source, "same", f"ns-{n}", target=t) for n, t in enumerate(targets)), read(source))
    assert (len(server.asked("same")), len(server.requests)) == (1, 2)


async def test_requests_are_bounded_per_namespace_and_per_source(server, open_source):
    server.default, server.answers["quick"] = HANG, vector(5)
    source = open_source(server.url, most=MOST_REQUESTS_PER_SOURCE)

    def flood(namespace):
        return asyncio.gather(*(read(source, f"{namespace}-{n}", namespace) for n in range(40)))

    floods = [flood("a")]
    await until(lambda: len(server.requests), MOST_REQUESTS_PER_NAMESPACE)
    assert (await read(source, "quick", "b")).amount == 5000
    # Each takes half of what is left, so that a newcomer still finds room.
    floods += [flood("b"), flood("c")]
    await until(lambda: len(server.requests), 1 + 16 + 8 + 4)
    server.released.set()
    await asyncio.gather(*floods)
    assert len(server.requests) == 121
    assert len(server.connections) <= MOST_REQUESTS_PER_SOURCE


async def test_a_retired_source_finishes_its_reads_and_then_closes(server, open_source):
    server.default, source = HANG, open_source(server.url)
    reads = asyncio.gather(*(read(source, f"q{n}") for n in range(MOST_REQUESTS_PER_NAMESPACE + 2)))
    await until(lambda: len(server.requests), MOST_REQUESTS_PER_NAMESPACE)
    closing = asyncio.create_task(source.close_when_drained())
    server.released.set()
    assert {sample.amount for sample in await reads} == {1000}
    await closing
    await until(lambda: len(server.connections), 0)
