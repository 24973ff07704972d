"""What the search may change in a spec."""

from typing import Any, NamedTuple

import numpy as np
from pydantic.alias_generators import to_camel

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import BLOCKS, Metric, ResourceMetric
from trimtab.api.model import Model
from trimtab.decide.forecast.load import measures_load
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.meter import replayed_metric, saturates
from trimtab.tools.simulate.output.words import significant
from trimtab.tools.simulate.workload import Workload

_DOWN_WINDOWS = (60, 300, 900, 3600)
_UP_WINDOWS = (0, 60, 180)
_PERCENTS_OF_CAPACITY = range(4, 101, 2)
_LONGEST_LEAD = 3600


class Family(NamedTuple):
    """Everything but the target."""

    down_window: int
    up_window: int
    forecast: bool


class Settings(NamedTuple):
    family: Family
    # A percentage of requests, or a quantity per pod.
    target: int | str


class Space:
    def __init__(self, spec: AutoscalerSpec, workload: Workload, time_zone: str | None) -> None:
        block = replayed_metric(spec)
        if block is None:
            raise SimulationError("the spec runs on schedules alone, so it has no target to tune")
        if spec.pinned_replicas is not None:
            raise SimulationError("pinnedReplicas overrides all that could be tuned; remove it")
        self.targets = _targets(block, workload, spec.up.tolerance)
        if not self.targets:
            raise SimulationError("no target fits; check --capacity, --request and the scale-up tolerance")
        self.families = [
            Family(down, spec.up.window, forecast)
            for forecast in ((False, True) if measures_load(spec.effective_metrics[0]) else (False,))
            for down in sorted({*_DOWN_WINDOWS, spec.down.window})
        ]
        self.up_windows = [window for window in _UP_WINDOWS if window != spec.up.window]
        lead = min(max(round(workload.startup), 1), _LONGEST_LEAD)
        zone = {"timeZone": time_zone} if time_zone else {}
        self._forecast = zone | spec.forecast.to_json() if spec.forecast else {"leadSeconds": lead} | zone

    def safer_than(self, settings: Settings) -> list[Settings]:
        """Its neighbours: the next two lower targets, and the next longer scale-down window."""
        family, target = settings
        lower = self.targets[: self.targets.index(target)][-2:]
        longer = [window for window in _DOWN_WINDOWS if window > family.down_window][:1]
        return [Settings(family, each) for each in lower] + [
            Settings(family._replace(down_window=window), target) for window in longer
        ]

    def applied(self, settings: Settings, spec: AutoscalerSpec, metric_index: int = 0) -> dict[str, Any]:
        """The spec's fields with these settings."""
        fields, family = as_written(spec), settings.family
        fields["metrics"] = [as_written(metric) for metric in spec.effective_metrics]
        metric = fields["metrics"][metric_index]
        metric[to_camel(BLOCKS[metric["type"]])]["target"] = (
            {"type": "Utilization", "averageUtilization": settings.target}
            if isinstance(settings.target, int)
            else {"type": "AverageValue", "averageValue": settings.target}
        )
        behavior = fields.setdefault("behavior", {})
        behavior.setdefault("scaleDown", {})["stabilizationWindowSeconds"] = family.down_window
        if family.up_window != spec.up.window:
            behavior.setdefault("scaleUp", {})["stabilizationWindowSeconds"] = family.up_window
        fields.pop("forecast", None)
        return fields | ({"forecast": self._forecast} if family.forecast else {})


def as_written(model: Model) -> dict[str, Any]:
    """Without the defaults that its author left out."""
    return model.model_dump(mode="json", exclude_none=True, exclude_unset=True)


def _targets(block: Metric, workload: Workload, tolerance: float) -> list[int | str]:
    """In rising order. A CPU target must leave room: pods at their limit have to exceed it by the tolerance."""
    throttled = saturates(block, workload)
    shares = [each / 100 for each in _PERCENTS_OF_CAPACITY if not throttled or each * (1 + tolerance) < 98]
    loads = workload.capacity * np.array(shares)
    if block.goal.form == "Utilization":
        percents = np.unique(np.floor(np.round(100 * loads / workload.full_utilization, 6)))
        return [int(percent) for percent in percents if 1 <= percent < 2**31]
    if isinstance(block, ResourceMetric) and block.name == "cpu":
        return [f"{milli:.0f}m" for milli in np.unique(np.round(loads * 1000)) if milli]
    return list(dict.fromkeys(significant(load, 3) for load in np.round(loads, 3) if load))
