"""Nothing that a tenant writes, or that a server answers, takes more than docs/reference/limits.md allows."""

import asyncio
import gc
import tracemalloc
from collections import Counter
from types import SimpleNamespace

import pytest
import structlog
import uvloop

from tests.sources.kinds.support import NO_CLOUD, certificate, connected
from tests.sources.live import opener, read, reading
from tests.sources.mock_prometheus import MockPrometheus
from tests.sources.oversized import CASES, GAUGE, Case, Secrets, one, reader_of, serve
from tests.sources.queues.support import refs
from tests.support.core import first_decision, per_pod, pods, queue, spec
from tests.support.fake_time import on_fake_time
from trimtab.api.connection import SecretKey, Tls
from trimtab.api.selector import Selector
from trimtab.concurrency.budgets import PanicError
from trimtab.decide.observation import Failure, NotRead
from trimtab.decide.proposal import LeftOut
from trimtab.kube.clock import Clock
from trimtab.sources import interface, languages
from trimtab.sources.call_queue import CallQueue
from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds import pod_scrape, prometheus
from trimtab.sources.kinds.pod_scrape import PodScrape
from trimtab.sources.kinds.redis.topology import NodeAddress, Servers
from trimtab.sources.languages.promql import promql_fault
from trimtab.sources.metrics_apis.adapter_metrics import AdapterMetrics
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.resource_metrics import ResourceMetrics
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError


async def outcome(case, readers=1, **options):
    async with (
        await serve(case.reply()) as server,
        reader_of(case, server.sockets[0].getsockname()[1], **options) as go,
    ):
        return await asyncio.gather(*(go() for _ in range(readers)))


@pytest.mark.parametrize("name", CASES)
async def test_the_largest_input_is_read_or_refused_with_its_limit(name, monkeypatch):
    for variable, value in NO_CLOUD.items():
        monkeypatch.setenv(variable, value)
    (found,) = await outcome(CASES[name], pods=1)
    if CASES[name].refusal:
        assert CASES[name].refusal in found.message
    else:
        assert not isinstance(found, Failure)


async def test_a_query_on_which_the_parser_panics_fails_alone_and_works_once_corrected():
    with MockPrometheus() as server:
        async with opener() as open_source:
            source = open_source(server.url, namespaceLabel="namespace")
            failures = await asyncio.gather(*(reading(source, f"m{n} offset nan") for n in range(32)))
            assert all("does not parse" in failure.message for failure in failures)
            assert (await read(source, "m0 offset 1m")).amount == 1000


def test_validate_names_a_query_on_which_the_parser_panics():
    assert "does not parse" in promql_fault("m offset nan")


@on_fake_time
async def test_a_panic_in_a_call_gives_its_slot_back():
    class Panic(BaseException):
        pass

    async def panic():
        raise Panic

    calls = CallQueue(2, 10, "")
    for number in range(5):
        with pytest.raises(PanicError):
            await calls.submit("shop", number, panic)


async def test_a_query_is_parsed_once_even_if_it_is_refused_and_is_forgotten_with_its_spec():
    class Block:
        pass

    def parse(query):
        parsed[query] += 1
        raise ReadError("refused")

    parsed, block = Counter(), Block()
    for _ in range(3):
        with pytest.raises(ReadError, match="refused"):
            await languages.parsed_once(block, parse, "q")
    assert parsed == {"q": 1}
    identity = id(block)
    del block
    gc.collect()
    assert identity not in languages._parsed


async def test_pods_pages_are_not_held_whole():
    page = CASES["pods' pages of 3.9 MiB"].reply()
    tracemalloc.start()
    try:
        (found,) = await outcome(Case("PodScrape", GAUGE, lambda: page, None), pods=8)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [sample.amount for sample in found.values()] == [1000] * 8
    # The server's buffers count too.
    assert peak < 2 * len(page)


@pytest.mark.parametrize("loop", [asyncio, uvloop], ids=["asyncio", "uvloop"])
@pytest.mark.parametrize("ending", [b"Transfer-Encoding: chunked", b"Connection: close"])
def test_a_reply_that_is_parsed_in_turns_arrives_whole(loop, ending):
    lines = [b"other 1\r\n"] * 40_000 + [b"jobs 7\r\n", b""]
    body = b"".join(b"%x\r\n%s\r\n" % (len(line), line) if b"chunked" in ending else line for line in lines)

    async def answer(reader, writer):
        await reader.read(2**16)
        writer.write(b"HTTP/1.1 200 OK\r\n%s\r\n\r\n%s" % (ending, body))
        writer.close()

    async def ask():
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with connected("HTTP", url=url) as reader:
                return await reader.read(series="jobs")

    assert loop.run(ask()) == 7


def scrape_on_fake_time(monkeypatch, count, seconds):
    async def scrape(*_):
        await asyncio.sleep(seconds)
        return 15.0

    monkeypatch.setattr(PodScrape, "_scrape", scrape)
    found = []

    @on_fake_time
    async def run():
        async with reader_of(Case("PodScrape", GAUGE, one, None), 1, timeout=10, pods=count) as go:
            found.extend([await go(), asyncio.get_running_loop().time()])

    monkeypatch.setitem(interface._imported, pod_scrape.__name__, pod_scrape)
    run()
    return found


def test_5000_pods_that_answer_in_a_tenth_of_a_second_are_read_within_a_period(monkeypatch):
    found, seconds = scrape_on_fake_time(monkeypatch, 5000, 0.1)
    assert Counter(sample.amount for sample in found.values()) == {15_000: 5000}
    assert seconds <= 2.5


def test_pods_that_there_was_no_time_for_are_named_as_such(monkeypatch):
    found, _ = scrape_on_fake_time(monkeypatch, 2000, 1.9)
    assert Counter(each for each in found.values() if isinstance(each, Failure)) == {
        NotRead("976 of 2,000 pods were not read in 8 s"): 976
    }


@pytest.mark.parametrize(("usage", "replicas"), [(15_000, 150), (10_000, 100), (1000, 100)])
def test_pods_that_were_not_read_are_not_taken_for_idle(usage, replicas):
    made, samples = pods(*[usage] * 60, *[None] * 40)
    samples |= {pod.name: NotRead("40 of 100 pods were not read in 8 s") for pod in made[60:]}
    decision = first_decision(spec(per_pod(10), high=200), 100, samples, pods=made)
    (proposal,) = decision.proposals
    assert (decision.desired, len(proposal.left_out[LeftOut.NOT_READ])) == (replicas, 40)
    assert replicas > 100 or "40 of 100 pods were not read" in proposal.failure


async def test_a_clients_own_bug_is_logged_once_with_its_stack_and_without_its_message(monkeypatch):
    async def broken_read(*_):
        raise KeyError("hunter" + "2")

    monkeypatch.setattr(prometheus.Prometheus, "read", broken_read)
    async with opener() as open_source:
        source = open_source("http://127.0.0.1:1")
        with structlog.testing.capture_logs() as records:
            failures = [await reading(source, f"q{n}") for n in range(3)]
    assert all("failed unexpectedly (KeyError)" in failure.message for failure in failures)
    (record,) = records
    assert "in broken_read" in record["stack"]
    assert "hunter2" not in str(record)


@on_fake_time
async def test_the_pool_of_a_redis_node_that_has_gone_is_closed():
    servers, closed = Servers(None, None, 0, None, Setup(10)), []
    steady = servers._pool_for(NodeAddress("steady", 1))
    for number in range(100):

        async def close(number=number):
            closed.append(number)

        servers._pool_for(NodeAddress(f"node-{number}", 1)).aclose = close
        await asyncio.sleep(50)
        assert servers._pool_for(NodeAddress("steady", 1)) is steady
    await asyncio.sleep(1)
    assert closed == list(range(98))


def test_equal_tls_settings_share_a_context_and_oversized_ones_are_refused():
    ca, key = SecretKey(name="a", key="ca"), SecretKey(name="a", key="key")
    pem = certificate()
    context = ssl_context(Tls(ca=ca), Setup(1, {ca: pem}))
    assert ssl_context(Tls(ca=ca), Setup(2, {ca: pem})) is context
    assert ssl_context(Tls(ca=ca), Setup(1, {ca: pem}), "broker") is not context
    assert ssl_context(Tls(ca=ca), Setup(1, {ca: certificate()})) is not context
    with pytest.raises(SecretError, match="250 certificates"):
        ssl_context(Tls(ca=ca), Setup(1, {ca: pem * 200}))
    with pytest.raises(SecretError, match="8,192 bits"):
        ssl_context(Tls(cert=ca, key=key), Setup(1, {ca: pem, key: b"-----BEGIN PRIVATE KEY-----" + b"A" * 12_000}))


@pytest.mark.parametrize(
    ("block", "size", "limit"),
    [
        (refs(bearerToken="token"), 40_000, "32 KiB"),
        ({"valuesFrom": [{"field": "namespaceLabel", "keys": [{"name": "a", "key": "b"}]}]}, 5000, "4 KiB"),
    ],
)
async def test_an_oversized_secret_fails_its_own_source(block, size, limit):
    async with opener() as open_source:
        with pytest.raises(ReadError, match=f"longer than {limit}"):
            await read(open_source("http://127.0.0.1:1", credentials=Secrets("," * size), **block))


class MetricsApi:
    """A client whose every request gets the same list."""

    clock = Clock()

    def __init__(self, items):
        self._reply = bytearray(b'{"items":[%s]}' % b",".join(items))

    def turn_to_read(self, slot, *_):
        return slot

    async def request(self, *_, max_bytes, **__):
        assert max_bytes <= 16 * 2**20
        return self._reply


async def test_an_adapters_reply_with_too_many_values_is_refused():
    adapters = AdapterMetrics(MetricsApi([b'{"value":"1"}'] * 20_001), None, 10)
    with pytest.raises(ReadError, match="more than 20,000 values"):
        await adapters.read_external("shop", spec(queue()).effective_metrics[0].block)


async def test_a_reply_of_metrics_server_with_too_many_objects_is_refused():
    client, no_pods = MetricsApi([b'{"metadata":{}}'] * 80_000), SimpleNamespace(counts=dict)
    (reply,) = await ResourceMetrics(client, no_pods, 10, cluster_wide=False).read_all(
        [PodSelection("a", Selector(), 1)]
    )
    assert "more than 150,000 objects" in reply.message
