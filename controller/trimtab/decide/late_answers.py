"""Makes the count independent of the order in which metrics answer.

A quick metric may raise the count while a slow one is still being read. Set against the new count, the slow one could
fall within tolerance, or find no pods, and so ask for less than it would have. It is also judged as things were before.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from trimtab.api.reasons import Reason
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change
from trimtab.decide.proposal import Situation


def before(rise: Change, situation: Situation) -> Situation:
    pods = situation.seen.pods
    if isinstance(pods, Sequence):
        pods = [pod for pod in pods if not rise.precedes(pod)]
    seen = situation.seen._replace(replicas=rise.before, pods=pods)
    return replace(situation, seen=seen, changes=[each for each in situation.changes if each.time < rise.time])


def still_overtaken(overtaken: Mapping[str, Change], decision: Decision) -> Mapping[str, Change]:
    """An entry lasts until its metric has answered, and no window or write stands between that answer and the count."""
    change = decision.change
    rise = change if change and change.delta > 0 else None
    if not (rise or overtaken):
        return overtaken
    late = {each.metric.key for each in decision.proposals if each.is_late}
    if rise:
        return dict.fromkeys(late, rise) | dict(overtaken)
    if decision.stabilized_by is Reason.SCALE_UP_STABILIZED:
        return overtaken
    return {key: each for key, each in overtaken.items() if key in late}
