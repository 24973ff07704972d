"""PodMetrics on the wire. As with metrics-server, a client that asks for protobuf gets it: it is cheaper to decode."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.tools.sandbox.pods import rfc3339

_API_VERSION, _KIND = "metrics.k8s.io/v1beta1", "PodMetricsList"
# Stands for the time of the request, with which metrics-server stamps each item.
_NOW = "<now>"


class Scrape(NamedTuple):
    """One workload's samples."""

    namespace: str
    labels: dict[str, str]
    unix_time: int
    window_seconds: int
    # By pod: each container's name, nanocores and KiB.
    usage: dict[str, list[tuple[str, int, int]]]


class Encoding(NamedTuple):
    content_type: str
    items: Callable[[Scrape], bytes]
    join: Callable[[Iterable[bytes]], bytes]


def negotiate(accept: str) -> Encoding:
    return PROTOBUF if accept.startswith(PROTOBUF.content_type) else JSON


def _json_items(scrape: Scrape) -> bytes:
    timestamp = rfc3339(datetime.fromtimestamp(scrape.unix_time, UTC))
    labels = json.dumps(scrape.labels, separators=(",", ":"))
    shared = (
        f'"namespace":"{scrape.namespace}","creationTimestamp":"{_NOW}","labels":{labels}}},'
        f'"timestamp":"{timestamp}","window":"{scrape.window_seconds}s"'
    )
    items = []
    for pod, containers in scrape.usage.items():
        usage = ",".join(
            f'{{"name":"{name}","usage":{{"cpu":"{cpu}n","memory":"{memory}Ki"}}}}' for name, cpu, memory in containers
        )
        items.append(f'{{"metadata":{{"name":"{pod}",{shared},"containers":[{usage}]}}')
    return ",".join(items).encode()


def _json_list(items: Iterable[bytes]) -> bytes:
    head = f'{{"kind":"{_KIND}","apiVersion":"{_API_VERSION}","metadata":{{}},"items":['
    return b"%b%b]}" % (head.encode(), b",".join(items).replace(_NOW.encode(), rfc3339(datetime.now(UTC)).encode()))


# The field numbers are those of generated.proto in k8s.io/metrics and k8s.io/apimachinery.
def _protobuf_items(scrape: Scrape) -> bytes:
    timestamp = _number(1, scrape.unix_time)
    labels = b"".join(_field(11, _text(1, key), _text(2, value)) for key, value in scrape.labels.items())
    metadata = _text(3, scrape.namespace) + _field(8, timestamp) + labels
    timing = _field(2, timestamp) + _field(3, _number(1, scrape.window_seconds * 10**9))
    items = []
    for pod, containers in scrape.usage.items():
        usage = (
            _field(4, _text(1, name), _usage("cpu", f"{cpu}n"), _usage("memory", f"{memory}Ki"))
            for name, cpu, memory in containers
        )
        items.append(_field(2, _field(1, _text(1, pod), metadata), timing, *usage))
    return b"".join(items)


def _protobuf_list(items: Iterable[bytes]) -> bytes:
    return b"k8s\0" + _field(1, _text(1, _API_VERSION), _text(2, _KIND)) + _field(2, *items)


def _usage(resource: str, quantity: str) -> bytes:
    return _field(2, _text(1, resource), _field(2, _text(1, quantity)))


def _text(number: int, text: str) -> bytes:
    return _field(number, text.encode())


def _field(number: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _number(number: int, value: int) -> bytes:
    return _varint(number << 3) + _varint(value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


JSON = Encoding("application/json", _json_items, _json_list)
PROTOBUF = Encoding("application/vnd.kubernetes.protobuf", _protobuf_items, _protobuf_list)
