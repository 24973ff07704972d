"""The annotation that gives a KEDA object a setting for which KEDA has no field."""

import re
from itertools import zip_longest
from typing import Any

from trimtab.api.keda import SPEC_ANNOTATION
from trimtab.manifests.documents import yaml_documents
from trimtab.manifests.draft import SPECS, Draft, Json
from trimtab.manifests.manifest import ManifestError
from trimtab.manifests.validation import validated, without_nulls

_PATH = ("metadata", "annotations", SPEC_ANNOTATION)
_LONGEST = 16_384
_NOT_TO_BE_SET = {
    # It is what keeps Trimtab from acting beside KEDA.
    "mode": "follows who is in charge; to pause, use autoscaling.keda.sh/paused",
    "scaleTargetRef": "is the ScaledObject's own; set it there",
    "jobTemplate": "is the ScaledJob's jobTargetRef; set it there",
    "drainUntil": "is set when the ScaledJob is deleted",
}


def apply_spec_annotation(draft: Draft) -> None:
    """Patches a spec that is whole but for its pauses. The result is held to every rule of an Autoscaler's own."""
    if not (text := draft.metadata.annotations.get(SPEC_ANNOTATION)):
        return
    manifest, patch = draft.manifest, _parsed(text, draft)
    for field in patch.keys() & _NOT_TO_BE_SET.keys():
        raise manifest.error((*_PATH, field), _NOT_TO_BE_SET[field])
    model = SPECS["JobScaler" if manifest.kind == "ScaledJob" else "Autoscaler"]
    # So that the annotation is not blamed for a fault of the object.
    validated(model, draft.spec, manifest, ("spec",))
    own = without_nulls(draft.spec)
    if isinstance(changes := patch.get("metrics"), list):
        unchanged: Json = {}
        pairs = zip_longest(own.get("metrics", ()), changes, fillvalue=unchanged)
        patch["metrics"] = [_merged(metric, change) for metric, change in pairs]
    draft.spec = without_nulls(_merged(own, patch))
    validated(model, draft.spec, manifest, _PATH)


def _parsed(text: str, draft: Draft) -> Json:
    if len(text) > _LONGEST:
        raise draft.manifest.error(_PATH, f"is longer than {_LONGEST:,} characters")
    # A few of them can stand for megabytes.
    if re.search(r"(^|[\s\[{,:?])&[\w-]", text):
        raise draft.manifest.error(_PATH, "may not use YAML's anchors and aliases")
    first, *others = [*yaml_documents(text, "line"), None]
    if isinstance(first, ManifestError):
        raise draft.manifest.error(_PATH, str(first).replace(":", " ", 1))
    if first is None or others != [None] or not isinstance(first[0], dict):
        raise draft.manifest.error(_PATH, "must be one mapping in YAML or JSON, such as forecast: {}")
    return dict(first[0])


def _merged(own: Any, patch: Any) -> Any:
    if not (isinstance(own, dict) and isinstance(patch, dict)):
        return patch
    return own | {key: _merged(own.get(key), value) for key, value in patch.items()}
