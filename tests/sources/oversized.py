"""The largest and costliest input of each sort. The tests check what becomes of it, and a benchmark what it costs."""

import asyncio
import struct
from collections.abc import Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from pydantic.alias_generators import to_camel

from tests.sources.live import dependencies
from tests.sources.queues.support import AUTHORITY
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.api.pod import Pod, Requests
from trimtab.sources.interface import Requester
from trimtab.sources.metric_sources.live_source import LiveSource
from trimtab.tools.sandbox.ports import LOOPBACK

NEARLY_4_MIB = 4_080_000
SLOW_FLOAT = b"1.7976931348623157081e308"
SECRET = {"name": "login", "key": "key"}


class Case(NamedTuple):
    kind: str
    metric: dict
    # What the server sends for each request.
    reply: Callable[[], bytes]
    # In the failure's message; or None if it is read.
    refusal: str | None
    source: dict = {}  # noqa: RUF012
    secret: str = ""


def http(body):
    return b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def vector(series):
    return http(b'{"status":"success","data":{"resultType":"vector","result":[%s]}}' % b",".join(series))


def pod_series(count):
    return vector(b'{"metric":{"pod":"web-%d"},"value":[%s,"1"]}' % (n, SLOW_FLOAT) for n in range(count))


def keys(count, value=b"1"):
    return b"{%s}" % b",".join(b'"%x":%s' % (n, value) for n in range(count))


def kafka(body):
    return struct.pack(">ii", len(body) + 4, 1) + body


def one():
    return vector([b'{"value":[1,"1"]}'])


QUERY, GAUGE, CONFINED = {"query": "q"}, {"gauge": "jobs"}, {"namespaceLabel": "namespace"}
TOPIC = {"topic": "jobs", "group": "workers"}
AZURE = {"connectionString": SECRET}
STORAGE = "AccountName=a;AccountKey=YQ==;QueueEndpoint=http://ADDRESS"
BUS = "Endpoint=sb://ADDRESS;SharedAccessKeyName=a;SharedAccessKey=b;UseDevelopmentEmulator=true"
ENTITIES = b'<!DOCTYPE a [<!ENTITY a "%s"><!ENTITY b "%s">]><a>%s</a>' % (b"<a/>" * 100, b"&a;" * 100, b"&b;" * 100)
CASES = {
    "PromQL with 250 operators, 99 deep": Case(
        "Prometheus", {"query": "sum(" * 99 + "a or " * 250 + "a" + ")" * 99}, one, None, CONFINED
    ),
    "PromQL that is refused at its end": Case(
        "Prometheus", {"query": "a or " * 250 + "info(a)"}, one, "cannot be confined", CONFINED
    ),
    "PromQL on which the parser panics": Case("Prometheus", {"query": "m offset nan"}, one, "not parse", CONFINED),
    "20,000 series, one for each pod": Case("PrometheusPods", QUERY, lambda: pod_series(20_000), None),
    "249,000 series": Case("PrometheusPods", QUERY, lambda: vector([b"{}"] * 249_000), "more than 20,000 series"),
    "a million series": Case("Prometheus", QUERY, lambda: vector([b"{}"] * 10**6), "more than 250,000 values"),
    "a series with 249,000 labels": Case(
        "Prometheus", QUERY, lambda: vector([b'{"value":[1,"1"],"metric":%s}' % keys(249_000, b'"ab"')]), "64 KiB"
    ),
    "a reply in 500,000 chunks": Case(
        "Prometheus",
        QUERY,
        lambda: b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 500_000 + b"0\r\n\r\n",
        "not an answer",
    ),
    "100,000 interim replies": Case("Prometheus", QUERY, lambda: b"HTTP/1.1 100 Continue\r\n\r\n" * 10**5, "broke"),
    "JSON with 249,000 keys": Case("HTTP", {"json": "ff"}, lambda: http(keys(249_000)), None),
    "JSON with 150,000 long numbers": Case(
        "HTTP", {"json": "#"}, lambda: http(b"[%s]" % b",".join([SLOW_FLOAT] * 150_000)), None
    ),
    "JSON searched through 100,000 objects": Case(
        "HTTP", {"json": "#(a==2).a"}, lambda: http(b"[" + b'{"a":1},' * 10**5 + b'{"a":2}]'), None
    ),
    "a page of 4 million lines": Case("HTTP", {"series": "jobs"}, lambda: http(b"\n" * NEARLY_4_MIB + b"jobs 1"), None),
    "pods' pages of 3.9 MiB": Case(
        "PodScrape",
        GAUGE,
        lambda: http(b'other{label="%s"} 1\n' % (b"x" * 63) * (NEARLY_4_MIB // 80) + b"jobs 1\n"),
        None,
    ),
    "pods' gauges of 31 KiB": Case("PodScrape", GAUGE, lambda: http(b'jobs{n="1"} 1\n' * 2400), None),
    "pods' series with 900 labels": Case(
        "PodScrape", GAUGE, lambda: http(b"jobs{%s} 1" % b",".join(b'l%x="1"' % n for n in range(900))), None
    ),
    "pods' gauges of 3.9 MiB": Case("PodScrape", GAUGE, lambda: http(b"jobs 1\n" * 580_000), "over 32 KiB"),
    "a million elements of XML": Case(
        "AzureQueue",
        {"queue": "jobs", "includeInFlight": False},
        lambda: http(b"<QueueMessagesList>" + b"<a/>" * 10**6 + b"</QueueMessagesList>"),
        None,
        AZURE,
        STORAGE,
    ),
    "XML with entities": Case("AzureServiceBus", {"queue": "jobs"}, lambda: http(ENTITIES), "not that of", AZURE, BUS),
    "1 MiB from Service Bus": Case(
        "AzureServiceBus", {"queue": "a"}, lambda: http(b"<a>" * 2**19), "64 KiB", AZURE, BUS
    ),
    "1 MiB from SQS": Case(
        "SQS",
        {"queue": "jobs"},
        lambda: http(keys(10**5)),
        "64 KiB",
        {"region": "eu-west-1", "accessKey": {"id": SECRET, "secret": SECRET}},
        "dummy",
    ),
    "Kafka's reply with a million fields": Case(
        "Kafka", TOPIC, lambda: kafka(struct.pack(">hi", 0, 340_000) + bytes(6 * 340_000)), "40,000 fields"
    ),
    "Kafka's reply of 2 GiB": Case("Kafka", TOPIC, lambda: b"\x7f\xff\xff\xff" + bytes(2**20), "16 MiB"),
    "Redis's reply with a million items": Case(
        "Redis",
        {"list": "jobs", "framework": "None"},
        lambda: b"*1000000\r\n" + b":1\r\n" * 10**6,
        "4 MiB",
        {"url": "redis://ADDRESS"},
    ),
    "250 authorities besides the system's": Case(
        "HTTP",
        {"json": "a"},
        one,
        "TLS",
        {"url": "https://ADDRESS", "tls": {"ca": SECRET, "keepSystemAuthorities": True}},
        AUTHORITY.cert_pem.bytes().decode() * 250,
    ),
    "SQL of 16,000 words": Case(
        "SQL",
        {"query": "SELECT " + "1+" * 8000 + "1"},
        lambda: b"N" + (b"N" + struct.pack(">i", 8) + b"Ma\0\0") * 10**5,
        "64 KiB",
        {"engine": "PostgreSQL", "username": "a"},
    ),
}


async def serve(reply, delay=0.0):
    """Sends the same to everyone who says anything, and hangs up when they do."""

    async def answer(reader, writer):
        with suppress(OSError):
            await reader.read(2**16)
            await asyncio.sleep(delay)
            view = memoryview(reply)
            for start in range(0, len(reply), 2**18):
                writer.write(view[start : start + 2**18])
                await writer.drain()
            while await reader.read(2**16):
                pass
        writer.close()

    return await asyncio.start_server(answer, LOOPBACK, 0, backlog=4096)


class Secrets(NamedTuple):
    value: str

    async def get(self, _namespace, wanted):
        return dict.fromkeys(wanted, self.value.encode())


@asynccontextmanager
async def reader_of(case, port, timeout=60, pods=16):
    """Gives a function that reads the case's metric for one more Autoscaler, which shares no request with another."""
    kind, address = KINDS[case.kind], f"{LOOPBACK}:{port}"
    shared = dependencies(timeout, Secrets(case.secret.replace("ADDRESS", address)))
    places = {"Kafka": {"bootstrapServers": [address]}, "SQL": {"host": LOOPBACK, "port": port}}
    url = case.source.get("url", "http://ADDRESS").replace("ADDRESS", address)
    place = places.get(case.kind, {} if "ADDRESS" in case.secret else {"url": url})
    served_by, sources = KINDS[kind.reads_from or kind.type], []
    if served_by.source:
        spec = MetricSourceSpec.model_validate({"type": served_by.type, to_camel(served_by.name): case.source | place})
    else:
        sources.append(LiveSource(kind, None, "", "", kind.concurrency, shared))
    fleet = [Pod(f"web-{n}", Requests({}), ip=LOOPBACK) for n in range(pods)]

    def read():
        fields = {"sourceRef": {"name": "source"}} if served_by.source else {"port": port}
        metric = kind.metric.model_validate(
            case.metric | fields | {"target": {"type": "AverageValue", "averageValue": 1}}
        )
        sources.append(LiveSource.of("noisy", "source", spec, shared) if served_by.source else sources[0])
        return sources[-1].read(Requester("noisy", f"web-{len(sources)}", pods=fleet), metric)

    try:
        yield read
    finally:
        for source in sources:
            source.close()
        await shared.closer.finish()
