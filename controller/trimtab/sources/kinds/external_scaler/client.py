"""An external scaler's metrics, its word on whether there is work, and its pushes."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from trimtab.sources.interface import Asker, Measured, Setup
from trimtab.sources.kinds.external_scaler import ExternalScalerMetric, ExternalScalerSource
from trimtab.sources.kinds.external_scaler.channel import Channel
from trimtab.sources.kinds.external_scaler.messages import Activity, Amounts, MetricsRequest, Reference
from trimtab.sources.replies import ReadError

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


class Scaler:
    def __init__(self, source: ExternalScalerSource, setup: Setup) -> None:
        self._metadata = {
            entry.name: setup.text(entry.value_from) if entry.value_from else entry.value or ""
            for entry in source.metadata or ()
        }
        self._channel = Channel(source.address, source.tls, setup)
        self._streams: WeakValueDictionary[tuple[str, str, str], _Stream] = WeakValueDictionary()

    async def close(self) -> None:
        await self._channel.close()

    async def check(self) -> None:
        # Every call of the protocol is about some object, so none suits a check.
        await self._channel.wait_until_connected()

    async def read(self, metric: ExternalScalerMetric, asker: Asker) -> Measured:
        reference = self._reference(metric, asker)
        value = max([await self._value(metric, reference, target) for target in await self._targets(metric, reference)])
        active = (await self._channel.call("IsActive", reference, Activity)).active
        if stream := self._streams.get(_stream_key(metric, asker)):
            active = active or stream.pushed
            stream.pushed, stream.read_as_active = False, active
        return Measured(value, active=active)

    async def watch(self, metric: ExternalScalerMetric, asker: Asker) -> AsyncIterator[None]:
        stream = self._streams[_stream_key(metric, asker)] = _Stream()
        woken_at = -math.inf
        async for reply in self._channel.stream("StreamIsActive", self._reference(metric, asker), Activity):
            if reply.active:
                awaits_reading = stream.pushed and time.monotonic() < woken_at + _PATIENCE_FOR_READING
                stream.pushed = True
                if not (stream.read_as_active or awaits_reading):
                    woken_at = time.monotonic()
                    yield
            await asyncio.sleep(_PAUSE_BETWEEN_PUSHES)

    def _reference(self, metric: ExternalScalerMetric, asker: Asker) -> Any:
        entries = [{"key": key, "value": value} for key, value in ((metric.metadata or {}) | self._metadata).items()]
        return Reference(name=metric.scaled_object_name or asker.name, namespace=asker.namespace, metadata=entries)

    async def _targets(self, metric: ExternalScalerMetric, reference: Any) -> list[Any]:
        offered = (await self._channel.call("GetMetricSpec", reference, Amounts)).amounts
        targets = [target for target in offered if metric.metric_name in (None, target.metric_name)]
        if not targets:
            raise ReadError("the scaler has no metric" + (" of that name" if offered else " for this metadata"))
        if len(targets) > (1 if metric.value == "Raw" else _MOST_METRICS):
            raise ReadError(f"the scaler has {len(targets)} metrics; set metricName")
        return targets

    async def _value(self, metric: ExternalScalerMetric, reference: Any, target: Any) -> float:
        request = MetricsRequest(reference=reference, metric_name=target.metric_name)
        values = [_number(each) for each in (await self._channel.call("GetMetrics", request, Amounts)).amounts]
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


connect = Scaler


def _number(amount: Any) -> float:
    return float(amount.exact or amount.whole)


def _stream_key(metric: ExternalScalerMetric, asker: Asker) -> tuple[str, str, str]:
    return asker.namespace, asker.name, metric.measures
