"""What is left of KEDA in a cluster, what taking over would do, and what stands in its way."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.api.keda import KEDA_FINALIZER, KEDA_GROUP, KEDA_LEASE
from trimtab.api.names import SCALER_LABEL, prefix_of
from trimtab.keda.overview import SCALED, Served, read_served
from trimtab.tools.kubectl import Kubectl, KubectlError, MissingCrdError
from trimtab.tools.views.assessment import Json, Leadership, read_scalers

API_SERVICE = "v1beta1.external.metrics.k8s.io"
JOB_LABEL = "scaledjob.keda.sh/name"
_PLURALS = ("scaledobjects", "scaledjobs", "triggerauthentications", "clustertriggerauthentications")
# KEDA renews its Lease every 2 s.
_SECOND_LOOK_SECONDS = 5
_KEEP = "helm.sh/resource-policy"


@dataclass(frozen=True)
class Survey:
    keda_namespace: str
    is_lease_renewed: bool
    # Its operator's Deployments that are not at 0.
    operators: list[str]
    served: list[Served]
    authentications: list[Json]
    hpas: list[Json]
    jobs: list[Json]
    crds: list[Json]
    api_service: Json | None


def survey(kubectl: Kubectl, keda_namespace: str) -> Survey:
    everywhere = replace(kubectl, all_namespaces=True)
    beside_keda = replace(kubectl, namespace=keda_namespace)
    try:
        objects = everywhere.get(SCALED)["items"]
    except MissingCrdError:
        raise KubectlError("this cluster has none of KEDA's resources; check --context") from None
    names = [f"{plural}.{KEDA_GROUP}" for plural in _PLURALS]
    crds = kubectl.run("get", ["customresourcedefinitions", *names], {"output": "json", "show-managed-fields": "true"})
    operators = beside_keda.get("deployments.apps", selector="app=keda-operator")["items"]
    return Survey(
        keda_namespace=keda_namespace,
        is_lease_renewed=_is_renewed(beside_keda),
        operators=sorted({each["metadata"]["name"] for each in operators if each["spec"].get("replicas")}),
        served=read_served(everywhere, objects, read_scalers(everywhere)),
        authentications=everywhere.get(",".join(names[2:]))["items"],
        hpas=everywhere.get("horizontalpodautoscalers.v2.autoscaling")["items"],
        jobs=everywhere.get("jobs.batch", selector=JOB_LABEL)["items"],
        crds=json.loads(crds)["items"],
        api_service=kubectl.get_existing("apiservices.apiregistration.k8s.io", [API_SERVICE]) or None,
    )


def _is_renewed(beside_keda: Kubectl) -> bool:
    """By whether it moves, since this machine's clock may be wrong, and one that was just left is still fresh."""

    def look() -> Leadership:
        lease = beside_keda.get_existing("leases.coordination.k8s.io", [KEDA_LEASE])
        return Leadership.of(KEDA_LEASE, lease, datetime.now(UTC))

    first = look()
    if first.renewed_at is None:
        return False
    time.sleep(_SECOND_LOOK_SECONDS)
    return look().renewed_at != first.renewed_at


class Step(NamedTuple):
    """One kubectl command on one object."""

    purpose: str
    verb: str
    flags: tuple[tuple[str, str], ...]
    body: Json

    @property
    def resource(self) -> str:
        return f"{self.body['kind']}.{self.body['apiVersion'].rpartition('/')[0]}"

    @property
    def title(self) -> str:
        metadata = self.body["metadata"]
        return f"{self.body['kind']} " + "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


def steps(found: Survey) -> Iterator[Step]:
    """In order. Trimtab acts on an object once its finalizer is gone, so its running Jobs must be counted by then."""
    for job in found.jobs:
        labels, conditions = job["metadata"]["labels"], job.get("status", {}).get("conditions", ())
        has_ended = any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions)
        if not has_ended and SCALER_LABEL not in labels:
            patch = {"metadata": {"labels": {SCALER_LABEL: prefix_of(labels[JOB_LABEL])}}}
            flags = (("type", "merge"), ("patch", json.dumps(patch)))
            yield Step("Label KEDA's running Jobs, so that Trimtab counts them", "patch", flags, job)
    for body in (*(each.body for each in found.served), *found.authentications):
        if KEDA_FINALIZER in (finalizers := body["metadata"].get("finalizers", [])):
            path = f"/metadata/finalizers/{finalizers.index(KEDA_FINALIZER)}"
            operations = [{"op": "test", "path": path, "value": KEDA_FINALIZER}, {"op": "remove", "path": path}]
            yield Step("Remove KEDA's finalizer", "patch", (("type", "json"), ("patch", json.dumps(operations))), body)
    # The HPA of an object that is not served may be all that still scales its workload, on CPU or memory.
    with_scaler = {each.body["metadata"]["uid"] for each in found.served if each.scaler}
    for hpa in found.hpas:
        if any(owner["uid"] in with_scaler for owner in hpa["metadata"].get("ownerReferences", ())):
            yield Step("Delete KEDA's HPAs", "delete", (("ignore-not-found", "true"), ("wait", "false")), hpa)
    if found.api_service and _is_kedas(found) and not _is_available(found.api_service):
        purpose = "Delete KEDA's dead metrics API, which keeps any namespace from being deleted"
        yield Step(purpose, "delete", (("ignore-not-found", "true"),), found.api_service)


def obstacles(found: Survey) -> Iterator[str]:
    """In the order in which to clear them."""
    if at_risk := [crd for crd in found.crds if not _is_kept(crd)]:
        marks = at_risk[0]["metadata"].get("annotations", {})
        release = marks.get("meta.helm.sh/release-name", "keda")
        yield (
            f"Removing KEDA would delete its CRDs, and every object of {KEDA_GROUP} with them. Have its chart keep"
            f" them: helm upgrade {release} kedacore/keda -n {found.keda_namespace} --reuse-values --version VERSION"
            " --set-string 'crds.additionalAnnotations.helm\\.sh/resource-policy=keep'. For Argo CD, Flux or plain"
            " manifests, see docs/keda.md."
        )
    if any(each.scaler and each.scaler.has_no_leader for each in found.served):
        yield "Trimtab has no leader, so nothing would scale. See `trimtab status -A`."
    if found.is_lease_renewed or found.operators:
        name = found.operators[0] if found.operators else "keda-operator"
        yield (
            f"KEDA is running. Stop it last, and then run this again at once: kubectl scale deployment {name}"
            f" -n {found.keda_namespace} --replicas=0"
        )


def left_behind(found: Survey) -> Iterator[str]:
    """The objects that KEDA scales and Trimtab would not."""
    for each in found.served:
        if each.fault:
            yield f"{each.title} is not served: {each.fault}"
        elif each.scaler and each.scaler.lag:
            yield f"{each.title}: {each.scaler.lag}"
        elif each.scaler and each.scaler.metric_failure:
            yield f"{each.title} cannot read a metric: {each.scaler.metric_failure}"


def notes(found: Survey) -> Iterator[str]:
    for each in found.served:
        if each.scaler and (disagreement := each.scaler.ongoing_disagreement):
            yield f"{each.title} disagrees with KEDA, so its count may then move: {disagreement['message']}"
    if found.api_service and _is_kedas(found) and _is_available(found.api_service):
        yield (
            f"KEDA still serves {API_SERVICE}. Uninstalling KEDA removes that; if it is left behind, no namespace can"
            " be deleted. Run this command again afterwards to check."
        )


def _is_kept(crd: Json) -> bool:
    metadata = crd["metadata"]
    marks, labels = metadata.get("annotations", {}), metadata.get("labels", {})
    if "argocd.argoproj.io/tracking-id" in marks or "argocd.argoproj.io/instance" in labels:
        return {"Delete=false", "Prune=false"} <= set(marks.get("argocd.argoproj.io/sync-options", "").split(","))
    if "kustomize.toolkit.fluxcd.io/name" in labels:
        return ("kustomize.toolkit.fluxcd.io/prune", "disabled") in (marks | labels).items()
    if "meta.helm.sh/release-name" not in marks:
        return True
    # At an uninstall Helm reads its own record of the release, so an annotation that was added by hand saves nothing.
    by_helm = (each for each in metadata.get("managedFields", ()) if each["manager"].startswith("helm"))
    return marks.get(_KEEP) == "keep" and any(f'"f:{_KEEP}"' in json.dumps(each["fieldsV1"]) for each in by_helm)


def _is_kedas(found: Survey) -> bool:
    service = (found.api_service or {}).get("spec", {}).get("service") or {}
    return bool(service.get("namespace") == found.keda_namespace and "keda" in service.get("name", ""))


def _is_available(api_service: Json) -> bool:
    conditions = api_service.get("status", {}).get("conditions", ())
    return not any((each["type"], each["status"]) == ("Available", "False") for each in conditions)
