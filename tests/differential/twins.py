"""Two Deployments with the same pods and metrics: Kubernetes' HPA scales one, and Trimtab the other."""

import json
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import pytest

from tests.servers.controller import Controller
from tests.support.builders import as_hpa, autoscaler, create_pod, deployment, external_metric, no_windows, pod
from tests.support.builders import replicas as replicas_of
from tests.support.waiting import eventually
from trimtab.tools.sandbox.binaries import is_at_least
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER

SIDES = ("hpa", "trimtab")
PATIENCE = 200
_LABELS = {"app": "web"}


def start_hpa(cluster, period):
    if not is_at_least(1, 34):
        pytest.skip("Trimtab is held to the HPA of Kubernetes 1.34")
    flags = (f"--horizontal-pod-autoscaler-sync-period={period}s", "--kube-api-qps=1000", "--kube-api-burst=1000")
    return cluster.start_controller_manager([HPA_CONTROLLER], *flags)


def start_trimtab(cluster, period):
    # On a busy machine a slow reply must not turn into a failed metric, nor a late renewal into a lost Lease.
    flags = ("--metric-timeout=60", "--no-leader-election", "--status-refresh-rate=200")
    return Controller(cluster, f"--sync-period={period}", *flags)


class Answer(NamedTuple):
    replicas: int
    able: str | None
    active: str | None
    limited: str | None
    # The `current` block of each metric, or None for one that failed.
    readings: tuple


def answer_of(scaler):
    status = scaler.get("status", {})
    reasons = {condition["type"]: condition["reason"] for condition in status.get("conditions") or ()}
    readings = tuple(
        next((block["current"] for key, block in entry.items() if key != "type"), None)
        for entry in status.get("currentMetrics") or ()
    )
    conditions = (reasons.get(kind) for kind in ("AbleToScale", "ScalingActive", "ScalingLimited"))
    return Answer(status.get("currentReplicas", 0), *conditions, readings)


def is_at_rest(scaler):
    """Whether the latest cycle read the target and left it alone. With the same inputs, so will the next."""
    status, answer = scaler.get("status", {}), answer_of(scaler)
    if answer.able in (None, "FailedGetScale", "SucceededRescale", "FailedUpdateScale"):
        return False
    if scaler["kind"] == "HorizontalPodAutoscaler":
        return True
    # Trimtab announces a change in the status before it makes it.
    is_current = status["observedGeneration"] == scaler["metadata"]["generation"]
    return is_current and status.get("desiredReplicas") == answer.replicas


class Twins:
    """No workload controller runs, so the pods have no owner and count for both. Pairs are (HPA, Trimtab)."""

    def __init__(self, cluster, namespace, replicas):
        self.cluster, self.api, self.metrics = cluster, cluster.api, cluster.metrics
        self.namespace = cluster.create_namespace(namespace)
        self.targets = [self._create_target(side, replicas) for side in SIDES]
        self.scalers = []
        self.report_replicas(replicas)

    def _create_target(self, name, replicas):
        target = deployment(self.namespace, name, replicas, selector={"matchLabels": _LABELS})
        target["spec"]["template"]["metadata"]["labels"] = _LABELS
        return self.api.create(target)

    def manifests(self, *metrics, **spec):
        for_hpa, for_trimtab = (autoscaler(target, *metrics, **spec) for target in self.targets)
        return as_hpa(for_hpa), for_trimtab

    def autoscale(self, *metrics, **spec):
        """Give both sides this spec. Both keep their history when it replaces an earlier one."""
        manifests = self.manifests(*metrics, **spec)
        if self.scalers:
            self.scalers = [self.api.patch(each, {"spec": each["spec"]}) for each in manifests]
        else:
            self.scalers = [self.api.create(each) for each in manifests]

    def detach(self):
        """Point both at a target that does not exist, so that several inputs can change as one."""
        for scaler in self.scalers:
            self.api.patch(scaler, {"spec": {"scaleTargetRef": {"name": "nothing"}}})

    def stop_autoscaling(self):
        while self.scalers:
            self.api.delete(self.scalers.pop())

    def add_pod(self, name, **options):
        return create_pod(self.api, pod(self.namespace, name, **options))

    def scale_by_hand(self, replicas):
        for target in self.targets:
            self.api.patch(target, {"spec": {"replicas": replicas}}, "scale")

    def report_replicas(self, replicas):
        """Set status.replicas, as the Deployment controller would."""
        for target in self.targets:
            self.api.patch(target, {"status": {"replicas": replicas}}, "status")

    def counts(self):
        return tuple(replicas_of(self.api, target) for target in self.targets)

    def answers(self):
        return tuple(answer_of(self.api.get(scaler)) for scaler in self.scalers)

    def answers_at_rest(self):
        scalers = [self.api.get(scaler) for scaler in self.scalers]
        answers = tuple(map(answer_of, scalers))
        assert all(map(is_at_rest, scalers)), answers
        return answers

    def recording_counts(self):
        return self.recording(self.targets, lambda target: target["spec"]["replicas"])

    @contextmanager
    def recording(self, pair, aspect):
        """Yield a function that gives, for each of the pair, every new value of an aspect up to a last one."""

        def values(watch, previous, last):
            seen = [previous]
            for line in watch:
                if (value := aspect(json.loads(line)["object"])) != seen[-1]:
                    seen.append(value)
                if value == last:
                    break
            return seen[1:]

        with ExitStack() as stack:
            watches = []
            for each in pair:
                path = self.api.path(each["apiVersion"], each["kind"], self.namespace)
                query = {"fieldSelector": f"metadata.name={each['metadata']['name']}"}
                listing = self.api.get(path, **query)
                query |= {"watch": "true", "resourceVersion": listing["metadata"]["resourceVersion"]}
                watch = self.api.send("GET", path, query=query | {"timeoutSeconds": PATIENCE}, stream=True)
                watches.append((stack.enter_context(closing(watch)), aspect(listing["items"][0])))
            yield lambda last: tuple(values(watch, previous, last) for watch, previous in watches)


def wait_for_caches(cluster, name):
    """Return once both controllers have seen every earlier write to a pod or Deployment: watches keep their order."""
    marker = Twins(cluster, name, 1)
    marker.add_pod("web-0")
    cluster.metrics.set_external(name, "queue", 2)
    marker.autoscale(external_metric(value="1"), behavior=no_windows())
    eventually(marker.counts, (2, 2), timeout=PATIENCE, interval=0.25)
    marker.stop_autoscaling()
