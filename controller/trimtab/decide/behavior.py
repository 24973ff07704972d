"""`spec.behavior` at work: the stabilization windows, and then the rate policies."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.api.behavior import Direction, ScalingPolicy
from trimtab.decide.history import Change, PastProposal
from trimtab.decide.timing import Timing

# Oldest first. Peaks hold a scale-down back, and troughs a scale-up.
PastProposals = tuple[PastProposal, ...]
MAX_PROPOSALS = 512
MAX_CHANGES = 128
# Changes also tell which count a lagging reading describes, so they outlive short policies.
_SHORTEST_MEMORY = 660
_JITTER = 0.5


def with_peak(peaks: PastProposals, replicas: int, now: float, window: float) -> PastProposals:
    if peaks and peaks[0].replicas <= replicas:
        return (PastProposal(replicas, now),)
    kept = [each for each in peaks if each.replicas > replicas and now - each.time < window]
    return coarsened((*kept, PastProposal(replicas, now)), MAX_PROPOSALS)


def with_trough(troughs: PastProposals, replicas: int, now: float, window: float) -> PastProposals:
    if troughs and troughs[0].replicas >= replicas:
        return (PastProposal(replicas, now),)
    kept = [each for each in troughs if each.replicas < replicas and now - each.time < window]
    return coarsened((*kept, PastProposal(replicas, now)), MAX_PROPOSALS)


def paused(past: PastProposals, seconds: float, now: float) -> PastProposals:
    """The same proposals, aged as if the last `seconds` had not passed."""
    if seconds <= 0:
        return past
    return tuple(PastProposal(each.replicas, min(each.time + seconds, now)) for each in past)


def coarsened(past: PastProposals, most: int) -> PastProposals:
    """At most `most` proposals that hold at least as long: a merged pair has the earlier count and the later time."""
    if len(past) <= most:
        return past
    merged = list(past)

    def extra_replica_seconds(index: int) -> float:
        earlier, later = merged[index : index + 2]
        return abs(earlier.replicas - later.replicas) * (later.time - earlier.time)

    while len(merged) > most:
        # The last proposal is renewed at every decision, so a count merged into it would never expire.
        cheapest = min(range(len(merged) - 2), key=extra_replica_seconds)
        merged[cheapest : cheapest + 2] = [PastProposal(merged[cheapest].replicas, merged[cheapest + 1].time)]
    return tuple(merged)


def stabilize(current: int, peaks: PastProposals, troughs: PastProposals) -> int:
    """Both must already hold the present proposal."""
    return min(max(current, troughs[0].replicas), peaks[0].replicas)


def held_until(stabilized: int, proposal: int, past: PastProposals, window: float) -> float:
    """When the count can next move toward the proposal, if proposals stay as they are."""
    holding = [m for m in past if (m.replicas >= stabilized if proposal < stabilized else m.replicas <= stabilized)]
    return (holding or past)[-1].time + window


class RateLimit(NamedTuple):
    replicas: int
    # The policy that set it, or None where the direction is disabled.
    policy: ScalingPolicy | None = None
    # When the oldest change that this policy counts expires.
    until: float | None = None


def rate_limit(rules: Direction, current: int, changes: Sequence[Change], timing: Timing, *, up: bool) -> RateLimit:
    if rules.select_policy == "Disabled":
        return RateLimit(current)
    limits = [_limit_of(policy, current, changes, timing, up=up) for policy in rules.policies]
    select = max if up == (rules.select_policy == "Max") else min
    limit = select(limits, key=lambda each: each.replicas)
    # No policy keeps work waiting for its first pod, though any percentage of 0 is 0.
    return limit._replace(replicas=max(limit.replicas, current, 1) if up else min(limit.replicas, current))


def with_last_rise(changes: Sequence[Change], up: Direction) -> list[Change]:
    """What the scale-down policies count. They start from before the last rise, and not from before a whole climb.

    So does the HPA, where each rise replaces those that no scale-up policy still needs.
    """
    last = max((change.time for change in changes if change.delta > 0), default=0.0)
    longest = max(policy.period_seconds for policy in up.policies)
    # A climb's steps are a period apart, give or take a timer's jitter.
    return [change for change in changes if change.delta < 0 or last - change.time < longest - _JITTER]


def _limit_of(policy: ScalingPolicy, current: int, changes: Sequence[Change], timing: Timing, *, up: bool) -> RateLimit:
    period = policy.period_seconds
    counted = [c for c in changes if (c.certain or (c.delta > 0) == up) and timing.is_within(period, c.time)]
    start = current - sum(change.delta for change in counted)
    if policy.type == "Pods":
        replicas = start + policy.value if up else start - policy.value
    elif up:
        replicas = math.ceil(start * (1 + policy.value / 100))
    else:
        replicas = math.trunc(start * (1 - policy.value / 100))
    oldest = next((change.time for change in counted if (change.delta > 0) == up), timing.now)
    return RateLimit(replicas, policy, oldest + period)


def remembered(changes: tuple[Change, ...], up: Direction, down: Direction, timing: Timing) -> tuple[Change, ...]:
    """The changes that can still matter, bounded in number."""
    if not changes:
        return changes
    longest = max(policy.period_seconds for policy in (*up.policies, *down.policies))
    kept = [change for change in changes if timing.is_within(max(longest, _SHORTEST_MEMORY), change.time)]
    while len(kept) > MAX_CHANGES:
        if timing.now - kept[0].time >= longest:
            del kept[0]
        else:
            _merge_closest_pair(kept)
    return tuple(kept)


def _merge_closest_pair(changes: list[Change]) -> None:
    """Fold a change into the next one of its direction. Counted later and only to tighten, it loosens no limit."""
    pairs: list[tuple[int, int]] = []
    for up in (True, False):
        indexes = [index for index, change in enumerate(changes) if (change.delta > 0) == up]
        pairs += zip(indexes, indexes[1:], strict=False)  # noqa: RUF007
    first, second = min(pairs, key=lambda pair: changes[pair[1]].time - changes[pair[0]].time)
    earlier, later = changes[first], changes[second]
    changes[second] = Change(later.time, earlier.before, earlier.delta + later.delta, certain=False)
    del changes[first]
