"""The kubectl command that gives an Autoscaler, an HPA or a ScaledObject the tuned settings."""

import json
import shlex
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from trimtab.api import GROUP
from trimtab.api.keda import KEDA_GROUP, SPEC_ANNOTATION
from trimtab.manifests.documents import yaml_documents
from trimtab.manifests.hpa import is_hpa, v2_spec
from trimtab.manifests.manifest import FieldPath, Manifest
from trimtab.tools.kubectl import Kubectl
from trimtab.tools.simulate.tune.space import Candidate, Fields, SearchSpace, as_written, block_name
from trimtab.tools.simulate.tune.subject import TunedObject

RESOURCES = {
    "Autoscaler": f"autoscalers.{GROUP}",
    "ScaledObject": f"scaledobjects.{KEDA_GROUP}",
    "HorizontalPodAutoscaler": "horizontalpodautoscalers.v2.autoscaling",
}
_KEDAS_BEHAVIOR = ("spec", "advanced", "horizontalPodAutoscalerConfig", "behavior")
_ANNOTATION = ("metadata", "annotations", SPEC_ANNOTATION)
# A field and its new value, or None to remove it.
Edit = tuple[FieldPath, Any]


def patch_command(subject: TunedObject, space: SearchSpace, settings: Candidate, kubectl: Kubectl) -> str:
    manifest = subject.manifest
    make = _for_scaled_object if manifest.kind == "ScaledObject" else _for_autoscaler
    patch = json.dumps(list(make(subject, space, settings)), separators=(",", ":"))
    where = {"--context": kubectl.context, "--kubeconfig": kubectl.kubeconfig, "-n": manifest.namespace}
    flags = [word for flag, value in where.items() if value for word in (flag, value)]
    return shlex.join(["kubectl", "patch", RESOURCES[manifest.kind], manifest.name, *flags, "--type=json", "-p", patch])


def spec_annotation(manifest: Manifest) -> Fields:
    first = next(iter(yaml_documents(manifest.get(*_ANNOTATION) or "{}", "annotation")), None)
    return deepcopy(dict(first[0])) if isinstance(first, tuple) and isinstance(first[0], dict) else {}


def _for_autoscaler(subject: TunedObject, space: SearchSpace, settings: Candidate) -> Iterator[Fields]:
    """Or for an HPA, whose fields are the same."""
    manifest, spec, index = subject.manifest, subject.replayed.given.spec, subject.replayed.metric_index
    metrics = space.applied(settings, spec, index)["metrics"]
    target: Edit = (("metrics",), metrics)
    if spec.metrics:
        yield _guard(("spec", "metrics", index, "type"), metrics[index]["type"])
        target = (("metrics", index, block_name(metrics[index]), "target"), settings.target_fields)
    edits = [target, *_windows(subject, settings, ("behavior",)), *_forecast(subject, space, settings)]
    body = {"spec": v2_spec(manifest)} if is_hpa(manifest) else manifest.body
    yield from _operations(body, [(("spec", *path), value) for path, value in edits])


def _for_scaled_object(subject: TunedObject, space: SearchSpace, settings: Candidate) -> Iterator[Fields]:
    manifest, index, edits = subject.manifest, subject.replayed.metric_index, list[Edit]()
    annotated, annotation = list(_forecast(subject, space, settings)), spec_annotation(manifest)
    if path := subject.target_path:
        if path[1] == "triggers":
            yield _guard((*path[:3], "type"), manifest.get(*path[:3], "type"))
        edits = [(path, str(settings.target)), *_windows(subject, settings, _KEDAS_BEHAVIOR)]
    else:
        metrics = annotation["metrics"] = annotation.get("metrics") or []
        metrics += [{} for _ in range(index + 1 - len(metrics))]
        metric = as_written((subject.replayed.given.spec.metrics or ())[index])
        annotated += [(("metrics", index, block_name(metric), "target"), settings.target_fields)]
        annotated += _windows(subject, settings, ("behavior",))
    if annotated:
        for field, value in annotated:
            _edit(annotation, field, value)
        edits.append((_ANNOTATION, json.dumps(annotation)))
    yield from _operations(manifest.body, edits)


def _windows(subject: TunedObject, settings: Candidate, behavior: FieldPath) -> Iterator[Edit]:
    yield (*behavior, "scaleDown", "stabilizationWindowSeconds"), settings.family.down_window
    if settings.family.up_window != subject.replayed.spec.up.window:
        yield (*behavior, "scaleUp", "stabilizationWindowSeconds"), settings.family.up_window


def _forecast(subject: TunedObject, space: SearchSpace, settings: Candidate) -> Iterator[Edit]:
    old, new = subject.replayed.spec.forecast, space.forecast if settings.family.forecast else None
    if new != (old and old.to_json()):
        yield ("forecast",), new


def _guard(path: FieldPath, value: object) -> Fields:
    """The patch then fails if the list has changed meanwhile, and does not land on another metric."""
    return {"op": "test", "path": _pointer(path), "value": value}


def _operations(body: Fields, edits: list[Edit]) -> Iterator[Fields]:
    body = deepcopy(body)
    for path, value in edits:
        written_at, written = _edit(body, path, value)
        operation = {"op": "remove"} if value is None else {"op": "add"}
        yield operation | {"path": _pointer(written_at)} | ({} if value is None else {"value": deepcopy(written)})


def _edit(body: Any, path: FieldPath, value: Any) -> Edit:
    """Make the edit, and return it as one of the first field on the path that was missing."""
    depth = 0
    while depth < len(path) - 1 and (isinstance(body, list) or body.get(path[depth]) is not None):
        body, depth = body[path[depth]], depth + 1
    for key in reversed(path[depth + 1 :]):
        value = {key: value}
    if value is None:
        body.pop(path[depth], None)
    else:
        body[path[depth]] = value
    return path[: depth + 1], value


def _pointer(path: FieldPath) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)
