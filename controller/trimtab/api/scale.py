"""The `autoscaling/v1` Scale of a workload, and its validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from trimtab.api import INT32_MAX
from trimtab.api.names import is_dns_label, is_dns_subdomain
from trimtab.api.selector import Selector, SelectorError


@dataclass(frozen=True, slots=True)
class Violation:
    path: str
    problem: str

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"


class InvalidScaleError(ValueError):
    def __init__(self, violations: list[Violation]) -> None:
        super().__init__("invalid Scale: " + "; ".join(map(str, violations)))
        self.violations = violations


@dataclass(frozen=True, slots=True)
class Scale:
    name: str
    namespace: str
    uid: str
    resource_version: str
    replicas: int
    # A violation here stops only the metrics that look at pods.
    selector: Selector | Violation


def parse_scale(body: object) -> Scale:
    """Validate a Scale as it travels, and raise with every violation at once."""
    violations: list[Violation] = []
    root = _section(body, "(body)", violations)
    metadata, spec, status = (_section(root.get(name), name, violations) for name in ("metadata", "spec", "status"))

    name, namespace = metadata.get("name"), metadata.get("namespace")
    for path, value, is_valid, kind in (
        ("metadata.name", name, is_dns_subdomain, "subdomain of at most 253"),
        ("metadata.namespace", namespace, is_dns_label, "label of at most 63"),
    ):
        if not value:
            violations.append(Violation(path, "required"))
        elif not isinstance(value, str) or not is_valid(value):
            violations.append(Violation(path, f"must be a lower-case DNS {kind} characters"))

    # Without it a write would be unconditional.
    resource_version = metadata.get("resourceVersion")
    if not resource_version or not isinstance(resource_version, str):
        violations.append(Violation("metadata.resourceVersion", "required"))

    # The API server leaves a count of 0 out.
    for path, count in (("spec.replicas", spec.get("replicas", 0)), ("status.replicas", status.get("replicas", 0))):
        if type(count) is not int or not 0 <= count <= INT32_MAX:
            violations.append(Violation(path, f"must be an integer from 0 to {INT32_MAX}"))

    selector = _selector(status.get("targetSelector") or status.get("selector"))
    if violations:
        if isinstance(selector, Violation) and status.get("selector"):
            violations.append(selector)
        raise InvalidScaleError(violations)
    uid = str(metadata.get("uid", ""))
    return Scale(str(name), str(namespace), uid, str(resource_version), spec.get("replicas", 0), selector)


def _section(value: object, path: str, violations: list[Violation]) -> Mapping[str, Any]:
    if isinstance(value, Mapping):
        return value
    if value is not None:
        violations.append(Violation(path, "must be an object"))
    return {}


def _selector(text: object) -> Selector | Violation:
    # An extensions/v1beta1 Scale, as OpenShift serves, has a map here and may have the text in targetSelector.
    if isinstance(text, Mapping):
        text = ",".join(f"{key}={value}" for key, value in text.items())
    if not isinstance(text, str) or not text.strip():
        return Violation("status.selector", "required to find the pods; set labelSelectorPath in the target's CRD")
    try:
        return Selector.parse(text)
    except SelectorError as error:
        return Violation("status.selector", str(error))
