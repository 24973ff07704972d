"""One object on its way to being an Autoscaler or a JobScaler."""

import copy
import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from trimtab.api import API_VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.job_scaler import JobScalerSpec
from trimtab.api.keda import SPEC_ANNOTATION
from trimtab.api.model import Model
from trimtab.manifests.hpa import ROUND_TRIP_PREFIX
from trimtab.manifests.inputs import Inputs
from trimtab.manifests.manifest import FieldPath, Manifest
from trimtab.manifests.sources import Source
from trimtab.manifests.validation import ManifestMetadata, checked_metadata, validated, without_nulls

Json = dict[str, Any]

_SERVER_NOISE = (
    "kubectl.kubernetes.io/last-applied-configuration",
    ROUND_TRIP_PREFIX,
    SPEC_ANNOTATION,
    "scaledobject.keda.sh/",
    "scaledjob.keda.sh/",
    "autoscaling.keda.sh/",
    "validations.keda.sh/",
)
# A deployment tool claims what carries its marks, and prunes what it then cannot find in its own source.
_CLAIMS = (
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "meta.helm.sh/",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    "applyset.kubernetes.io/part-of",
    "config.k8s.io/owning-inventory",
    "kapp.k14s.io/",
)
SPECS: dict[str, type[Model]] = {"Autoscaler": AutoscalerSpec, "JobScaler": JobScalerSpec}
_APPS_KINDS = ("Deployment", "StatefulSet", "ReplicaSet")


@dataclass(frozen=True)
class Options:
    shadow: bool = False
    # For objects that name none.
    namespace: str | None = None
    keda_namespace: str = "keda"
    service_account: tuple[str, str] = ("trimtab-system", "trimtab")
    # The address that prometheus-adapter queries, if its Deployment is not in the input.
    prometheus_url: str | None = None
    # Whether the controller applies the result itself, so that no person checks it or acts on a note.
    unattended: bool = False
    lends_identity: bool = True

    @property
    def name_prefix(self) -> str:
        """Keeps the controller's sources and Secrets apart from those that someone converted and applied."""
        return "keda-" if self.unattended else ""


class Remark(NamedTuple):
    manifest: Manifest
    path: FieldPath
    message: str


@dataclass
class Draft:
    manifest: Manifest
    metadata: ManifestMetadata
    options: Options
    inputs: Inputs
    spec: Json = field(default_factory=dict)
    # The spec as it is without KEDA's annotations that pause it.
    unpaused: Json = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    # By namespace, the data of the Secret that takes the credentials which the input spells out.
    credentials: dict[str | None, dict[str, str]] = field(default_factory=dict, repr=False)
    remarks: list[Remark] = field(default_factory=list)
    # Annotations whose meaning went into the spec.
    absorbed: set[str] = field(default_factory=set)

    @property
    def namespace(self) -> str | None:
        return self.metadata.namespace or self.options.namespace

    @property
    def secret_name(self) -> str:
        """With a suffix, so that it replaces neither a user's Secret nor that of another namespace's object."""
        digest = hashlib.sha256(f"{self.manifest.kind}/{self.namespace}/{self.metadata.name}".encode()).hexdigest()
        return f"{self.options.name_prefix}{self.metadata.name[:200].rstrip('.-')}-login-{digest[:6]}"

    def remark(self, path: FieldPath, message: str) -> None:
        self.remarks.append(Remark(self.manifest, path, message))

    def instruct(self, path: FieldPath, message: str) -> None:
        """A remark for whoever is to apply the result, which does not hold for an object that is served."""
        if not self.options.unattended:
            self.remark(path, message)

    @cached_property
    def labels(self) -> dict[str, str] | None:
        return self._users_own("labels", self.metadata.labels)

    @cached_property
    def annotations(self) -> dict[str, str] | None:
        return self._users_own("annotations", self.metadata.annotations)

    def finish(self) -> Json:
        """The Autoscaler or JobScaler, checked."""
        kind = "JobScaler" if self.manifest.kind == "ScaledJob" else "Autoscaler"
        self._repair_target_group()
        given = self.spec | ({"mode": self.spec.get("mode") or "Shadow"} if self.options.shadow else {})
        order = [each.alias for each in SPECS[kind].model_fields.values()]
        spec = without_nulls({key: given.get(key) for key in order if key})
        validated(SPECS[kind], spec, self.manifest, ("spec",))
        for owner in self.metadata.owner_references:
            self.instruct(
                ("metadata", "ownerReferences"),
                f"{owner.get('kind')} {owner.get('name')} owns this object, and may create it again when you delete"
                " it; turn autoscaling off there to cut over",
            )
        metadata = {
            "name": self.metadata.name,
            "namespace": self.namespace,
            "labels": self.labels,
            "annotations": self.annotations,
        }
        return {"apiVersion": API_VERSION, "kind": kind, "metadata": without_nulls(metadata), "spec": spec}

    def _repair_target_group(self) -> None:
        target = self.spec.get("scaleTargetRef")
        if not isinstance(target, dict) or target.get("kind") not in _APPS_KINDS:
            return
        if target.get("apiVersion") in (None, "", "v1", "extensions/v1beta1"):
            self.spec["scaleTargetRef"] = target | {"apiVersion": "apps/v1"}
            self.remark(("spec", "scaleTargetRef", "apiVersion"), f"set to apps/v1, the group of {target['kind']}")

    def _users_own(self, section: str, entries: dict[str, str]) -> dict[str, str] | None:
        if claims := [key for key in entries if key.startswith(_CLAIMS)]:
            self.instruct(
                ("metadata", section),
                f"dropped {', '.join(claims)}, so that the tool that deployed this does not claim and prune the copy",
            )
        dropped = {*claims, *self.absorbed}
        return {k: v for k, v in entries.items() if k not in dropped and not k.startswith(_SERVER_NOISE)} or None


NO_BEHAVIOR = (
    "not set, so the default applies: each 15 s, replicas may double or grow by 4, whichever is more."
    " An HPA without behavior may double or grow to 4"
)


def start_draft(manifest: Manifest, options: Options, inputs: Inputs) -> Draft:
    metadata = checked_metadata(without_job(manifest) if manifest.kind == "ScaledJob" else manifest)
    return Draft(manifest, metadata, options, inputs)


def without_job(manifest: Manifest) -> Manifest:
    """For the check for unrendered templates: in a Job's command, ${NAME} is the shell's."""
    body = copy.copy(manifest.body)
    if isinstance(body.get("spec"), dict):
        body["spec"] = copy.copy(body["spec"])
        body["spec"].pop("jobTargetRef", None)
    return replace(manifest, body=body)
