"""KEDA's resources, read as `trimtab convert` and the controller read them."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from trimtab.keda.translate import authentication, scaled_job
from trimtab.keda.translate.formula import Formula
from trimtab.keda.translate.scaled_object import convert_scaled_object
from trimtab.keda.translate.spec import ScaledObjectSpec, TriggerSpec, check_version
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers import UNITS
from trimtab.manifests.draft import Draft, Options
from trimtab.manifests.inputs import Inputs
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import Findings, ManifestMetadata, validated
from trimtab.sources.languages.promql import promql_fault

KINDS = ("ScaledObject", "ScaledJob", *authentication.KINDS)


class NearbyInputs:
    """Where to look for what an object refers to. Each environment's folder may have a login of the same name."""

    def __init__(self, manifests: Iterable[Manifest]) -> None:
        groups: defaultdict[str | Path | None, list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            for scope in self._scopes(manifest):
                groups[scope].append(manifest)
        self._inputs = {scope: Inputs(group, None) for scope, group in groups.items()}

    def of(self, manifest: Manifest) -> list[Inputs]:
        """Nearest first: its file, its folder, the folders above that, and then all of the input."""
        return [self._inputs[scope] for scope in self._scopes(manifest)]

    @staticmethod
    def _scopes(manifest: Manifest) -> tuple[str | Path | None, ...]:
        return manifest.source, *Path(manifest.source).parents, None


def check_keda(manifest: Manifest, nearby: NearbyInputs, findings: Findings, *, promql: bool) -> None:
    check_version(manifest)
    given = manifest.get("spec")
    if manifest.kind in authentication.KINDS:
        validated(authentication.AuthenticationSpec, given, manifest, ("spec",))
        return
    spec: scaled_job.ScaledJobSpec | ScaledObjectSpec
    if manifest.kind == "ScaledJob":
        spec = validated(scaled_job.ScaledJobSpec, given, manifest, ("spec",))
    else:
        spec = validated(ScaledObjectSpec, given, manifest, ("spec",))
    faults_before, inputs = len(findings.faults), Inputs((), None)

    # These need no other object, so they are faults whatever else is missing from the input.
    for index, trigger in enumerate(spec.triggers):
        with findings.collecting():
            _check_trigger(trigger, index, _draft(manifest, inputs), promql=promql)
    if isinstance(spec, ScaledObjectSpec):
        with findings.collecting():
            Formula.of(spec, _draft(manifest, inputs))
    if len(findings.faults) > faults_before:
        return

    for inputs in nearby.of(manifest):
        inputs.missing.clear()
        faults = _conversion_faults(_draft(manifest, inputs))
        if not (faults and inputs.missing):
            break
    # The object may be sound: its login is not in the input, or its trigger is one that only KEDA has.
    may_be_sound = inputs.missing or any(trigger.type not in UNITS for trigger in spec.triggers)
    (findings.warnings if may_be_sound else findings.faults).extend(faults)


def _conversion_faults(draft: Draft) -> list[str]:
    try:
        (scaled_job.convert_scaled_job if draft.manifest.kind == "ScaledJob" else convert_scaled_object)(draft)
        draft.finish()
    except ManifestError as error:
        return str(error).splitlines()
    return []


def _draft(manifest: Manifest, inputs: Inputs) -> Draft:
    # The metadata has been checked already.
    annotations = manifest.get("metadata", "annotations")
    metadata = ManifestMetadata.model_construct(
        name=manifest.name,
        namespace=manifest.namespace,
        annotations={k: str(v) for k, v in annotations.items()} if isinstance(annotations, dict) else {},
    )
    return Draft(manifest, metadata, Options(), inputs)


def _check_trigger(spec: TriggerSpec, index: int, draft: Draft, *, promql: bool) -> None:
    trigger = Trigger(spec, index, draft)
    if spec.type == "cron":
        UNITS["cron"](trigger)
    elif spec.type == "prometheus":
        if promql and (fault := promql_fault(trigger.text("query"))):
            raise trigger.error("query", fault)
    elif spec.type not in UNITS and (meant := get_close_matches(spec.type[:80].lower(), UNITS, 1, 0.85)):
        raise trigger.error("type", f"unknown trigger; did you mean {meant[0]}?")
