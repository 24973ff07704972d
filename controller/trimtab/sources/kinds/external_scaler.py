"""An external scaler's metrics, its word on whether there is work, and its pushes."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from trimtab.api.kinds.external_scaler import ExternalScalerMetric, ExternalScalerSource
from trimtab.sources.interface import Measured, Requester, Setup
from trimtab.sources.network.grpc_channel import GrpcChannel, GrpcService, message_classes
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError

_CAUSES = {
    "UNAVAILABLE": "the scaler is down or cannot be reached; check the address, and tls",
    "UNIMPLEMENTED": "the server is not an external scaler, or lacks this call",
    "UNAUTHENTICATED": "the scaler refused the login",
    "PERMISSION_DENIED": "the scaler denied access",
    "RESOURCE_EXHAUSTED": "the reply is larger than 64 KiB, or the scaler is limiting our calls",
    "UNKNOWN": "the scaler reported an error; check metadata, and see the scaler's log",
}
_SERVICE = GrpcService("externalscaler.ExternalScaler", _CAUSES, MAX_SHORT_REPLY_BYTES)
_Wire = message_classes(
    Entry={1: "string key", 2: "string value"},
    Reference={1: "string name", 2: "string namespace", 3: "repeated Entry metadata"},
    Activity={1: "bool active"},
    MetricsRequest={1: "Reference reference", 2: "string metric_name"},
    # A metric's target and its value have the same layout. Older scalers set only the whole number.
    Amount={1: "string metric_name", 2: "int64 whole", 3: "double exact"},
    Amounts={1: "repeated Amount amounts"},
)
_MOST_METRICS = 16
# So that a scaler that floods its stream cannot take the controller's core.
_PAUSE_BETWEEN_PUSHES = 0.01
# The reading that a push asks for may fail, and then the next push must ask again.
_PATIENCE_FOR_READING = 1


@dataclass
class _Stream:
    # A push counts in the next reading, even if the scaler has gone back to idle by then.
    pushed: bool = False
    # Some scalers repeat themselves several times a second, and only news needs a decision.
    read_as_active: bool = False


class ExternalScaler:
    def __init__(self, source: ExternalScalerSource, setup: Setup) -> None:
        self._metadata = {
            entry.name: setup.text(entry.value_from) if entry.value_from else entry.value or ""
            for entry in source.metadata or ()
        }
        self._channel = GrpcChannel(_SERVICE, source.address, source.tls, setup)
        self._streams: WeakValueDictionary[tuple[str, str, str], _Stream] = WeakValueDictionary()

    async def close(self) -> None:
        await self._channel.close()

    async def check(self) -> None:
        # Every call of the protocol is about some object, so none suits a check.
        await self._channel.wait_until_connected()

    async def read(self, metric: ExternalScalerMetric, requester: Requester) -> Measured:
        reference = self._reference(metric, requester)
        value = max([await self._value(metric, reference, target) for target in await self._targets(metric, reference)])
        active = (await self._channel.call("IsActive", reference, _Wire.Activity)).active
        if stream := self._streams.get(_stream_key(metric, requester)):
            active = active or stream.pushed
            stream.pushed, stream.read_as_active = False, active
        return Measured(value, active=active)

    async def watch(self, metric: ExternalScalerMetric, requester: Requester) -> AsyncIterator[None]:
        stream = self._streams[_stream_key(metric, requester)] = _Stream()
        woken_at = -math.inf
        async for reply in self._channel.stream("StreamIsActive", self._reference(metric, requester), _Wire.Activity):
            if reply.active:
                awaits_reading = stream.pushed and time.monotonic() < woken_at + _PATIENCE_FOR_READING
                stream.pushed = True
                if not (stream.read_as_active or awaits_reading):
                    woken_at = time.monotonic()
                    yield
            await asyncio.sleep(_PAUSE_BETWEEN_PUSHES)

    def _reference(self, metric: ExternalScalerMetric, requester: Requester) -> Any:
        entries = [{"key": key, "value": value} for key, value in ((metric.metadata or {}) | self._metadata).items()]
        return _Wire.Reference(
            name=metric.scaled_object_name or requester.name, namespace=requester.namespace, metadata=entries
        )

    async def _targets(self, metric: ExternalScalerMetric, reference: Any) -> list[Any]:
        offered = (await self._channel.call("GetMetricSpec", reference, _Wire.Amounts)).amounts
        targets = [target for target in offered if metric.metric_name in (None, target.metric_name)]
        if not targets:
            raise ReadError("the scaler has no metric" + (" of that name" if offered else " for this metadata"))
        if len(targets) > (1 if metric.value == "Raw" else _MOST_METRICS):
            raise ReadError(f"the scaler has {len(targets)} metrics; set metricName")
        return targets

    async def _value(self, metric: ExternalScalerMetric, reference: Any, target: Any) -> float:
        request = _Wire.MetricsRequest(reference=reference, metric_name=target.metric_name)
        values = [_number(each) for each in (await self._channel.call("GetMetrics", request, _Wire.Amounts)).amounts]
        if not values:
            raise ReadError("the scaler gave no value")
        # Checked here, since a sum or the highest of several metrics would hide it.
        if not all(0 <= value < math.inf for value in values):
            raise ReadError("the scaler's value is negative, infinite or NaN")
        if metric.value == "Raw":
            return sum(values)
        if not 0 < _number(target) < math.inf:
            raise ReadError("the scaler gave no target; set value: Raw, and the target here")
        return sum(values) / _number(target)


connect = ExternalScaler


def _number(amount: Any) -> float:
    return float(amount.exact or amount.whole)


def _stream_key(metric: ExternalScalerMetric, requester: Requester) -> tuple[str, str, str]:
    return requester.namespace, requester.name, metric.measures
