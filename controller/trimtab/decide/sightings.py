"""Remembers the queues whose workers have been seen, so that losing sight of them is doubt.

A login that has never seen the workers is taken at its count. But one that has seen them, and now cannot, has met an
outage, a failover or a change of rights, and they are still at work.
"""

from collections.abc import Iterator
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.formula import FormulaMetric
from trimtab.api.metrics import MetricSpec
from trimtab.decide.observation import NO_ANSWER_YET, Observation, Reading, Sample
from trimtab.decide.workers import Workers


class Sightings(NamedTuple):
    # What each queue says of its workers. One that is out of sight casts doubt on them all.
    workers: tuple[Workers, ...] = ()
    # The keys of the queues whose workers have been seen, now or earlier, and of those that now show none.
    known: frozenset[str] = frozenset()
    lost: frozenset[str] = frozenset()
    # Whether a reading that would tell busy pods from idle ones is still to come.
    awaited: bool = False


_NONE = Sightings()


def sightings_in(spec: AutoscalerSpec, seen: Observation, known_before: frozenset[str]) -> Sightings:
    signal = spec.busy_pods and spec.busy_pods.metric
    if not (known_before or signal or any(type(each) is Sample and each.tells_of_workers for each in seen.readings)):
        return _NONE
    workers, known, lost, awaited = [], set(), set(), False
    for metric, reading in readings_by_metric(spec, seen):
        is_pending = reading is NO_ANSWER_YET
        awaited |= is_pending and bool(signal) and metric.name == signal
        for queue, told in _queues(metric, reading):
            key = queue.key
            if key in known_before or (told and (told.busy or told.idle)):
                known.add(key)
            if told:
                workers.append(told)
            elif key in known_before:
                workers.append(Workers(doubt=True))
                lost.add(key)
                awaited |= is_pending
    return Sightings(tuple(workers), frozenset(known), frozenset(lost), awaited)


def readings_by_metric(spec: AutoscalerSpec, seen: Observation) -> Iterator[tuple[MetricSpec, Reading]]:
    """A pinned Autoscaler may have read nothing."""
    metrics = spec.effective_metrics
    return zip(metrics, seen.readings or [NO_ANSWER_YET] * len(metrics), strict=True)


def _queues(metric: MetricSpec, reading: Reading) -> list[tuple[MetricSpec, Workers | None]]:
    """The metric, or a formula's inputs, each with the workers that it shows."""
    sample = reading if isinstance(reading, Sample) else None
    if isinstance(metric.block, FormulaMetric):
        told = dict(sample.workers_by_input) if sample else {}
        return [(queue, told.get(name)) for name, queue in metric.block.inputs.items()]
    return [(metric, sample.workers if sample else None)]
