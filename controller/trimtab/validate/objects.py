"""Sends each object to the checks of its kind."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from trimtab.api import API_VERSION, GROUP
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import refuse_placeholders, validated
from trimtab.validate import keda
from trimtab.validate.findings import Findings
from trimtab.validate.meaning import check_meaning
from trimtab.validate.metadata import check_metadata
from trimtab.validate.resources import resources
from trimtab.validate.structure import structure_faults

# In a Job's command, ${NAME} is the shell's and not a template's.
_JOB_FIELDS = ("jobTemplate", "jobTargetRef")


def validate(found: Iterable[Manifest | ManifestError], now: float, *, promql: bool = True) -> Findings:
    everything, findings = list(found), Findings()
    nearby = keda.NearbyInputs(each for each in everything if isinstance(each, Manifest))
    for each in everything:
        with findings.collecting():
            if isinstance(each, ManifestError):
                raise each
            if _belongs(each, GROUP, resources()):
                _check_common(each, resources(), findings)
                _check_ours(each, findings, now, promql=promql)
            elif _belongs(each, "keda.sh", keda.KINDS):
                _check_common(each, keda.KINDS, findings)
                keda.check_keda(each, nearby, findings, promql=promql)
            else:
                findings.passed_over += 1
    findings.faults = list(dict.fromkeys(findings.faults))
    return findings


def _belongs(manifest: Manifest, group: str, kinds: Collection[str]) -> bool:
    """Also with a mistaken group, which would otherwise pass as somebody else's resource."""
    if manifest.group == group:
        return True
    return manifest.kind in kinds and (
        "." not in manifest.group
        or manifest.group.startswith(group.partition(".")[0])
        or bool(get_close_matches(manifest.group[:80], [group], cutoff=0.8))
    )


def _check_common(manifest: Manifest, kinds: Collection[str], findings: Findings) -> None:
    findings.checked += 1
    if manifest.kind not in kinds:
        meant = get_close_matches(manifest.kind[:80], kinds, n=1)
        hint = f"did you mean {meant[0]}?" if meant else f"{manifest.group} has {', '.join(kinds)}"
        raise manifest.error(("kind",), f"unknown kind; {hint}")
    spec = manifest.get("spec")
    with findings.collecting():
        check_metadata(manifest)
    if not isinstance(spec, dict):
        raise manifest.error(("spec",), "is required" if spec is None else "must be a mapping")
    for key in spec:
        if key not in _JOB_FIELDS:
            refuse_placeholders(manifest, ("spec", key))


def _check_ours(manifest: Manifest, findings: Findings, now: float, *, promql: bool) -> None:
    if manifest.get("apiVersion") != API_VERSION:
        findings.faults.append(manifest.say(("apiVersion",), f"must be {API_VERSION}"))
    resource = resources()[manifest.kind]
    spec = validated(resource.spec, manifest.get("spec"), manifest, ("spec",))
    findings.faults += [manifest.say(*fault) for fault in structure_faults(manifest.body, resource.schema)]
    check_meaning(spec, manifest, findings, now, promql=promql)
