"""The count that the docs promise for each seeded step, and the departure from the HPA that it involves, if any.

This shares no code with Trimtab's decision and never sees its answer. In a step with no departure the real HPA must
give the same count, which is the check on this model. The generator steers clear of the departures that are not
named here, and test_departures.py shows them all.
"""

import math
from typing import NamedTuple

from trimtab.api.quantity import to_milli

_GONE = ("failed", "terminating")
_READY = ("ready", "missing", "just-ready", "warmed-up")
_STARTING = ("pending", "starting")
_FAILING = ("never-ready", "lost-readiness", "unknown", "no-condition")
_STARTING_FOR_CPU = ("starting", "just-ready", "never-ready", "no-condition")


class Expectation(NamedTuple):
    replicas: int
    departure: str | None


class Model:
    """Follows one situation from step to step. Windows and policy periods are 0 or never end."""

    def __init__(self, situation):
        self._situation = situation
        self._proposed = []
        self._is_acting = False
        self._net_change = 0
        self._last_change = 0

    def expect(self):
        """Where the situation's latest step comes to rest."""
        step = self._step = self._situation.steps[-1]
        self._departures, self._has_moved = [], False
        if "behavior" not in step.spec and step.replicas > step.spec["maxReplicas"]:
            self._depart("with no behavior, the HPA goes on asking for the count that it first saw")
        count = step.replicas
        while (following := self._decide(count)) != count:
            self._net_change += following - count
            self._last_change, self._has_moved = following - count, True
            count = following
        return Expectation(count, self._departures[0] if self._departures else None)

    def _depart(self, departure):
        self._departures.append(departure)

    def _rules(self, direction):
        default = {"stabilizationWindowSeconds": 300 * (direction == "scaleDown")}
        return self._step.spec.get("behavior", {}).get(direction, default)

    def _is_within_tolerance(self, ratio):
        down, up = (float(self._rules(way).get("tolerance", 0.1)) for way in ("scaleDown", "scaleUp"))
        return 1 - down <= ratio <= 1 + up

    def _is_tolerated(self, ratio):
        """A step's pods are newer than the changes of earlier steps, and older than its own."""
        if not self._is_within_tolerance(ratio):
            return False
        is_scaling_up = self._last_change > 0 and not self._has_moved and self._pods(*_STARTING)
        if ratio > 1 and is_scaling_up and "tolerance" not in self._rules("scaleUp"):
            self._depart("a scale-up that is under way goes all the way")
            return False
        return True

    def _pods(self, *states):
        return sum(pod.state in states for pod in self._step.pods)

    def _decide(self, count):
        floor, cap = self._step.spec["minReplicas"], self._step.spec["maxReplicas"]
        is_disabled = count == 0 and floor > 0
        if not self._proposed or not (self._is_acting or is_disabled):
            self._proposed.append(count)
        self._is_acting = not is_disabled
        if is_disabled:
            return 0
        if not floor <= count <= cap:
            return min(max(count, floor), cap)

        proposals = [self._propose(metric, count) for metric in self._situation.metrics]
        largest = max((each for each in proposals if each is not None), default=None)
        if None in proposals and (largest is None or largest < max(count, 1)):
            if count == largest == 0:
                self._depart("at 0, idle metrics do not hide one that fails")
            return count
        if 0 < max(largest, floor) < count:
            largest = self._keep_failing_pods(largest, count)
        self._proposed.append(largest)
        lowest, highest = (
            pick(self._proposed) if self._rules(way)["stabilizationWindowSeconds"] else largest
            for way, pick in (("scaleUp", min), ("scaleDown", max))
        )
        wanted = min(max(count, lowest), highest)
        if count == wanted == 0 < largest:
            self._depart("no window holds back the first pod")
            wanted = 1
        return min(max(self._limit(wanted, count), floor), cap)

    def _keep_failing_pods(self, asked, count):
        ready = self._pods(*_READY)
        failing = self._pods(*_FAILING) + (0 if ready else self._pods("starting"))
        kept = count if failing >= ready else min(count, max(asked, 1) + failing)
        if not failing or kept <= self._step.spec["minReplicas"]:
            return asked
        self._depart("failing pods keep their replicas")
        return kept

    def _limit(self, wanted, count):
        up = wanted > count
        rules = self._rules("scaleUp" if up else "scaleDown")
        if wanted == count or "policies" not in rules:
            return wanted
        if rules.get("selectPolicy") == "Disabled":
            return count
        start, sign = count - self._net_change, 1 if up else -1
        limits = [
            start + sign * policy["value"]
            if policy["type"] == "Pods"
            else (math.ceil if up else math.trunc)(start * (1 + sign * policy["value"] / 100))
            for policy in rules["policies"]
        ]
        limit = (max if up == (rules.get("selectPolicy", "Max") == "Max") else min)(limits)
        if count == 0 and limit <= 0:
            limit = 1
            self._depart("no policy holds back the first pod")
        return min(wanted, max(limit, count)) if up else max(wanted, min(limit, count))

    def _propose(self, metric, count):
        """The count that a metric asks for, or None if it fails."""
        if metric.is_per_pod:
            return self._per_pod(metric, count)
        if metric.name not in self._step.series:
            return None
        total, may_sleep = sum(self._step.series[metric.name]), self._step.spec["minReplicas"] == 0
        if may_sleep and total == 0:
            if metric.form == "Value" and count and not self._step.pods:
                self._depart("an idle Value metric needs no pods")
            return 0
        if count == 0:
            return math.ceil(total / metric.goal)
        if metric.divides_a_total:
            asked, spec, before = self._divide(total, metric.goal, count), self._step.spec, self._step.replicas
            has_moved_to_a_bound = count == min(max(before, spec["minReplicas"]), spec["maxReplicas"]) != before
            if has_moved_to_a_bound and asked != self._divide(total, metric.goal, before):
                self._depart("status.replicas lags behind a move to the bounds")
            return asked
        asked = self._value(total / metric.goal, count)
        if may_sleep and asked == 0:
            self._depart("a metric with work keeps one replica")
            return 1
        return asked

    def _divide(self, total, goal, count):
        return count if self._is_tolerated(total / (goal * count)) else math.ceil(total / goal)

    def _value(self, ratio, count):
        if self._is_within_tolerance(ratio):
            return count
        if self._pods(*_GONE) == len(self._step.pods):
            if self._step.pods:
                self._depart("finished pods are left out, and there are no others")
            return None
        ready = self._pods(*_READY)
        pods = ready + (self._pods("lost-readiness") if ratio > 1 else self._pods(*_STARTING))
        if math.ceil(ratio * pods) != math.ceil(ratio * ready):
            self._depart("a Value target counts pods that are not ready")
        return self._multiply(ratio, pods, count, hpa_checks_direction=False)

    def _multiply(self, ratio, pods, count, *, hpa_checks_direction):
        asked = math.ceil(ratio * pods)
        if not (asked < count if ratio > 1 else asked > count):
            return asked
        if not hpa_checks_direction:
            self._depart("ratio times pods moves against the metric")
        return count

    def _per_pod(self, metric, count):
        live = [pod for pod in self._step.pods if pod.state not in _GONE]
        left_out = ("pending", *_STARTING_FOR_CPU) if metric.name == "cpu" else ("pending",)
        usages = [(pod.state, _usage(metric, pod)) for pod in live if pod.state not in left_out]
        sampled = [usage for _, usage in usages if usage is not None]
        request = self._situation.request(metric) if metric.form == "Utilization" else 1
        if not sampled or request is None:
            return None

        def ratio_of(total, pods):
            return (total * 100 // (request * pods) if metric.form == "Utilization" else total // pods) / metric.goal

        first, total, pods = ratio_of(sum(sampled), len(sampled)), sum(sampled), len(sampled)
        if first > 1:
            pods = len(live)
        elif first < 1:
            busy = request * max(100, metric.goal) // 100 if metric.form == "Utilization" else metric.goal
            total, pods = total + busy * (len(usages) - len(sampled)), len(usages)
        second = ratio_of(total, pods)
        if self._is_tolerated(second) or (second > 1) != (first > 1):
            return count
        asked = self._multiply(second, pods, count, hpa_checks_direction=pods > len(sampled))

        serving = [usage for state, usage in usages if usage is not None and state in _READY]
        if asked < count and 0 < len(serving) < len(sampled) and sum(sampled):
            ready_ratio = first * (sum(serving) / len(serving)) / (sum(sampled) / len(sampled))
            if ready_ratio > 1 and not self._is_within_tolerance(ready_ratio):
                self._depart("the ready pods alone are above the target")
                return count
        return asked


def _usage(metric, pod):
    if metric.type == "Pods":
        return pod.custom.get(metric.name)
    containers = [pod.usage[metric.container]] if metric.container else pod.usage.values()
    if not all(metric.name in usage for usage in containers):
        return None
    return sum(to_milli(str(usage[metric.name])) for usage in containers)
