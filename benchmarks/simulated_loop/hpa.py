"""The HPA of Kubernetes 1.34 at its defaults, with one metric and no `behavior`. It shares no rule with Trimtab."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from trimtab.api.pod import Pod
from trimtab.decide.observation import Reading, Sample

# The next cycle is queued 15 s after the last one ends. So a proposal has expired at the 20th cycle after it.
PERIOD = 15.01
_TOLERANCE = 0.1
_DOWNSCALE_STABILIZATION = 300.0
_CPU_INITIALIZATION_PERIOD = 300.0
_INITIAL_READINESS_DELAY = 30.0


class Hpa:
    def __init__(self, spec: Mapping[str, Any], request_milli: int) -> None:
        self._min, self._max, self._request = spec["minReplicas"], spec["maxReplicas"], request_milli
        (metric,) = spec["metrics"]
        self._kind = metric["type"]
        target = metric[self._kind.lower()]["target"]
        self._form = target["type"]
        self._target: int = target.get("averageUtilization") or _milli(target.get("averageValue") or target["value"])
        self._proposals: list[tuple[float, int]] = []

    def cycle(self, current: int, pods: Sequence[Pod], reading: Reading, now: float) -> int:
        """The count after one cycle."""
        self._proposals = self._proposals or [(now, current)]
        if isinstance(reading, Sample):
            proposal: int | None = self._of_workload(current, pods, reading.amount)
        else:
            assert isinstance(reading, Mapping)
            proposal = self._of_pods(current, pods, reading, now)
        if proposal is None:
            return current
        self._proposals = [each for each in self._proposals if now - each[0] <= _DOWNSCALE_STABILIZATION]
        self._proposals.append((now, proposal))
        highest = max(count for _, count in self._proposals)
        return int(max(min(highest, max(2 * current, 4), self._max), self._min))

    def _of_workload(self, current: int, pods: Sequence[Pod], value: int) -> int:
        if self._form == "AverageValue":
            return current if _within(value / (self._target * current)) else math.ceil(value / self._target)
        ratio = value / self._target
        ready = sum(pod.phase == "Running" and pod.ready == "True" for pod in pods)
        return current if _within(ratio) else math.ceil(ratio * ready)

    def _of_pods(self, current: int, pods: Sequence[Pod], samples: Mapping[str, object], now: float) -> int | None:
        usage = ready = unready = missing = 0
        for pod in pods:
            sample = samples.get(pod.name)
            if pod.phase == "Pending":
                unready += 1
            elif not isinstance(sample, Sample):
                missing += 1
            elif self._kind == "Resource" and _is_starting(pod, sample, now):
                unready += 1
            else:
                usage, ready = usage + sample.amount, ready + 1
        if not ready:
            return None

        ratio = self._ratio(usage, ready)
        if not missing and not (unready and ratio > 1):
            return current if _within(ratio) else math.ceil(ratio * ready)
        count = ready
        if ratio < 1:
            full = self._request * max(100, self._target) // 100 if self._form == "Utilization" else self._target
            usage, count = usage + missing * full, ready + missing
        elif ratio > 1:
            count = ready + missing + unready
        second = self._ratio(usage, count)
        if _within(second) or ratio < 1 < second or second < 1 < ratio:
            return current
        proposal = math.ceil(second * count)
        return current if (second < 1 and proposal > current) or (second > 1 and proposal < current) else proposal

    def _ratio(self, usage: int, pods: int) -> float:
        level = usage * 100 // (pods * self._request) if self._form == "Utilization" else usage // pods
        return level / self._target


def _within(ratio: float) -> bool:
    return 1.0 - _TOLERANCE <= ratio <= 1.0 + _TOLERANCE


def _is_starting(pod: Pod, sample: Sample, now: float) -> bool:
    if pod.ready is None or pod.started_at is None:
        return True
    if pod.started_at + _CPU_INITIALIZATION_PERIOD > now:
        return pod.ready == "False" or sample.time < pod.ready_changed_at + sample.window
    return pod.ready == "False" and pod.started_at + _INITIAL_READINESS_DELAY > pod.ready_changed_at


def _milli(quantity: str) -> int:
    return int(quantity[:-1]) if quantity.endswith("m") else round(float(quantity) * 1000)
