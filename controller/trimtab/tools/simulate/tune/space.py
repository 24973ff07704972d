"""The settings that a search may try, and a spec with them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic.alias_generators import to_camel

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.behavior import DEFAULT_DOWN
from trimtab.api.metric_base import Metric
from trimtab.api.metrics import BLOCKS
from trimtab.api.model import Model
from trimtab.decide.forecast.load import measures_load
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.words import significant
from trimtab.tools.simulate.workload import Workload, is_cpu, replayed_metric, saturates, target_load

USUAL_HEADROOM = 0.2
_DOWN_WINDOWS = (60, 300, 900, 3600)
_UP_WINDOWS = (0, 60, 180)
_PERCENTS = range(4, 101, 2)
_LONGEST_LEAD = 3600
Fields = dict[str, Any]


class Family(NamedTuple):
    """The settings that the candidates of one bisection share: all but the target."""

    down_window: int
    up_window: int
    forecast: bool


class Candidate(NamedTuple):
    family: Family
    # A percentage of requests, or a quantity per pod.
    target: int | str

    @property
    def target_fields(self) -> Fields:
        if isinstance(self.target, int):
            return {"type": "Utilization", "averageUtilization": self.target}
        return {"type": "AverageValue", "averageValue": self.target}


@dataclass(frozen=True)
class Margins:
    """What a choice keeps in hand for the load that no trace shows. A default gives way to a spec that is bolder."""

    # The share of a pod's capacity that is spare on target.
    headroom: float | None = None
    # The highest target, in percent of requests.
    max_utilization: float | None = None
    # The shortest scale-down window.
    least_window: int | None = None
    # Whether the scale-up window may be longer than the spec's.
    may_rise_later: bool = False


class SearchSpace:
    def __init__(
        self, spec: AutoscalerSpec, workload: Workload, margins: Margins, time_zone: str | None, *, may_forecast: bool
    ) -> None:
        block = replayed_metric(spec)
        if block is None:
            raise SimulationError("the spec runs on schedules alone, so it has no target to tune")
        if spec.pinned_replicas is not None:
            raise SimulationError("pinnedReplicas overrides all that could be tuned; remove it")
        if workload.queueing:
            raise SimulationError("with startWithinSeconds there is no target to tune; compare specs with simulate")
        own = target_load(block, workload)
        highest = _highest_target(block, workload, margins)
        self.targets = _targets(block, workload, highest, spec.up.tolerance)
        if not self.targets:
            raise SimulationError("no target fits; check --capacity, --request, --headroom and the scale-up tolerance")
        least = min(DEFAULT_DOWN.window, spec.down.window) if margins.least_window is None else margins.least_window
        self.least_window, limits_target = least, margins.headroom is not None or margins.max_utilization is not None
        self.holds_given = spec.down.window >= least and (own <= highest * (1 + 1e-9) or not limits_target)
        windows = sorted({each for each in (spec.down.window, least, *_DOWN_WINDOWS) if each >= least})
        self.families = [Family(down, spec.up.window, forecast=False) for down in windows]
        longest = math.inf if margins.may_rise_later else spec.up.window
        self.up_windows = [window for window in _UP_WINDOWS if window != spec.up.window and window <= longest]
        self.may_forecast = may_forecast and measures_load(spec.effective_metrics[0])
        lead = min(max(round(workload.startup), 1), _LONGEST_LEAD)
        zone = {"timeZone": time_zone} if time_zone else {}
        self.forecast = zone | spec.forecast.to_json() if spec.forecast else {"leadSeconds": lead} | zone

    def safer_than(self, settings: Candidate) -> list[Candidate]:
        """Its neighbours: the next two lower targets, and the next longer scale-down window."""
        family, target = settings
        lower = self.targets[: self.targets.index(target)][-2:]
        longer = [window for window in _DOWN_WINDOWS if window > family.down_window][:1]
        return [Candidate(family, each) for each in lower] + [
            Candidate(family._replace(down_window=window), target) for window in longer
        ]

    def applied(self, settings: Candidate, spec: AutoscalerSpec, metric_index: int | None = None) -> Fields:
        """The spec's fields with these settings. Without an index, the spec has one metric with a target."""
        fields, family, metrics = as_written(spec), settings.family, spec.metrics or spec.effective_metrics
        if metric_index is None:
            metric_index = next(index for index, each in enumerate(metrics) if each.block.target)
        fields["metrics"] = [as_written(metric) for metric in metrics]
        metric = fields["metrics"][metric_index]
        metric[block_name(metric)]["target"] = settings.target_fields
        behavior = fields.setdefault("behavior", {})
        behavior.setdefault("scaleDown", {})["stabilizationWindowSeconds"] = family.down_window
        if family.up_window != spec.up.window:
            behavior.setdefault("scaleUp", {})["stabilizationWindowSeconds"] = family.up_window
        fields.pop("forecast", None)
        return fields | ({"forecast": self.forecast} if family.forecast else {})


def as_written(model: Model) -> Fields:
    """Without the defaults that its author left out."""
    return model.model_dump(mode="json", exclude_none=True, exclude_unset=True)


def block_name(metric: Fields) -> str:
    return to_camel(BLOCKS[metric["type"]])


def _has_request(block: Metric) -> bool:
    return is_cpu(block) or block.goal.form == "Utilization"


def _highest_target(block: Metric, workload: Workload, margins: Margins) -> float:
    """In the trace's unit. A node promises a pod only what it requests, so the headroom is kept below that too."""
    own, share = target_load(block, workload), 1 - (USUAL_HEADROOM if margins.headroom is None else margins.headroom)
    of_capacity, of_request = share * workload.capacity, share * workload.full_utilization
    if margins.headroom is None:
        of_capacity = min(max(of_capacity, own), workload.capacity)
    if margins.max_utilization is not None:
        of_request = margins.max_utilization / 100 * workload.full_utilization
    elif margins.headroom is None:
        of_request = max(of_request, own)
    return min(of_capacity, of_request if _has_request(block) else math.inf)


def _targets(block: Metric, workload: Workload, highest: float, tolerance: float) -> list[int | str]:
    """In rising order. A CPU target must leave room: pods at their limit have to exceed it by the tolerance."""
    full = workload.capacity
    if _has_request(block):
        full = min(full, max(workload.full_utilization, highest))
    loads = full * np.array(_PERCENTS) / 100
    loads = loads[loads <= highest * (1 + 1e-9)]
    if saturates(block, workload):
        loads = loads[loads * (1 + tolerance) < 0.98 * workload.capacity]
    if block.goal.form == "Utilization":
        percents = np.unique(np.floor(np.round(100 * loads / workload.full_utilization, 6)))
        return [int(percent) for percent in percents if 1 <= percent < 2**31]
    if is_cpu(block):
        return [f"{milli:.0f}m" for milli in np.unique(np.round(loads * 1000)) if milli]
    return list(dict.fromkeys(significant(load, 3) for load in np.round(loads, 3) if load))
