"""`spec.behavior`: how quickly replicas may follow the metrics."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.model import Model, PositiveCount
from trimtab.api.quantity import Quantity, to_float

SelectPolicy = Literal["Max", "Min", "Disabled"]


class ScalingPolicy(Model):
    """A limit on the change within a period."""

    type: Literal["Pods", "Percent"]
    """Whether value is a number of pods, or a percentage of the count at the start of the period."""
    value: PositiveCount
    """The largest change allowed."""
    period_seconds: Annotated[int, Field(ge=1, le=1800)]
    """The period that the limit covers."""


class ScalingRules(Model):
    """The rules for one direction."""

    stabilization_window_seconds: Annotated[int, Field(ge=0, le=7 * 24 * 3600)] | None = None
    """How long the metrics must have asked for a change before it is made. Default: 0 up, 300 down."""
    select_policy: SelectPolicy | None = None
    """Max (the default) follows the policy that allows the most change, Min the least. Disabled allows none."""
    policies: Annotated[tuple[ScalingPolicy, ...], Field(min_length=1, max_length=32)] | None = None
    """Rate limits. Default up: 4 pods or 100% per 15 s. Default down: 100% per 15 s."""
    tolerance: Quantity | None = None
    """How far a metric may be from its target before the count changes. The default, 0.1, means 10%."""


class Behavior(Model):
    """Stabilization, rate limits and tolerance, per direction."""

    scale_up: ScalingRules | None = None
    """The rules for adding replicas."""
    scale_down: ScalingRules | None = None
    """The rules for removing replicas."""


@dataclass(frozen=True, slots=True)
class Direction:
    """One direction's rules, with the defaults filled in."""

    window: int
    select_policy: SelectPolicy
    policies: tuple[ScalingPolicy, ...]
    tolerance: float

    def overridden_by(self, rules: ScalingRules | None) -> "Direction":
        if rules is None:
            return self
        return Direction(
            self.window if rules.stabilization_window_seconds is None else rules.stabilization_window_seconds,
            rules.select_policy or self.select_policy,
            rules.policies or self.policies,
            self.tolerance if rules.tolerance is None else to_float(rules.tolerance),
        )


_ALL_PER_15S = ScalingPolicy(type="Percent", value=100, period_seconds=15)
DEFAULT_UP = Direction(0, "Max", (ScalingPolicy(type="Pods", value=4, period_seconds=15), _ALL_PER_15S), 0.1)
DEFAULT_DOWN = Direction(300, "Max", (_ALL_PER_15S,), 0.1)
