"""Builders for what convert reads, and a way to run it."""

import base64
import json
from pathlib import Path

from click.testing import CliRunner

from trimtab.cli.main import main
from trimtab.manifests.files import parse_manifests

SAMPLES = Path(__file__).parent / "samples"
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


class Converted:
    """The command's result, for text or objects on standard input."""

    def __init__(self, *documents, args=()):
        text = "\n---\n".join(each if isinstance(each, str) else json.dumps(each) for each in documents)
        result = CliRunner().invoke(main, ["convert", *map(str, args)], input=text, catch_exceptions=False)
        self.status, self.stdout, self.stderr = result.exit_code, result.stdout, result.stderr
        self.objects = [each.body for each in parse_manifests(self.stdout, "stdout")]

    def all(self, kind):
        return [each for each in self.objects if each["kind"] == kind]

    def one(self, kind="Autoscaler"):
        assert self.status == 0, self.stderr
        (found,) = self.all(kind)
        return found

    @property
    def spec(self):
        return self.one()["spec"]

    @property
    def source(self):
        """The block of the one MetricSource."""
        (block,) = (each for each in self.one("MetricSource")["spec"].values() if isinstance(each, dict))
        return block

    @property
    def metric(self):
        """The block of the last metric, without its sourceRef."""
        (block,) = (each for each in self.spec["metrics"][-1].values() if isinstance(each, dict))
        return {key: value for key, value in block.items() if key != "sourceRef"}

    def moved(self, reference):
        """The text of a credential that went into the output's Secret."""
        secret = self.one("Secret")
        assert reference["name"] == secret["metadata"]["name"]
        return base64.b64decode(secret["data"][reference["key"]]).decode()

    @property
    def refusal(self):
        assert (self.status, self.objects) == (1, [])
        return self.stderr


def hpa(version="v2", metadata=(), **spec):
    return {
        "apiVersion": f"autoscaling/{version}",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web", **dict(metadata)},
        "spec": {"scaleTargetRef": TARGET, "maxReplicas": 10, **spec},
    }


def scaled_object(*triggers, metadata=(), behavior=None, **spec):
    if behavior:
        spec["advanced"] = {"horizontalPodAutoscalerConfig": {"behavior": behavior}}
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "web", **dict(metadata)},
        "spec": {"scaleTargetRef": {"name": "web"}, "triggers": list(triggers or [prometheus()]), **spec},
    }


def trigger(kind, fields=(), **metadata):
    return {"type": kind, "metadata": metadata, **dict(fields)}


def prometheus(fields=(), **metadata):
    return trigger(
        "prometheus", fields, **{"serverAddress": "https://localhost:9", "query": "up", "threshold": "10"} | metadata
    )


def cron(fields=(), **metadata):
    return trigger(
        "cron",
        fields,
        **{"timezone": "UTC", "start": "0 8 * * *", "end": "0 18 * * *", "desiredReplicas": "3"} | metadata,
    )


def cpu():
    return trigger("cpu", {"metricType": "Utilization"}, value="60")


def authentication(*parameters, kind="TriggerAuthentication", metadata=(), **spec):
    references = [{"parameter": each, "name": f"{each.lower()}-secret", "key": "k"} for each in parameters]
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": kind,
        "metadata": {"name": "login", **dict(metadata)},
        "spec": {"secretTargetRef": references, **spec},
    }


def uses_login(kind="TriggerAuthentication"):
    return {"authenticationRef": {"name": "login", "kind": kind}}


def secrets(*parameters, **renamed):
    """The fields of a MetricSource that name what `authentication` holds."""
    names = dict(zip(parameters, parameters, strict=True)) | renamed
    return {field: {"name": f"{parameter.lower()}-secret", "key": "k"} for field, parameter in names.items()}


def target(amount, activation=None):
    threshold = {"activationThreshold": activation} if activation else {}
    return {"target": {"type": "AverageValue", "averageValue": amount}, **threshold}


def holder(kind, name, **data):
    """A Secret or a ConfigMap."""
    content = {"stringData" if kind == "Secret" else "data": data}
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content}


def workload(*containers, **pod):
    containers = [{"name": f"c{index}", "image": "app", **each} for index, each in enumerate(containers or [{}])]
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers, **pod}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}


def from_secret(name, secret, key, **more):
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key, **more}}}


def dry_run(api, result):
    """Only ever a dry run, so that no controller connects to the made-up addresses."""
    assert result.status == 0, result.stderr
    for body in result.objects:
        body = body | {"metadata": body["metadata"] | {"namespace": "default"}}
        stored = api.create(body, dryRun="All", fieldValidation="Strict")
        assert stored.get("spec", {}).keys() >= body.get("spec", {}).keys()
