"""Short ways to put a situation to the pure core."""

from datetime import datetime

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.pod import Pod, Requests
from trimtab.api.status import StoredHistory
from trimtab.decide.core import decide
from trimtab.decide.observation import Failure, Observation, Sample
from trimtab.decide.storage import restore, store

NOW = 1_800_000_000.0
DOWN = Failure("the source is down")
UNLIMITED = {"stabilizationWindowSeconds": 0, "policies": [{"type": "Pods", "value": 2**31 - 1, "periodSeconds": 1}]}
AT_ONCE = {"scaleUp": UNLIMITED, "scaleDown": UNLIMITED}


def at(text):
    return datetime.fromisoformat(text).timestamp()


def spec(*metrics, low=1, high=100, up=None, down=None, **fields):
    behavior = {name: rules for name, rules in (("scaleUp", up), ("scaleDown", down)) if rules}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    base = {"scaleTargetRef": target, "minReplicas": low, "maxReplicas": high, "metrics": metrics, "behavior": behavior}
    return AutoscalerSpec.model_validate(base | fields)


def rules(*policies, window=0, **fields):
    """Each policy is (type, value, periodSeconds)."""
    listed = [{"type": kind, "value": value, "periodSeconds": period} for kind, value, period in policies]
    return {"stabilizationWindowSeconds": window, **({"policies": listed} if listed else {}), **fields}


def cpu(percent, container=None):
    block = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}}
    if container:
        return {"type": "ContainerResource", "containerResource": block | {"container": container}}
    return {"type": "Resource", "resource": block}


def per_pod(target):
    return {"type": "Pods", "pods": {"metric": {"name": "rps"}, "target": _target("AverageValue", target)}}


def queue(target=1, form="AverageValue", name="queue", **fields):
    return {"type": "External", "external": {"metric": {"name": name}, "target": _target(form, target), **fields}}


def ingress(target, form):
    described = {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "web"}
    block = {"describedObject": described, "metric": {"name": "rps"}, "target": _target(form, target)}
    return {"type": "Object", "object": block}


def _target(form, amount):
    return {"type": form, "value" if form == "Value" else "averageValue": amount}


def pods(*descriptions, request=1000, now=NOW):
    """Pods and their samples. A description is a usage in milli-units, None, or a dictionary with `usage` and more."""
    made, samples = [], {}
    for index, description in enumerate(descriptions):
        given = dict(description) if isinstance(description, dict) else {"usage": description}
        name, usage, started = f"pod-{index}", given.pop("usage", None), now - given.pop("age", 3600)
        requested = given.pop("request", request)
        requests = Requests({given.pop("container", "app"): {} if requested is None else {"cpu": requested}})
        if usage is not None:
            samples[name] = Sample(usage, now - given.pop("sample_age", 0), 60)
        made.append(Pod(name, **{"requests": requests, "started_at": started, "ready_changed_at": started, **given}))
    return made, samples


def total(value, now=NOW, window=0):
    return Sample(round(value * 1000), now, window)


def first_decision(autoscaler, replicas, *readings, pods=(), now=NOW, **seen):
    return decide(autoscaler, Observation(replicas, readings, pods, **seen), None, now)[0]


def read_back(history, now):
    """As a successor finds it in the status."""
    return restore(StoredHistory.model_validate(store(history).to_json()), now)


class Run:
    """An Autoscaler and its target over time. Pods are ready at once, and every write succeeds."""

    def __init__(self, autoscaler, replicas, start=NOW, period=5):
        self.spec, self.replicas, self.now, self.period = autoscaler, replicas, start, period
        self.history = self.decision = None
        self.start, self.changes = start, []

    def step(self, *values, **seen):
        """Decide on these whole-workload values, then let one period pass."""
        readings = [total(value, self.now) if isinstance(value, int | float) else value for value in values]
        seen.setdefault("pods", pods(*[None] * min(self.replicas, 1000), now=self.now)[0])
        observation = Observation(self.replicas, readings, **seen)
        self.decision, self.history = decide(self.spec, observation, self.history, self.now, self.period)
        if change := self.decision.change:
            self.history, self.replicas = self.history.with_change(change), self.decision.desired
            self.changes.append((self.now - self.start, self.replicas))
        self.now += self.period
        return self.replicas

    def hold(self, seconds, *values, **seen):
        end = self.now + seconds
        while self.now < end:
            self.step(*values, **seen)
        return self.replicas

    def restart(self, after=0):
        """A successor takes over from what the status holds."""
        self.now += after
        self.history = read_back(self.history, self.now)
