"""The record of one decision. Status, events, metrics and `explain` are all rendered from it."""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

from msgspec import Struct

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.reasons import Reason
from trimtab.decide.behavior import RateLimit
from trimtab.decide.bounds import Bounds
from trimtab.decide.busy_pods import BusyPodsHold
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.history import Change
from trimtab.decide.idle import Phase, Wakefulness
from trimtab.decide.overrides import Override, pin_of
from trimtab.decide.pod_health import FailingPods
from trimtab.decide.policy import Policy
from trimtab.decide.proposal import Proposal


class SettledBy(Enum):
    """What settled the count."""

    PAUSED = auto()
    PINNED = auto()
    # Someone else set the target to 0.
    DISABLED = auto()
    OUT_OF_BOUNDS = auto()
    # Metrics failed, and the rest ask for fewer replicas or for nothing.
    HELD_BY_FAILURE = auto()
    # By `spec.idle`.
    ASLEEP = auto()
    PROPOSALS = auto()


class News(NamedTuple):
    """Annotates a field of a Decision that is news only in part, or not at all."""

    # From the field's value, unless that is None, to the part that is news.
    part: Callable[[Any], object] | None


_DETAIL = News(None)


def _failures_and_notes(proposals: Sequence[Proposal]) -> tuple[object, ...]:
    found: tuple[object, ...] = ()
    for index, each in enumerate(proposals):
        if each.failure:
            found += ((each.metric.type, each.failure_reason, each.replicas, each.awaits_pods),)
        elif each.plan and each.plan.bottleneck:
            found += ((index, "bottleneck"),)
        elif each.sample and each.sample.note:
            found += (index,)
    return found


class Decision(Struct, frozen=True):
    """Each field is part of `news` unless its annotation says otherwise."""

    spec: Annotated[AutoscalerSpec, _DETAIL]
    time: Annotated[float, _DETAIL]
    current: int
    desired: int
    bounds: Bounds
    rival: str | None = None
    # An override counts only while the mode is Active.
    override: Override | None = None
    policy: Annotated[Policy | None, News(lambda policy: policy.names)] = None
    settled_by: SettledBy = SettledBy.PROPOSALS
    # Whether the mode, a pin or the bounds settled the count, so that no metric could change it.
    is_order: bool = False
    proposals: Annotated[Sequence[Proposal], News(_failures_and_notes)] = ()
    # The first of the largest proposals; None when the Autoscaler runs on schedules alone.
    largest_proposal: Annotated[Proposal | None, _DETAIL] = None
    outlook: Annotated[Outlook | None, _DETAIL] = None
    # Whether the forecast asked for more than any metric.
    led_by_forecast: Annotated[bool, _DETAIL] = False
    wakefulness: Annotated[Wakefulness | None, News(lambda each: each.phase)] = None
    # What raised `largest` above the metrics and the forecast, if anything did.
    raised_to_min_active: Annotated[bool, _DETAIL] = False
    failing_pods: Annotated[FailingPods | None, News(lambda hold: hold.is_outage)] = None
    # The count after each stage, where the decision got that far.
    largest: Annotated[int | None, _DETAIL] = None
    stabilized: Annotated[int | None, _DETAIL] = None
    # The window that held the count, and until when.
    stabilized_by: Reason | None = None
    stabilized_until: Annotated[float | None, _DETAIL] = None
    rate: Annotated[RateLimit | None, _DETAIL] = None
    # What busy pods made of a scale-down, and the deletion costs to write.
    busy: Annotated[
        BusyPodsHold | None, News(lambda busy: busy.holds and (busy.refusal, busy.obstacle, bool(busy.overdue)))
    ] = None
    # The reason of the ScalingLimited condition.
    limited_by: Reason | None = None
    # The count that a freeze kept the target from.
    unfrozen: Annotated[int | None, News(lambda _: True)] = None
    # Before this time, the same spec and observation give the same decision, and `carry_on` gives the history. So
    # does a whole-workload sample that is only newer. It is `time` itself for a decision to be made at every period.
    holds_until: Annotated[float, _DETAIL] = -math.inf
    # The same for a replay, which stores no history, and shows a forecast the periods that it skips.
    repeats_until: Annotated[float, _DETAIL] = -math.inf
    # When to decide again, even if the next period has not come. It is never before `holds_until`.
    acts_at: Annotated[float, _DETAIL] = math.inf

    @property
    def news(self) -> tuple[object, ...]:
        """What a status must show at once. Its repr is the same in every process."""
        news: tuple[object, ...] = _whole_news(self)
        for name, part in _PARTIAL_NEWS:
            if (value := getattr(self, name)) is not None:
                news += (name, part(value))
        return news

    @property
    def pin(self) -> int | None:
        return pin_of(self.spec, self.override)

    @property
    def freeze(self) -> Override | None:
        return self.override if self.override and self.override.action != "Pin" else None

    @property
    def before_freeze(self) -> int:
        return self.desired if self.unfrozen is None else self.unfrozen

    @property
    def is_above_policy_cap(self) -> bool:
        return self.bounds.cap.policy is not None and self.current > self.bounds.cap.replicas

    @property
    def idle_period(self) -> int | None:
        """The time until the next reading, if it sleeps and `idle` sets one."""
        sleeps = (
            self.wakefulness and self.wakefulness.phase is not Phase.AWAKE and self.desired <= self.spec.min_replicas
        )
        return self.spec.idle.sync_period_seconds if sleeps and self.spec.idle else None

    @property
    def may_write(self) -> bool:
        return self.spec.mode == "Active" and self.rival is None

    @property
    def change(self) -> Change | None:
        """The write that this decision calls for."""
        if not self.may_write or self.desired == self.current:
            return None
        # A pin ignores the rate policies, so its change only tightens them. Otherwise they would allow a jump back.
        return Change(
            self.time, self.current, self.desired - self.current, certain=self.settled_by is not SettledBy.PINNED
        )

    @property
    def failures(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.failure]

    @property
    def is_blind(self) -> bool:
        """Whether something that might have asked for more replicas could not be read."""
        if self.largest is None:
            return True
        # Whatever it might have asked for, a policy's cap would not allow it.
        return (self.bounds.error is not None or bool(self.failures)) and not self.is_above_policy_cap


_ANNOTATED = {
    name: hint.__metadata__[0] for name, hint in Decision.__annotations__.items() if hasattr(hint, "__metadata__")
}
_whole_news = attrgetter(*(name for name in Decision.__struct_fields__ if name not in _ANNOTATED))
_PARTIAL_NEWS = [(name, news.part) for name, news in _ANNOTATED.items() if news.part]
