"""An HPA or an Autoscaler to a checked AutoscalerSpec."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from trimtab.api import API_VERSION, GROUP, VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.manifests.files import read_manifests
from trimtab.manifests.hpa import v2_spec
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import checked_metadata, validated


@dataclass(frozen=True)
class NamedSpec:
    name: str
    namespace: str | None
    spec: AutoscalerSpec
    manifest: Manifest


def is_hpa(manifest: Manifest) -> bool:
    return manifest.kind == "HorizontalPodAutoscaler"


def is_autoscaler(manifest: Manifest) -> bool:
    return (manifest.group, manifest.kind) == (GROUP, "Autoscaler")


def named_spec(manifest: Manifest) -> NamedSpec:
    if is_hpa(manifest):
        given = v2_spec(manifest)
    elif manifest.version == VERSION:
        checked_metadata(manifest)
        given = manifest.body["spec"]
    else:
        raise manifest.error(("apiVersion",), f"must be {API_VERSION}")
    return NamedSpec(manifest.name, manifest.namespace, validated(AutoscalerSpec, given, manifest, ("spec",)), manifest)


def read_autoscalers(paths: Iterable[str | Path]) -> list[NamedSpec]:
    """Every HPA and Autoscaler, passing over other kinds. The first fault is raised."""
    found = []
    for manifest in read_manifests(paths):
        if isinstance(manifest, ManifestError):
            raise manifest
        if is_hpa(manifest) or is_autoscaler(manifest):
            found.append(named_spec(manifest))
    return found
