"""What the reconciler keeps of one Autoscaler from one reconcile to the next. Only reconciler.py assigns to it."""

from dataclasses import dataclass

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.autoscaler.memory import Memory
from trimtab.autoscaler.observer import NO_PODS, TargetPods
from trimtab.autoscaler.poller import Repeat
from trimtab.autoscaler.report import Report
from trimtab.autoscaler.scale_writes import ScaleWrites
from trimtab.decide.policy import Policy
from trimtab.runtime.readings import Readings

_NO_MEMORY, _NO_WRITES = Memory(), ScaleWrites()


@dataclass(slots=True)
class State:
    uid: str
    report: Report
    # The offset of the clock that the times in `memory` and `writes` are on.
    clock_offset: float
    # When the latest reconcile ended with all its readings, or else when the first began.
    concluded_at: float
    memory: Memory = _NO_MEMORY
    writes: ScaleWrites = _NO_WRITES
    # Whether the history in the status has been taken up.
    has_inherited: bool = False
    # For the present spec.
    readings: Readings | None = None
    pods: TargetPods = NO_PODS
    repeat: Repeat | None = None
    # The spec as written, a policy, and the spec with that policy's defaults.
    defaulted: tuple[AutoscalerSpec, Policy, AutoscalerSpec] | None = None

    @property
    def decided_at(self) -> float:
        return max(self.concluded_at, self.repeat.last_at) if self.repeat else self.concluded_at
