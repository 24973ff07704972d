"""What a connection has read, as a decision takes it."""

import math
from collections.abc import Mapping

from trimtab.concurrency.budgets import give_way
from trimtab.decide.observation import Failure, Reading, Sample
from trimtab.sources.interface import Measured, Value
from trimtab.sources.replies import ReadError

# Past every count that a target could give, and finite in milli-units.
_LARGEST_VALUE = 1e30


async def to_reading(value: Value, asked_at: float, note: str | None = None, skew: float = 0.0) -> Reading:
    """`asked_at` is by the cluster's clock, and this node's is `skew` seconds ahead of that."""
    if isinstance(value, Mapping):
        return {pod: await _pod_sample(each, asked_at) for pod, each in value.items()}
    return _sample(value, asked_at, note, skew)


def _sample(value: float | Measured, asked_at: float, note: str | None, skew: float = 0.0) -> Sample:
    if not isinstance(value, Measured):
        return Sample(to_amount(value), asked_at, note=note)
    return Sample(
        to_amount(value.value),
        min(value.measured_at - skew, asked_at) if value.measured_at else asked_at,
        partitions=value.partitions,
        active=value.active,
        parts=tuple((name, to_amount(part)) for name, part in value.parts),
        note="; ".join(filter(None, (value.note, note))) or None,
        workers=value.workers,
        progress=value.progress,
        includes_work_in_hand=value.includes_work_in_hand,
        doubt=value.doubt,
    )


async def _pod_sample(value: float | Measured | Failure, asked_at: float) -> Sample | Failure:
    await give_way()
    try:
        return value if isinstance(value, Failure) else _sample(value, asked_at, None)
    except ReadError as error:
        return error.failure


def to_amount(value: float) -> int:
    """The nearest milli-unit, so that a float's noise adds no replica; but never 0 for a value above it."""
    if math.isnan(value):
        raise ReadError("the value is NaN, as when 0 is divided by 0")
    if math.isinf(value):
        raise ReadError("the value is infinite, as when something is divided by 0")
    if value < 0:
        raise ReadError("the value is negative")
    return max(round(min(value, _LARGEST_VALUE) * 1000), 1) if value else 0
