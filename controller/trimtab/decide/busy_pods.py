"""A scale-down goes only as far as it can without cutting a job off.

Where pods must be marked to go first, one decision asks for the marks and a later one lowers the count. The later
one has a new reading, so it sees a pod that has taken a job since.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from trimtab.api.autoscaler import DEFAULT_BUSY_PODS, AutoscalerSpec
from trimtab.api.metrics import FormulaMetric, MetricSpec
from trimtab.api.pod import Pod
from trimtab.api.quantity import to_milli
from trimtab.decide.draining import NO_HABITS, Leeway, PodsAtWork, WorkHabits, grace_periods, leeway_of, load_by_pod
from trimtab.decide.observation import NO_ANSWER_YET, Observation, Reading, Sample, fault_of
from trimtab.decide.workers import PodFinder, Workers, pods_at_work

# Every mark is above -2**27. Karpenter takes a node for empty if all its pods cost less than that.
_MARK_BASE = -100_000_000
_LARGEST_OWN_COST = 1_000_000
# A mark's remainder tells it from a user's own cost, and whether the pod had one.
_MODULUS, _HAD_NONE, _HAD_ONE = 32, 13, 27
# Each has a replacement until the count is lowered, which must not have the time to start.
_MOST_EVICTIONS_AT_ONCE = 20
_BUILT_IN_KINDS = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
_PHASES = {"Pending": 0, "Unknown": 1, "Running": 2}
# The ReplicaSet controller ranks pods from a cache of its own. It is given this long after ours has shown a mark.
SETTLING_SECONDS = 1.0
# The longest that a pin or a lowered maxReplicas waits for a reading and for marks.
_MARKING_SECONDS = 10.0
# Stands for them all where they cannot be listed. No pod has this name.
_UNKNOWN_PODS = ""


class RemovalOrder(Enum):
    """How the target's controller chooses the pods that go."""

    BY_COST = auto()
    BY_ORDINAL = auto()
    # The pods have several owners, among which a Deployment shares out a change by their sizes.
    ROLLOUT = auto()
    UNKNOWN = auto()


class WorkersSeen(NamedTuple):
    # What each queue says of its workers. One that is out of sight casts doubt on them all.
    workers: tuple[Workers, ...] = ()
    # The keys of the queues whose workers have been seen, now or earlier, and of those that now show none.
    known: frozenset[str] = frozenset()
    lost: frozenset[str] = frozenset()
    # Whether a reading that would tell busy pods from idle ones is still to come.
    awaited: bool = False


_NONE = WorkersSeen()


class ScaleDownWait(NamedTuple):
    """What is remembered of a scale-down under way. It is not stored: a restart can only make the wait longer."""

    # Since when each pod has been busy or in doubt at every decision, while a scale-down was wanted.
    since: Mapping[str, float] = MappingProxyType({})
    marked: frozenset[str] = frozenset()
    marks_changed_at: float = -math.inf
    # Since when a pin or a lowered maxReplicas has waited.
    cut_since: float = math.inf

    def shifted(self, seconds: float) -> "ScaleDownWait":
        since = {name: time + seconds for name, time in self.since.items()}
        return ScaleDownWait(since, self.marked, self.marks_changed_at + seconds, self.cut_since + seconds)


NO_WAIT = ScaleDownWait()


@dataclass(frozen=True, slots=True)
class BusyPodsHold:
    """What busy pods made of a decision's count."""

    wanted: int
    replicas: int
    # The pods that are kept, and those that have used up their time.
    busy: Sequence[str] = ()
    doubtful: Sequence[str] = ()
    overdue: Sequence[str] = ()
    # Those at work that go all the same, and the pods to evict before the count is lowered, with their grace.
    leaving: Sequence[str] = ()
    evictions: Mapping[str, int] = field(default_factory=dict)
    # Why no more of them do, if a person can do something about it.
    obstacle: str | None = None
    # When a kept pod may go at the latest.
    until: float | None = None
    # Idle pods that stay although the count is higher than wanted, and what may be the reason.
    idle_left: int = 0
    order: RemovalOrder | None = None
    refusal: str | None = None
    # The deletion costs to write, by pod. None removes the annotation.
    costs: Mapping[str, int | None] = field(default_factory=dict)
    # Marks or a reading are on their way, so a decision soon will get further.
    look_again: bool = False

    @property
    def holds(self) -> bool:
        return self.replicas > self.wanted

    @property
    def has_given_up(self) -> bool:
        """Whether every pod that it waited for has used up its time."""
        return bool(self.overdue) and not (self.busy or self.doubtful)


def spare_busy_pods(
    spec: AutoscalerSpec,
    seen: Observation,
    found: WorkersSeen,
    wanted: int,
    wait: ScaleDownWait,
    now: float,
    habits: WorkHabits | None = None,
) -> tuple[BusyPodsHold | None, ScaleDownWait]:
    """None if busy pods have no bearing on the decision, and no marks are left to take off. With no `habits`, no pod
    is drained."""
    current, workers = seen.replicas, found.workers
    longest = (spec.busy_pods or DEFAULT_BUSY_PODS).max_wait_seconds
    if not isinstance(seen.pods, Sequence):
        if wanted >= current or all(each.all_idle for each in workers):
            return None, wait._replace(since={})
        began = wait.since.get(_UNKNOWN_PODS, now)
        holding = BusyPodsHold(wanted, current, until=began + longest) if now - began < longest else None
        return holding, wait._replace(since={_UNKNOWN_PODS: began})
    if not (workers or spec.busy_pods or wait.marked):
        return None, NO_WAIT

    pods = [pod for pod in seen.pods if not pod.terminating and not pod.finished]
    marked = frozenset(pod.name for pod in pods if is_marked(pod))
    # A mark that has gone with its pod changes nothing for the others.
    changed_at = wait.marks_changed_at if marked == wait.marked & {pod.name for pod in pods} else now
    order = RemovalOrder.ROLLOUT if seen.is_rolling_out else order_of(pods)
    reports = []
    if wanted < current:
        jobs = (habits or NO_HABITS).jobs
        reports = [PodsAtWork(*pods_at_work(each, seen.pods), load_by_pod(each, pods, jobs), each) for each in workers]
        reports.append(_signal(spec, seen, now))
        if _has_busy_pods_out_of_sight(spec, workers, seen.pods):
            order = RemovalOrder.ROLLOUT
            reports.append(PodsAtWork(set(), {pod.name for pod in pods}, {}))
    busy = {name for each in reports for name in each.busy}
    doubtful = {name for each in reports for name in each.doubtful}
    since = {pod.name: wait.since.get(pod.name, now) for pod in pods if pod.name in busy or pod.name in doubtful}
    wait = ScaleDownWait(since, marked, changed_at)
    if not since:
        # Until the pods of an earlier scale-down are gone, its marks are still needed.
        needed = len(pods) > wanted and order is RemovalOrder.BY_COST
        costs = {} if needed or seen.deletion_cost_refusal else _costs(pods, set())
        return (BusyPodsHold(wanted, wanted, costs=costs) if costs else None), wait

    may_mark = order is RemovalOrder.BY_COST and not seen.deletion_cost_refusal
    leeway = leeway_of(spec, seen, reports, habits, now, may_drain=may_mark) if habits else Leeway()

    def plan(spared: set[str]) -> tuple[set[str], int]:
        """The pods to mark, and the lowest count that is safe once they are."""
        if not (may_mark and spared):
            return set(), fewest_replicas(pods, spared, current, order)
        marks = {pod.name for pod in pods_to_mark(pods, spared, len(pods) - wanted)}
        return marks, fewest_replicas(with_marks(pods, marks), spared, current, order)

    spared, overdue = since.keys() - leeway.free, set()
    if may_mark:
        chosen = _choose(pods, since, leeway, reports, len(pods) - wanted)
        spared = {pod.name for pod in pods} - chosen if leeway.drainable or chosen & since.keys() else set(since)
    marks, reachable = plan(spared)
    # A pod that has used up its time still stays while others can go in its place.
    if reachable >= current:
        overdue = {name for name in since if now - since[name] >= longest}
        spared = since.keys() - overdue - (set() if may_mark else leeway.free)
        marks, reachable = plan(spared)

    # An Autoscaler that only watches sets no marks, and gives the count that they would allow.
    acts = spec.mode == "Active" and seen.rival is None
    settled = now - changed_at >= SETTLING_SECONDS or not spared
    safe = fewest_replicas(pods, spared, current, order) if acts else reachable
    replicas = min(current, max(wanted, safe)) if settled else current
    costs = _costs(pods, marks) if acts and may_mark and spared and replicas == current else {}
    kept, leaving = spared & since.keys(), since.keys() - spared - overdue
    look_again = bool(costs) or not settled or max(reachable, wanted) < replicas
    evictions = {}
    if acts and replicas < current and leeway.drainable and not overdue:
        going = _ahead_of(spared, pods) if spared else {pod.name for pod in pods}
        evictions = grace_periods(spec, [pod for pod in pods if pod.name in going], since)
    until = min((since[name] + longest for name in kept), default=None)
    return BusyPodsHold(
        wanted,
        replicas,
        busy=sorted(kept & busy),
        doubtful=sorted(kept - busy),
        overdue=sorted(overdue),
        leaving=sorted(leaving),
        evictions=evictions,
        obstacle=leeway.obstacle,
        until=now + 2 * SETTLING_SECONDS if look_again else until and min(until, leeway.widens_at),
        idle_left=max(min(replicas, len(pods)) - max(len(kept), wanted), 0),
        order=order,
        refusal=seen.deletion_cost_refusal,
        costs=costs,
        look_again=look_again or (replicas > wanted and bool(evictions)),
    ), wait


def _choose(
    pods: Sequence[Pod], at_work: Collection[str], leeway: Leeway, reports: Sequence[PodsAtWork], count: int
) -> set[str]:
    """The pods that are to go: idle ones, and then those with least to do. A marked pod stays chosen, since under
    steady load no pod is idle in two readings in a row."""

    def rank(pod: Pod) -> tuple[object, ...]:
        load = max(each.load.get(pod.name, 0) for each in reports)
        return _removal_rank(pod), not is_marked(pod), pod.name in at_work, load, own_cost(pod) or 0, pod.name

    may_go = [pod for pod in pods if pod.name not in at_work or pod.name in leeway.free or pod.name in leeway.drainable]
    chosen = [pod.name for pod in sorted(may_go, key=rank)[: max(count, 0)]]
    return set(chosen[:_MOST_EVICTIONS_AT_ONCE] if leeway.drainable else chosen)


def _has_busy_pods_out_of_sight(spec: AutoscalerSpec, queues: Sequence[Workers], pods: Sequence[Pod]) -> bool:
    """A Scale's selector can leave out pods that follow its count, as those of an Argo Rollout's preview do."""
    target = spec.scale_target_ref
    if target.kind in _BUILT_IN_KINDS:
        return False
    finder, own_name = (
        PodFinder(pods),
        re.compile(rf"(?<![-a-z0-9]){re.escape(target.name)}(-[a-z0-9]+){{2}}(?![-a-z0-9])"),
    )
    return any(own_name.search(name) and not finder.pods_of(name) for each in queues for name in each.busy)


def mark_before_cut(
    spec: AutoscalerSpec, seen: Observation, found: WorkersSeen, wanted: int, wait: ScaleDownWait, now: float
) -> tuple[BusyPodsHold | None, ScaleDownWait]:
    """A pin or a lowered maxReplicas may be all that saves a database, so it waits for no job. Idle pods go first."""
    began = min(wait.cut_since, now)
    hold: BusyPodsHold | None = BusyPodsHold(wanted, seen.replicas, look_again=True)
    if not found.awaited:
        hold, wait = spare_busy_pods(spec, seen, found, wanted, wait, now)
    if hold and hold.look_again and hold.replicas == seen.replicas:
        # The time stays used up, in case the write has to be tried again.
        return (hold if now - began < _MARKING_SECONDS else None), wait._replace(cut_since=began)
    return None, wait._replace(cut_since=math.inf)


def _signal(spec: AutoscalerSpec, seen: Observation, now: float) -> PodsAtWork:
    """The pods that spec.busyPods.metric calls busy, and those of which it says nothing."""
    if not (spec.busy_pods and spec.busy_pods.metric and isinstance(seen.pods, Sequence)):
        return PodsAtWork(set(), set(), {})
    readings = readings_by_metric(spec, seen)
    samples = next((reading for metric, reading in readings if metric.name == spec.busy_pods.metric), None)
    amounts = {
        name: sample.amount
        for name, sample in (samples.items() if isinstance(samples, Mapping) else ())
        if isinstance(sample, Sample) and not fault_of(sample, now, seen.max_age)
    }
    threshold = to_milli(spec.busy_pods.threshold or 0)
    return PodsAtWork(
        {name for name, amount in amounts.items() if amount > threshold},
        {pod.name for pod in seen.pods if pod.phase == "Running" and pod.name not in amounts},
        {name: amount / 1000 for name, amount in amounts.items()},
    )


def _costs(pods: Sequence[Pod], marks: set[str]) -> dict[str, int | None]:
    changes = zip(pods, with_marks(pods, marks), strict=True)
    return {pod.name: after.deletion_cost for pod, after in changes if after.deletion_cost != pod.deletion_cost}


def workers_seen(spec: AutoscalerSpec, seen: Observation, known_before: frozenset[str]) -> WorkersSeen:
    """What the queues say of their workers. A queue that used to tell of them, and no longer does, is in doubt.

    A login that has never seen the workers is taken at its count. One that has seen them, and now cannot, has met an
    outage, a failover or a change of rights, and they are still at work.
    """
    signal = spec.busy_pods and spec.busy_pods.metric
    if not (known_before or signal or _tells_of_workers(seen.readings)):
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
    return WorkersSeen(tuple(workers), frozenset(known), frozenset(lost), awaited)


def _tells_of_workers(readings: Sequence[Reading]) -> bool:
    for each in readings:  # noqa: SIM110 (`any` takes three times as long, at every decision of a fleet)
        if type(each) is Sample and each.tells_of_workers:
            return True
    return False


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


# Which pods Kubernetes removes when a count falls, and the marks that put idle ones first. A mark is a very low value
# of a pod's deletion cost. That annotation is all that Trimtab may write to a pod, so the mark's digits also hold the
# cost that the pod had before.


def order_of(pods: Sequence[Pod]) -> RemovalOrder:
    if len({pod.owner_uid for pod in pods}) > 1:
        return RemovalOrder.ROLLOUT
    if all(pod.owner_kind in ("ReplicaSet", "ReplicationController") for pod in pods):
        return RemovalOrder.BY_COST
    if all(pod.owner_kind == "StatefulSet" and pod.name.rpartition("-")[2].isdecimal() for pod in pods):
        return RemovalOrder.BY_ORDINAL
    return RemovalOrder.UNKNOWN


def fewest_replicas(pods: Sequence[Pod], spared: Collection[str], current: int, order: RemovalOrder) -> int:
    """The lowest count at which the spared pods are certain to stay. `pods` are neither terminating nor finished."""
    if not spared:
        return 0
    match order:
        case RemovalOrder.BY_COST:
            return len(pods) - len(_ahead_of(spared, pods))
        case RemovalOrder.BY_ORDINAL:
            ordinals = {pod.name: int(pod.name.rpartition("-")[2]) for pod in pods}
            # spec.ordinals.start is no higher than this, even while pods at either end are missing.
            start = max(0, min(min(ordinals.values()), max(ordinals.values()) + 1 - current))
            return max(ordinals[name] for name in spared) - start + 1
        case _:
            return current


def pods_to_mark(pods: Sequence[Pod], spared: Collection[str], count: int) -> list[Pod]:
    """Those that need a mark for `count` pods to go ahead of the spared ones, or as many as can."""
    unmarked = [pod._replace(deletion_cost=own_cost(pod)) for pod in pods]
    ahead_anyway = _ahead_of(spared, unmarked)
    helped = _ahead_of(spared, with_marks(pods, {pod.name for pod in pods} - set(spared))) - ahead_anyway
    choice = [pod for pod in pods if pod.name in helped]
    # Each new mark takes time to settle, so pods that keep taking short jobs would put the scale-down off for ever.
    choice = [pod for pod in choice if is_marked(pod)] or choice
    choice.sort(key=lambda pod: (_removal_rank(pod), own_cost(pod) or 0, -(pod.created_at or 0), pod.name))
    return choice[: max(count - len(ahead_anyway), 0)]


def with_marks(pods: Sequence[Pod], marked: Collection[str]) -> list[Pod]:
    """As they would be with marks on these pods, and on no others."""
    return [pod._replace(deletion_cost=_mark(pod) if pod.name in marked else own_cost(pod)) for pod in pods]


def is_marked(pod: Pod) -> bool:
    cost, tag = divmod((pod.deletion_cost or 0) - _MARK_BASE, _MODULUS)
    return abs(cost) <= _LARGEST_OWN_COST and (tag == _HAD_ONE or (cost, tag) == (0, _HAD_NONE))


def own_cost(pod: Pod) -> int | None:
    """The deletion cost that the pod has from others."""
    if not is_marked(pod):
        return pod.deletion_cost
    cost, tag = divmod((pod.deletion_cost or 0) - _MARK_BASE, _MODULUS)
    return cost if tag == _HAD_ONE else None


def _mark(pod: Pod) -> int | None:
    """A cost too large to be kept in a mark stays as it is."""
    cost = own_cost(pod)
    if cost is None:
        return _MARK_BASE + _HAD_NONE
    return _MARK_BASE + _MODULUS * cost + _HAD_ONE if abs(cost) <= _LARGEST_OWN_COST else cost


def _ahead_of(spared: Collection[str], pods: Sequence[Pod]) -> set[str]:
    """A ReplicaSet ranks by phase, then readiness, then cost. Readiness can change at any moment, so it is no help."""
    rank = min(_removal_rank(pod) for pod in pods if pod.name in spared)
    cost = min(pod.deletion_cost or 0 for pod in pods if pod.name in spared)
    return {
        pod.name
        for pod in pods
        if _removal_rank(pod)[0] < rank[0] or (_removal_rank(pod) <= rank and (pod.deletion_cost or 0) < cost)
    }


def _removal_rank(pod: Pod) -> tuple[int, bool]:
    return _PHASES.get(pod.phase, 0), pod.ready == "True"
