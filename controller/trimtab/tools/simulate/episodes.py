"""The times when capacity was short, and why it was."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from trimtab.api.reasons import Reason
from trimtab.decide import narrate
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.proposal import Basis
from trimtab.tools.simulate.replay import Replay, decision_times
from trimtab.tools.simulate.workload import replayed_metric, sampler_for, saturates

# Shortfalls this close together are one episode to a person on call.
_SHORTEST_BREAK = 300
_time_of = attrgetter("time")


@dataclass(frozen=True)
class Episode:
    start: float
    end: float
    # Its share of all the load that the replay left unserved.
    share: float
    # At the moment of the largest shortfall.
    load: float
    capacity: float
    # Each cause with its share of the episode's unserved load, largest first.
    causes: list[tuple[str, float]]
    decisions: list[Decision]


def worst_episodes(done: Replay, count: int, after: float) -> list[Episode]:
    timeline = done.timeline
    edges = np.maximum(timeline.edges, after)
    lost = timeline.shortfall * np.diff(edges)
    short = np.flatnonzero(lost)
    if not len(short):
        return []
    breaks = np.flatnonzero(edges[short[1:]] - edges[short[:-1] + 1] >= _SHORTEST_BREAK) + 1
    episodes = []
    for stretches in sorted(np.split(short, breaks), key=lambda each: -lost[each].sum())[:count]:
        start, end = float(edges[stretches[0]]), float(edges[stretches[-1] + 1])
        deepest = stretches[np.argmax(timeline.shortfall[stretches])]
        episodes.append(
            Episode(
                start,
                end,
                share=float(lost[stretches].sum() / lost.sum()),
                load=float(timeline.load[deepest]),
                capacity=float(timeline.capacity[deepest]),
                causes=_causes(done, start, end),
                decisions=_decisions_to_show(done, start, end),
            )
        )
    return episodes


def _decisions_to_show(done: Replay, start: float, end: float) -> list[Decision]:
    """Those that changed the count or asked for too few pods. The rest only waited for pods to start."""
    first, last = (bisect_left(done.decisions, time, key=_time_of) for time in (start, end))
    during = done.decisions[first:last]
    loads = done.trace.at(np.array([decision.time for decision in during]))
    return [
        each
        for each, load in zip(during, loads, strict=True)
        if each.change or load > each.desired * done.workload.capacity
    ]


def _causes(done: Replay, start: float, end: float) -> list[tuple[str, float]]:
    """Load that the pods already asked for could have served is put down to start-up, and the rest to the decision."""
    timeline, ticks = done.timeline, decision_times(done.spec, done.trace.until(end), done.workload)
    edges = np.unique(np.clip(np.concatenate([timeline.edges, ticks]), start, end))
    stretches = np.searchsorted(timeline.edges, edges[:-1], side="right") - 1
    decided_at = ticks[np.searchsorted(ticks, edges[:-1], side="right") - 1]
    ordered = timeline.replicas[stretches] * done.workload.capacity
    shortfall = timeline.shortfall[stretches]
    not_ordered = np.clip(timeline.load[stretches] - ordered, 0, shortfall)
    seen_in_time = done.trace.at(decided_at) > ordered
    seconds = np.diff(edges)

    lost: defaultdict[str, float] = defaultdict(float)
    waited_for = "the backlog was not cleared in time" if timeline.start_within else "new pods were still starting"
    lost[waited_for] = float(np.sum((shortfall - not_ordered) * seconds))
    lost["the next decision was not due yet"] = float(np.sum((not_ordered * seconds)[~seen_in_time]))
    for index in np.flatnonzero(seen_in_time & (not_ordered > 0)):
        decision = done.decisions[bisect_right(done.decisions, decided_at[index] + 1e-3, key=_time_of) - 1]
        lost[_why_too_few(done, decision)] += float(not_ordered[index] * seconds[index])
    total = sum(lost.values())
    return sorted(((cause, load / total) for cause, load in lost.items() if load), key=lambda pair: -pair[1])


def _why_too_few(done: Replay, decision: Decision) -> str:
    if decision.settled_by is SettledBy.OUT_OF_BOUNDS:
        return "the count was being brought within its bounds"
    if decision.settled_by is not SettledBy.PROPOSALS:
        return narrate.summary(decision)
    if decision.limited_by is Reason.TOO_MANY_REPLICAS:
        return f"the count was at {narrate.cap_in_words(decision.bounds.cap)}"
    if decision.limited_by is Reason.SCALE_UP_LIMIT:
        return "the scale-up policies allowed no more"
    if decision.stabilized_by is Reason.SCALE_UP_STABILIZED:
        return f"the {decision.spec.up.window} s scale-up window held the count"
    if decision.largest_proposal is None:
        return "the schedules asked for too few pods"
    if decision.largest_proposal.basis in (Basis.INACTIVE, Basis.NO_SAY):
        return "no metric was active enough to wake the workload"
    block = replayed_metric(decision.spec)
    if sampler_for(block, done.workload.sampling):
        return "the samples lagged behind the load" + (
            ", or pods at their CPU limit hid it" if saturates(block, done.workload) else ""
        )
    if saturates(block, done.workload):
        return "pods at their CPU limit hid how much more was needed"
    if decision.largest_proposal.basis is Basis.WITHIN_TOLERANCE:
        return "the metric was within tolerance of its target"
    return "the metric asked for too few pods"
