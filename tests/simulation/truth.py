"""What was asked of each scaler, and when. It comes from the stored objects, by none of the controller's code.

It knows only the kinds of spec that fleet.py writes.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from tests.simulation.api_server import key_of
from tests.simulation.objects import DATADOG_PERIOD
from tests.simulation.workloads import is_finished
from tests.simulation.world import HOME
from trimtab.api.keda import MADE_FOR_KEDA

SCALERS = ("Autoscaler", "JobScaler", "ScaledObject", "ScaledJob")
PAUSED_REPLICAS = "autoscaling.keda.sh/paused-replicas"
# Of each pod, in millicores.
CPU_REQUEST = 100
# The controller learns the cluster's time from a header with whole seconds, and lets small differences pass.
CLOCK_ERROR = 3
_ALL_AT_ONCE = {"type": "Percent", "value": 100, "periodSeconds": 15}
_DEFAULT_BEHAVIOR = {
    "scaleUp": (0, [{"type": "Pods", "value": 4, "periodSeconds": 15}, _ALL_AT_ONCE]),
    "scaleDown": (300, [_ALL_AT_ONCE]),
}


class Timeline:
    def __init__(self, first=None):
        self._times, self._values = [-math.inf], [first]

    @property
    def latest(self):
        return self._values[-1]

    @property
    def changed_at(self):
        return self._times[-1]

    def add(self, time, value):
        if value != self.latest:
            self._times.append(time)
            self._values.append(value)

    def since(self, time):
        """Each value that it has had since then."""
        return self._values[bisect_right(self._times, time) - 1 :]

    def spans(self, since, now):
        """The same, each as (from, until, value)."""
        first = bisect_right(self._times, since) - 1
        return zip(
            [since, *self._times[first + 1 :]], [*self._times[first + 1 :], now], self._values[first:], strict=True
        )


class Metric(NamedTuple):
    # Of a value, or "cpu".
    name: str
    # For each replica.
    target: float
    # For how long an answer is kept.
    lag: int = 0


class Direction(NamedTuple):
    window: int
    # Each is (type, value, seconds). The one that allows most applies.
    policies: tuple


class Terms(NamedTuple):
    kind: str
    uid: str
    generation: int
    active: bool
    floor: int
    cap: int
    # The spec's own minimum. Above 0, a count of 0 that someone else set switches the scaler off.
    minimum: int
    # The longest time until a change of load is seen.
    period: int
    metrics: tuple[Metric, ...]
    up: Direction
    down: Direction
    # Freeze or FreezeScaleDown, unless an override's pin beats it.
    freeze: str | None
    pin: int | None
    is_overridden: bool
    # How much longer than a period the step to 0, or the next Job, may take.
    delay: int

    @property
    def is_served(self):
        return self.kind.startswith("Scaled")

    @property
    def starts_jobs(self):
        return "Job" in self.kind


class Truth:
    """Each timeline is by namespace and name, on the loop's clock."""

    def __init__(self, world):
        self._world, self._objects, self._timer = world, world.server.objects, None
        # None while the scaler does not exist.
        self.terms = defaultdict(Timeline)
        # As they look to a controller whose clock is fast.
        self.terms_ahead = defaultdict(Timeline)
        # The replicas, or the unfinished Jobs.
        self.counts = defaultdict(lambda: Timeline(0))
        self.pods_changed_at = defaultdict(float)
        self._loads = defaultdict(Timeline)
        listeners = world.server.listeners
        for kind in (*SCALERS, "ScalingOverride", "AutoscalerPolicy"):
            listeners[kind].append(self._on_object)
        listeners["Deployment"].append(self._on_workload)
        listeners["Job"].append(self._on_job)
        listeners["Pod"].append(self._on_pod)
        world.metrics.listeners.append(self._on_metric)

    def load(self, key, metric):
        """Its value is None while the metric fails."""
        return self._loads[key[0], metric.name, key[1] if metric.name == "cpu" else ""]

    def scaler(self, key):
        """The object that its user wrote."""
        found = (self._objects[kind].get(key) for kind in SCALERS)
        return next((each for each in found if each and MADE_FOR_KEDA not in each["metadata"].get("labels", ())), None)

    def freeze_on(self, key, clock):
        actions = {each["spec"]["action"] for each in self._overrides_on(key, clock)}
        return None if "Pin" in actions else min(actions, default=None)

    def terms_at(self, key, clock):
        """Of the present objects, at that time of the cluster's."""
        if (body := self.scaler(key)) is None:
            return None
        spec = _in_our_words(body)
        policies = [each["spec"] for each in self._objects["AutoscalerPolicy"].values() if self._covers(each, key)]
        most = min((each.get("maxReplicas", math.inf) for each in policies), default=math.inf)
        schedules = [each for each in spec.get("schedules", ()) if _is_open(each, clock)]
        floor = max([spec["minReplicas"], *(each.get("minReplicas", 0) for each in schedules)])
        cap = min([spec["maxReplicas"], *(each.get("maxReplicas", math.inf) for each in schedules)])
        overrides = self._overrides_on(key, clock)
        pins = [each for each in overrides if each["spec"]["action"] == "Pin"]
        pin = pins[0]["spec"]["replicas"] if pins else spec.get("pinnedReplicas")
        metrics = tuple(map(_metric, spec.get("metrics", ())))
        period = max([spec.get("syncPeriodSeconds", 5), *(each.get("minSyncPeriodSeconds", 0) for each in policies)])
        return Terms(
            kind=body["kind"],
            uid=body["metadata"]["uid"],
            generation=body["metadata"]["generation"],
            active=spec.get("mode", "Active") == "Active",
            floor=min(floor, spec["maxReplicas"], most),
            cap=min(max(cap, min(floor, spec["maxReplicas"])), most),
            minimum=spec["minReplicas"],
            period=period + max((each.lag for each in metrics), default=0),
            metrics=metrics,
            up=_direction(spec, "scaleUp"),
            down=_direction(spec, "scaleDown"),
            freeze=self.freeze_on(key, clock),
            pin=None if pin is None else min(pin, most),
            is_overridden=bool(overrides),
            delay=spec.get("delay", spec.get("metricDelaySeconds", 0)),
        )

    def refresh(self):
        """Call it when the cluster's clock has jumped."""
        world, clock = self._world, self._world.clock()
        for key in self.terms:
            self.terms[key].add(world.loop.now, self.terms_at(key, clock))
            self.terms_ahead[key].add(world.loop.now, self.terms_at(key, clock + CLOCK_ERROR))
        # A recurring schedule opens and closes on the minute.
        edges = [(clock // 60 + 1) * 60]
        for kind in ("Autoscaler", "JobScaler", "ScalingOverride"):
            for spec in (body["spec"] for body in self._objects[kind].values()):
                for span in (spec, *spec.get("schedules", ())):
                    edges += [seconds_of(span[edge]) for edge in ("from", "until") if edge in span]
        edges += [edge - CLOCK_ERROR for edge in edges]
        if self._timer:
            self._timer.cancel()
        self._timer = world.loop.later(min(edge for edge in edges if edge > clock) - clock + 0.001, self.refresh)

    def _overrides_on(self, key, clock):
        return [
            body
            for (namespace, _), body in self._objects["ScalingOverride"].items()
            if clock < seconds_of(body["spec"]["until"])
            and (namespace == HOME or (namespace, body["spec"].get("name", key[1])) == key)
        ]

    def _covers(self, policy, key):
        labels = self._objects["Namespace"]["", key[0]]["metadata"]["labels"]
        return policy["spec"]["namespaceSelector"]["matchLabels"].items() <= labels.items()

    def _on_object(self, old, new):
        if not (old and new and _as_written(old) == _as_written(new)):
            if (new or old)["kind"] in SCALERS:
                self.terms.setdefault(key_of(new or old), Timeline())
            self.refresh()

    def _on_workload(self, old, new):
        self.counts[key_of(new or old)].add(self._world.loop.now, new["spec"]["replicas"] if new else 0)

    def _on_job(self, old, new):
        namespace, name = key_of(new or old)
        count = self.counts[namespace, name.rpartition("-")[0]]
        change = bool(new and not is_finished(new)) - bool(old and not is_finished(old))
        count.add(self._world.loop.now, count.latest + change)

    def _on_pod(self, old, new):
        metadata = (new or old)["metadata"]
        self.pods_changed_at[metadata["namespace"], metadata["labels"]["app"]] = self._world.loop.now

    def _on_metric(self, namespace, _):
        metrics, now = self._world.metrics, self._world.loop.now
        for (home, name), value in metrics.values.items():
            self._loads[home, name, ""].add(now, None if metrics.failing.get((home, name)) else value)
        for (home, workload), value in metrics.cpu.items():
            self._loads[home, "cpu", workload].add(now, None if metrics.failing.get((home, "cpu")) else value)


def seconds_of(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def _as_written(body):
    return body["spec"], body["metadata"]["uid"], body["metadata"].get("annotations")


def _in_our_words(body):
    spec = body["spec"]
    if "triggers" not in spec:
        return spec
    paused_at = body["metadata"].get("annotations", {}).get(PAUSED_REPLICAS)
    return {
        "minReplicas": spec.get("minReplicaCount", 0),
        "maxReplicas": spec["maxReplicaCount"],
        # KEDA's HPA has a period of its own.
        "syncPeriodSeconds": max(spec["pollingInterval"], 15),
        "metrics": spec["triggers"],
        "behavior": spec.get("advanced", {}).get("horizontalPodAutoscalerConfig", {}).get("behavior", {}),
        "pinnedReplicas": paused_at and int(paused_at),
        "delay": spec.get("cooldownPeriod", 30),
    }


def _metric(metric):
    if metric["type"] == "Resource":
        return Metric("cpu", CPU_REQUEST * metric["resource"]["target"]["averageUtilization"] / 100)
    if metric["type"] == "External":
        return Metric(metric["external"]["metric"]["name"], float(metric["external"]["target"]["averageValue"]))
    if block := metric.get("datadog"):
        name = block["query"].removesuffix("{*}").partition(".")[2]
        return Metric(name, float(block["target"]["averageValue"]), DATADOG_PERIOD)
    return Metric(metric["metadata"]["url"].rpartition("/")[2], float(metric["metadata"]["targetValue"]))


def _direction(spec, name):
    given, (window, policies) = spec.get("behavior", {}).get(name, {}), _DEFAULT_BEHAVIOR[name]
    policies = tuple((each["type"], each["value"], each["periodSeconds"]) for each in given.get("policies", policies))
    return Direction(given.get("stabilizationWindowSeconds", window), policies)


def _is_open(schedule, clock):
    if "from" in schedule:
        return seconds_of(schedule["from"]) <= clock < seconds_of(schedule["until"])
    # As in 3-59/10 * * * *
    opens, closes = int(schedule["start"][0]), int(schedule["end"][0])
    return (clock // 60 - opens) % 10 < (closes - opens) % 10
