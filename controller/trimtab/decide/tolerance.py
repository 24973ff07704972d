"""Whether a ratio is close enough to 1 to leave the count alone."""

import math
from collections.abc import Sequence

from trimtab.decide.pod_health import PodState, state_of
from trimtab.decide.proposal import Proposal, Situation


def is_tolerated(ratio: float, proposal: Proposal, situation: Situation, unmeasured_from: float = math.inf) -> bool:
    """Within the tolerance, except that a scale-up which is under way goes all the way.

    A lagging reading climbs toward the real load. With the tolerance, the count would stop up to a tenth short of it.
    Of a per-pod metric, pods that turned ready after `unmeasured_from` have had no whole sample before this one.
    """
    if not situation.within_tolerance(ratio):
        return False
    if ratio > 1.0 and not _sets_up_tolerance(situation):
        proposal.finishes_scale_up = _is_scaling_up(situation, unmeasured_from)
    return not proposal.finishes_scale_up


def _is_scaling_up(situation: Situation, unmeasured_from: float) -> bool:
    """Whether our last change added pods that are still starting, or that no earlier reading has measured."""
    pods, last = situation.seen.pods, situation.changes[-1] if situation.changes else None
    if last is None or last.delta < 0 or not isinstance(pods, Sequence):
        return False
    added = filter(last.precedes, pods)
    return any(
        (state := state_of(pod, situation)) is PodState.STARTING
        or (state is PodState.READY and pod.ready_changed_at > unmeasured_from)
        for pod in added
    )


def _sets_up_tolerance(situation: Situation) -> bool:
    behavior = situation.spec.behavior
    return bool(behavior and behavior.scale_up and behavior.scale_up.tolerance is not None)
