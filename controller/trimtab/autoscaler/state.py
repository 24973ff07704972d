"""What the reconciler keeps of one Autoscaler from one reconcile to the next."""

from dataclasses import dataclass

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.autoscaler.memory import Memory
from trimtab.autoscaler.observer import NO_PODS, TargetPods
from trimtab.autoscaler.report import Report
from trimtab.autoscaler.scale_writes import ScaleWrites
from trimtab.decide.policy import Policy
from trimtab.runtime.readings import Readings

_NO_MEMORY, _NO_WRITES = Memory(), ScaleWrites()


@dataclass(slots=True)
class AutoscalerState:
    report: Report
    # The offset of the clock that the times in `memory` and `writes` are on.
    clock_offset: float
    memory: Memory = _NO_MEMORY
    writes: ScaleWrites = _NO_WRITES
    # Whether the history in the status has been taken up.
    has_inherited: bool = False
    # For the present spec.
    readings: Readings | None = None
    pods: TargetPods = NO_PODS
    # Before this, on the event loop's clock, an edit of the target does not bring a reconcile forward.
    heeds_target_from: float = 0.0
    # The spec as written, a policy, and the spec with that policy's defaults.
    defaulted: tuple[AutoscalerSpec, Policy, AutoscalerSpec] | None = None
