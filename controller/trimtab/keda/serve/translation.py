"""What one of KEDA's objects is to become. Nothing here does I/O."""

import json
from dataclasses import replace
from typing import NamedTuple

from trimtab.api import GROUP
from trimtab.api.keda import MADE_FOR_KEDA, NOT_SERVED
from trimtab.keda.serve.objects import KEDA_API_VERSION, Definition, Json, Scaler
from trimtab.keda.translate.pause import PAUSED_FIELDS, convert_pauses
from trimtab.keda.translate.scaled_job import convert_scaled_job
from trimtab.keda.translate.scaled_object import convert_scaled_object
from trimtab.kube.limits import spec_refusal
from trimtab.manifests.draft import SPECS, Draft, Options, start_draft
from trimtab.manifests.inputs import Inputs
from trimtab.manifests.manifest import ManifestError
from trimtab.manifests.sources import Source, secret

# Annotations of a scaler. The first two are on it because they must outlive the object that it was made from.
ORIGINAL_REPLICAS = f"{GROUP}/original-replicas"
RESTORES = f"{GROUP}/restores-replicas"
# The settings that a pause has replaced, by which it can be lifted while the object's spec is unusable.
_UNPAUSED = f"{GROUP}/unpaused"
# Argo CD prunes what has this label and no owner.
_INSTANCE_LABEL = "app.kubernetes.io/instance"
_LONGEST_FAULT = 1000


class ServingPlan(NamedTuple):
    scaler: Json
    sources: list[Source]
    secrets: list[Json]


class Translator(NamedTuple):
    definition: Definition
    options: Options
    # The value of the label on what this controller makes.
    maker: str
    original_replicas: int | None

    def plan(self, inputs: Inputs) -> ServingPlan:
        """Raises ManifestError."""
        if refusal := spec_refusal(self.definition.spec_json):
            raise ManifestError(refusal)
        manifest = self.definition.manifest()
        draft = start_draft(manifest, self.options, inputs)
        (convert_scaled_job if manifest.kind == "ScaledJob" else convert_scaled_object)(draft)
        restores = manifest.get("spec", "advanced", "restoreToOriginalReplicaCount") is True
        secrets = [secret(where, draft.secret_name, data) for where, data in draft.credentials.items()]
        return ServingPlan(self._scaler(draft, restores=restores), draft.sources, secrets)

    def last_good(self, scaler: Scaler, fault: str) -> Json:
        """The scaler as it is, but for what must act whatever the spec says: pauses, and giving way to KEDA."""
        manifest = self.definition.manifest()
        draft = start_draft(replace(manifest, body=manifest.body | {"spec": {}}), self.options, Inputs((), None))
        running = scaler.spec
        draft.spec = running | {"mode": None, "drainUntil": None} | _unpaused(scaler)
        try:
            convert_pauses(draft)
            body = self._scaler(draft, restores=RESTORES in scaler.annotations)
        except ManifestError:
            mode = "Paused" if running.get("mode") == "Paused" else None
            draft.spec = running | {"mode": mode}
            body = self._scaler(draft, restores=RESTORES in scaler.annotations)
        body["metadata"]["annotations"][NOT_SERVED] = fault
        return body

    def _scaler(self, draft: Draft, *, restores: bool) -> Json:
        body, definition = draft.finish(), self.definition
        labels, annotations = (draft.labels or {}) | {MADE_FOR_KEDA: self.maker}, {}
        if replaced := {f: draft.unpaused.get(f) for f in PAUSED_FIELDS if draft.unpaused.get(f) != draft.spec.get(f)}:
            annotations[_UNPAUSED] = json.dumps(replaced)
        if self.original_replicas is not None:
            annotations[ORIGINAL_REPLICAS] = str(self.original_replicas)
        owner = {
            "apiVersion": KEDA_API_VERSION,
            "kind": definition.kind,
            "name": definition.key.name,
            "uid": definition.uid,
        }
        owners = [owner | {"controller": True}]
        # We put no finalizer on the object, so this scaler stays behind as the record of what is to be restored.
        # So does one whose spare Jobs will have to be drained.
        if (restores or has_spare_jobs(body["spec"])) and not self.options.shadow:
            annotations, owners = annotations | ({RESTORES: "true"} if restores else {}), []
            labels.pop(_INSTANCE_LABEL, None)
        metadata = definition.key._asdict() | {"labels": labels, "annotations": annotations, "ownerReferences": owners}
        return body | {"metadata": metadata}


def has_spare_jobs(spec: Json) -> bool:
    return bool(spec.get("strategy", {}).get("spareJobs"))


def _unpaused(scaler: Scaler) -> Json:
    try:
        return dict(json.loads(scaler.annotations.get(_UNPAUSED, "{}")))
    except (ValueError, TypeError):
        return {}


def is_up_to_date(scaler: Scaler, wanted: Json) -> bool:
    metadata, model = wanted["metadata"], SPECS[wanted["kind"]]
    owner_uid = next((owner["uid"] for owner in metadata["ownerReferences"]), None)
    if (scaler.labels, scaler.annotations, scaler.owner_uid) != (
        metadata["labels"],
        metadata["annotations"],
        owner_uid,
    ):
        return False
    # The API server fills in defaults, as the model does.
    try:
        return model.model_validate(scaler.spec).model_dump() == model.model_validate(wanted["spec"]).model_dump()
    except ValueError:
        return False


def fault_in_words(error: ManifestError, definition: Definition) -> str:
    """On one line, and without the name of the object on which it is shown."""
    title = f"{definition.kind} {definition.key}: "
    return "; ".join(line.removeprefix(title) for line in str(error).splitlines())[:_LONGEST_FAULT]
