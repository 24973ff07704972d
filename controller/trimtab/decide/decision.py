"""The record of one decision. Status, events, metrics and `explain` are all rendered from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.reasons import Reason
from trimtab.decide.behavior import RateLimit
from trimtab.decide.bounds import Bounds
from trimtab.decide.busy_pods import Sparing
from trimtab.decide.forecast.outlook import Outlook
from trimtab.decide.history import Change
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
    PROPOSALS = auto()


@dataclass(slots=True)
class Decision:
    spec: AutoscalerSpec
    time: float
    current: int
    desired: int
    bounds: Bounds
    rival: str | None = None
    settled_by: SettledBy = SettledBy.PROPOSALS
    proposals: Sequence[Proposal] = ()
    # When time alone could first change a proposal, or what failing pods make of them.
    proposals_expire_at: float = math.inf
    # The first of the largest proposals; None when the Autoscaler runs on schedules alone.
    largest_proposal: Proposal | None = None
    outlook: Outlook | None = None
    # Whether the forecast asked for more than any metric.
    led_by_forecast: bool = False
    # What raised `largest` above the metrics and the forecast, if anything did.
    raised_to_min_active: bool = False
    failing_pods: FailingPods | None = None
    # The count after each stage, where the decision got that far.
    largest: int | None = None
    stabilized: int | None = None
    # The window that held the count, and until when.
    stabilized_by: Reason | None = None
    stabilized_until: float | None = None
    rate: RateLimit | None = None
    # What busy pods made of a scale-down, and the deletion costs to write.
    busy: Sparing | None = None
    # The reason of the ScalingLimited condition.
    limited_by: Reason | None = None
    # An override counts only while the mode is Active.
    override: Override | None = None
    policy: Policy | None = None
    # The count that a freeze kept the target from.
    unfrozen: int | None = None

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
        return not self.is_above_policy_cap and (bool(self.failures) or self.bounds.error is not None)
