"""A Prometheus metric's past, for the minutes that its history lacks."""

import numpy as np

from trimtab.decide.forecast.learner import Learner
from trimtab.decide.forecast.series import DAY, KEPT_MINUTES, Snapshot
from trimtab.sources.kinds.prometheus import PrometheusMetric
from trimtab.sources.metric_sources import MetricSources

# Short enough for a heavy query to answer within the timeout of an ordinary reading.
_MINUTES_PER_QUERY = 2 * DAY


async def backfill(sources: MetricSources, namespace: str, learner: Learner, now: int, period: float) -> None:
    """Newest first, so that what came before a failure is the most useful. Raises what reading the source raises."""
    metric = learner.metric.block
    assert isinstance(metric, PrometheusMetric)
    first = now - KEPT_MINUTES + 1
    lacking = first + np.flatnonzero(learner.series.between(first, now) == 0)
    amounts = np.full(now - first, np.nan)
    empty = np.zeros(now - first, np.bool_)
    try:
        while len(lacking):
            asked = lacking[lacking > lacking[-1] - _MINUTES_PER_QUERY]
            lacking = lacking[: -len(asked)]
            points = await sources.query_range(namespace, metric, 60 * int(asked[0]), 60 * int(asked[-1]), 60)
            empty[asked - first] = True
            for point in points:
                if 0 <= (place := int(point.time // 60) - first) < len(amounts):
                    amounts[place], empty[place] = point.value * 1000, False
    finally:
        if metric.when_empty == "Zero":
            # Before the first value of all, an empty result is the end of the server's retention, not a lull.
            has_value = ~np.isnan(amounts) | (learner.series.between(first, now) != 0)
            amounts[empty & np.logical_or.accumulate(has_value)] = 0
        if period < 60:
            # Such a period sees the peak of each minute. The higher of the minute's two ends is the nearest to that.
            amounts[1:] = np.where(amounts[:-1] > amounts[1:], amounts[:-1], amounts[1:])
        learner.remember(Snapshot.of(first, amounts), now)
