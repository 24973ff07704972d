"""What is tuned: the object that a user edits, its replay's inputs, and what was assumed to get them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.manifests.manifest import FieldPath, Manifest
from trimtab.tools.simulate.inputs import ReplayedSpec, ReplayInputs
from trimtab.tools.simulate.words import amount, duration
from trimtab.tools.simulate.workload import is_cpu, replayed_metric

_USUAL_WARMUP_SECONDS = 60.0


@dataclass(frozen=True)
class TunedObject:
    inputs: ReplayInputs
    # An Autoscaler, an HPA or a ScaledObject.
    manifest: Manifest
    assumed: Sequence[str] = ()
    # Whether Trimtab decides, or is to. The HPA and KEDA have no forecast.
    may_forecast: bool = True
    # Whether nobody has said what a pod can serve.
    guesses_capacity: bool = False
    # Of a ScaledObject: the field that has the target, unless the tuned settings must go into its annotation.
    target_path: FieldPath | None = None
    # The cores that a pod requests, if known.
    cores: float = 0.0

    @property
    def replayed(self) -> ReplayedSpec:
        return self.inputs.subjects[0]

    @property
    def base(self) -> AutoscalerSpec:
        """The spec that candidates are made from. A ScaledObject rises to its peak only while it has no behavior."""
        spec = self.replayed.spec
        return spec.model_copy(update={"rises_to_peak": None}) if self.target_path else spec

    def with_usual_warmup(self, *, has_load: bool, has_time: bool) -> "TunedObject":
        """A JVM compiles well after it is ready. To leave that out would favour specs that start many pods."""
        workload = self.inputs.workload
        if (has_load and has_time) or not is_cpu(replayed_metric(self.replayed.spec)):
            return self
        load = workload.warmup if has_load else min(workload.full_utilization, workload.capacity / 2)
        seconds = workload.warmup_after_ready if has_time else _USUAL_WARMUP_SECONDS
        until = f"until {duration(seconds)} after it is ready" if seconds else "until it is ready"
        inputs = replace(self.inputs, workload=replace(workload, warmup=load, warmup_after_ready=seconds))
        guess = f"a new pod burns {amount(load)} of CPU {until} (--warmup, --warmup-for)"
        return replace(self, inputs=inputs, assumed=[*self.assumed, guess])
