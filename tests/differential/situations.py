"""Seeded situations: a spec, and one to four steps of pods, readings and edits.

No answer depends on the clock or on how many cycles ran. Windows are 0 or outlast the test, and so do policy periods.
"""

import copy
import random
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.builders import container

FORMS = (
    ("Resource", "Utilization"),
    ("Resource", "AverageValue"),
    ("ContainerResource", "Utilization"),
    ("ContainerResource", "AverageValue"),
    ("Pods", "AverageValue"),
    ("Object", "Value"),
    ("Object", "AverageValue"),
    ("External", "Value"),
    ("External", "AverageValue"),
)
RUNTIME_CLASS = "with-overhead"
# In millicores and Mi.
OVERHEAD = {"cpu": 120, "memory": 90}
# In milli-units, as every amount here is.
UNIT = {"cpu": 1, "memory": 1000 * 2**20}
POD_STATES = {
    "ready": {},
    "missing": {},
    "pending": {"phase": "Pending", "ready": None, "age": None},
    "starting": {"ready": False, "age": 10},
    # Ready for over two sample windows, so that no rule changes its answer while a step lasts.
    "just-ready": {"age": 50, "ready_age": 40},
    "warmed-up": {"age": 50, "ready_age": 40},
    "never-ready": {"ready": False, "age": 3600, "ready_age": 3580},
    "lost-readiness": {"ready": False, "age": 3600, "ready_age": 3560},
    "unknown": {"ready": "Unknown"},
    "no-condition": {"ready": None},
    "failed": {"phase": "Failed", "ready": False},
    "terminating": {"terminating": True},
}
SHAPES = ("plain", "two-containers", "sidecar", "init", "pod-level", "pod-level-memory", "overhead", "no-request")
_RATIOS = {
    "up": (1.101, 1.15, 1.25, 1.5, 1.8, 2, 2.5, 4),
    "down": (0, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.899),
    "steady": (0.9, 0.95, 1, 1.04, 1.1),
}
_DESCRIBED = (
    {"apiVersion": "v1", "kind": "Service", "name": "front"},
    {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "main"},
    {"apiVersion": "v1", "kind": "Namespace", "name": "any"},
)


@dataclass(frozen=True)
class Metric:
    type: str
    form: str
    name: str
    # A percentage for Utilization.
    goal: int
    container: str | None = None
    described: dict | None = None
    has_selector: bool = False

    @property
    def is_per_pod(self):
        return self.type not in ("Object", "External")

    @property
    def divides_a_total(self):
        return not self.is_per_pod and self.form == "AverageValue"

    def manifest(self):
        field = {"Utilization": "averageUtilization", "AverageValue": "averageValue", "Value": "value"}[self.form]
        block = {"target": {"type": self.form, field: self.goal if self.form == "Utilization" else f"{self.goal}m"}}
        if self.name in UNIT:
            block |= {"name": self.name} | ({"container": self.container} if self.container else {})
        else:
            selector = {"selector": {"matchLabels": {"lane": "ours"}}} if self.has_selector else {}
            block |= {"metric": {"name": self.name, **selector}}
            block |= {"describedObject": self.described} if self.described else {}
        return {"type": self.type, self.type[0].lower() + self.type[1:]: block}


class Pod(NamedTuple):
    state: str
    # By container and resource, and by the name of a Pods metric.
    usage: dict
    custom: dict


class Step(NamedTuple):
    spec: dict
    # The count that the step starts from, and whether a person has just set it.
    replicas: int
    by_hand: bool
    pods: list
    # The series of each Object and External metric. One that fails has none.
    series: dict


class Situation:
    def __init__(self, seed):
        self.seed = seed
        rng = self._rng = random.Random(seed)
        self.length = rng.choice((1, 1, 1, 1, 2, 3, 3, 4))
        self.shape = rng.choices(SHAPES, (5, 2, 3, 2, 3, 2, 1, 1))[0]
        self._requests = {"app": rng.choice((100, 250, 330))}
        if self.shape != "plain":
            self._requests["helper"] = rng.choice((20, 50, 150))

        may_sleep = rng.random() < 0.14
        forms = FORMS[5:] if may_sleep else (*FORMS, FORMS[0], FORMS[0])
        self.metrics = [self._metric(index, *rng.choice(forms)) for index in range(rng.choice((1, 1, 1, 2, 2, 3)))]
        self._needs_pods = not all(metric.divides_a_total for metric in self.metrics)
        self._size = 8 if self._needs_pods else 60
        self.first_replicas = 0 if rng.random() < (0.3 if may_sleep else 0.02) else rng.randint(1, self._size)
        self._spec = self._first_spec(may_sleep)
        self.steps = []

    def pod_options(self):
        """The containers and the rest of the spec that all its pods have."""

        def sized(name, amount, **fields):
            return container(name, f"{amount}m", f"{amount}Mi", **fields)

        app, *helpers = (sized(name, amount) for name, amount in self._requests.items())
        sidecars = [helper | {"restartPolicy": "Always"} for helper in helpers]
        setup = sized("setup", 400)
        spec = {
            "sidecar": {"initContainers": sidecars},
            "init": {"initContainers": [setup, *sidecars]},
            "pod-level": {"resources": {"requests": {"cpu": "500m", "memory": "500Mi"}}},
            "pod-level-memory": {"resources": {"requests": {"memory": "600Mi"}}, "initContainers": [*sidecars, setup]},
            "overhead": {"runtimeClassName": RUNTIME_CLASS},
        }.get(self.shape, {})
        if self.shape == "no-request":
            helpers = [container("helper", cpu=None)]
        return {"containers": [app] if "initContainers" in spec else [app, *helpers], "spec": spec}

    def request(self, metric):
        """What a pod requests of a metric's resource, or None if a request is missing."""
        if self.shape == "no-request" and metric.container != "app":
            return None
        if metric.container:
            amount = self._requests[metric.container]
        elif self.shape == "pod-level":
            amount = 500
        elif self.shape == "pod-level-memory":
            amount = 600 if metric.name == "memory" else 400 + self._requests["helper"]
        else:
            amount = sum(self._requests.values())
        return amount * UNIT[metric.name]

    def next_step(self, replicas):
        """The step that follows once both sides have come to rest at `replicas`."""
        rng = self._rng
        by_hand = bool(self.steps) and rng.random() < (0.5 if replicas == 0 else 0.12)
        if by_hand:
            replicas = rng.randint(0, self._size + 2)
        elif self.steps and rng.random() < 0.25:
            self._edit_spec(replicas)

        mood = rng.choice(("up", "up", "down", "down", "steady"))
        ratios = {metric.name: self._ratio(mood) for metric in self.metrics}
        failure_rate = 0.07 if len(self.metrics) == 1 else 0.13
        ratios = {name: ratio for name, ratio in ratios.items() if rng.random() >= failure_rate}
        spread = rng.choice((0, 0.4))
        pods = [self._pod(state, ratios, spread) for state in self._states(replicas)]
        series = {
            metric.name: self._series(metric, ratios[metric.name], replicas)
            for metric in self.metrics
            if not metric.is_per_pod and metric.name in ratios
        }
        self.steps.append(Step(copy.deepcopy(self._spec), replicas, by_hand, pods, series))
        return self.steps[-1]

    def _metric(self, index, kind, form):
        rng = self._rng
        if kind in ("Resource", "ContainerResource"):
            name = rng.choice(("cpu", "cpu", "cpu", "memory"))
            goal = rng.choice((10, 50, 60, 80, 150)) if form == "Utilization" else rng.choice((70, 200)) * UNIT[name]
            return Metric(kind, form, name, goal, None if kind == "Resource" else rng.choice(list(self._requests)))
        goal = rng.choice((700, 1000, 30_000, 2_000_000))
        described = rng.choice(_DESCRIBED) if kind == "Object" else None
        return Metric(kind, form, f"load-{index}", goal, described=described, has_selector=rng.random() < 0.3)

    def _first_spec(self, may_sleep):
        rng, replicas = self._rng, self.first_replicas
        floor = 0 if may_sleep else rng.choice((1, 1, 1, 2, max(replicas - 1, 1), replicas + 1))
        cap = max(floor, 1, rng.choice((replicas - 1, replicas + 1, replicas + 3, *[2 * self._size] * 5)))
        spec = {"minReplicas": floor, "maxReplicas": cap, "metrics": [metric.manifest() for metric in self.metrics]}
        if self.length == 1 and floor <= replicas and replicas and rng.random() < 0.15:
            # The default policies last 15 s, so the cap keeps them out of it.
            return spec | {"maxReplicas": min(cap, max(2 * replicas, 4))} | rng.choice(({}, {"behavior": {}}))
        return spec | {"behavior": {"scaleUp": self._rules(0.12), "scaleDown": self._rules(0.25)}}

    def _rules(self, share_with_window):
        rng = self._rng
        policies = [
            {"type": kind, "value": rng.choice(values), "periodSeconds": rng.choice((1500, 1800))}
            for kind, values in (("Pods", (1, 2, 4, 10)), ("Percent", (10, 25, 50, 80, 100)), ("Pods", (3, 100)))
            if rng.random() < 0.45
        ]
        rules = {
            "stabilizationWindowSeconds": 3600 if rng.random() < share_with_window else 0,
            "policies": policies or [{"type": "Pods", "value": 100, "periodSeconds": 1800}],
        }
        if rng.random() < 0.45:
            rules["selectPolicy"] = rng.choices(("Max", "Min", "Disabled"), (2, 5, 1))[0]
        if rng.random() < 0.3:
            rules["tolerance"] = rng.choice(("0", "0.02", "0.05", "0.25", "0.5"))
        return rules

    def _edit_spec(self, replicas):
        rng, spec = self._rng, self._spec
        match rng.choice(("floor", "cap", "windows")):
            case "floor" if spec["minReplicas"] > 0:
                spec["minReplicas"] = min(spec["maxReplicas"], max(1, replicas + rng.randint(-3, 2)))
            case "cap":
                spec["maxReplicas"] = max(spec["minReplicas"], 1, replicas + rng.randint(-2, 4))
            case _:
                for rules in spec["behavior"].values():
                    rules["stabilizationWindowSeconds"] = 0

    def _ratio(self, mood):
        rng = self._rng
        if self._spec["minReplicas"] == 0 and rng.random() < 0.3:
            return 0
        ratio = rng.choice(_RATIOS[mood if rng.random() < 0.8 else rng.choice(list(_RATIOS))])
        return ratio * rng.choice((1, 1, rng.uniform(0.95, 1.05)))

    def _states(self, replicas):
        rng = self._rng
        if not self._needs_pods or replicas == 0:
            return []
        count = max(1, replicas + rng.choice((*[0] * 10, -1, 1)))
        unusual = [state for state in POD_STATES if state != "ready"] + ["missing", "missing", "pending", "starting"]
        # Both are departures with tests of their own: a terminating pod under a Value target, and a long window.
        if any(metric.form == "Value" for metric in self.metrics):
            unusual.remove("terminating")
        if any(metric.name == "memory" for metric in self.metrics):
            unusual.remove("just-ready")
        share = rng.choice((0, 0.25, 0.5))
        return [rng.choice(unusual) if rng.random() < share else "ready" for _ in range(count)]

    def _pod(self, state, ratios, spread):
        usage, custom = {name: {} for name in self._requests}, {}
        for metric in self.metrics:
            if state == "missing" or not metric.is_per_pod or metric.name not in ratios:
                continue
            level = metric.goal * ratios[metric.name] * self._rng.uniform(1 - spread, 1 + spread)
            if metric.type == "Pods":
                custom[metric.name] = round(level)
                continue
            for name, request in self._requests.items():
                if metric.form == "Utilization":
                    amount = level / 100 * request * UNIT[metric.name]
                else:
                    amount = level if metric.container else level / len(self._requests)
                usage[name][metric.name] = f"{round(amount * 1e6)}n" if metric.name == "cpu" else round(amount / 1000)
        return Pod(state, usage, custom)

    def _series(self, metric, ratio, replicas):
        total = round(metric.goal * ratio * (max(replicas, 1) if metric.divides_a_total else 1))
        if metric.type == "Object" or self._rng.random() < 0.5:
            return [total]
        part = self._rng.randint(0, total)
        return [part, total - part]
