"""What is left of KEDA in a cluster, what taking over would do, and what stands in its way."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.api.keda import KEDA_FINALIZER, KEDA_GROUP, KEDA_JOB_LABEL, KEDA_LEASE, KEDA_OPERATOR, watched_namespaces
from trimtab.api.metric_source import covers
from trimtab.api.names import SCALER_LABEL, prefix_of
from trimtab.keda.overview import SCALED, Served, read_served
from trimtab.keda.uninstall import Release, Uninstall, key_of, read_releases, title_of
from trimtab.manifests.draft import Options
from trimtab.tools.convert.cluster import convert_cluster
from trimtab.tools.convert.conversion import notes_in
from trimtab.tools.kubectl import Kubectl, KubectlError, MissingCrdError
from trimtab.tools.views.assessment import Json, Leadership, read_scalers

API_SERVICE = "v1beta1.external.metrics.k8s.io"
_CRDS = [
    *(f"{kind}.{KEDA_GROUP}" for kind in ("triggerauthentications", "clustertriggerauthentications")),
    *(f"{kind}.eventing.{KEDA_GROUP}" for kind in ("cloudeventsources", "clustercloudeventsources")),
    *SCALED.split(","),
]
_OURS = ("app.kubernetes.io/name", "trimtab")
# KEDA renews its Lease every 2 s.
_SECOND_LOOK_SECONDS = 5


@dataclass(frozen=True)
class KedaSurvey:
    """Of one namespace, or of the cluster if that is None."""

    namespace: str | None
    keda_namespace: str
    is_running: bool
    operators: list[Json]
    operator_pods: list[Json]
    releases: list[Release]
    served: list[Served]
    # The other namespaces that have ScaledObjects or ScaledJobs.
    others: list[str]
    # Authentications and CloudEventSources, which have KEDA's finalizer too.
    unscaled: list[Json]
    hpas: list[Json]
    jobs: list[Json]
    api_service: Json | None
    # What is in use and would go with KEDA, each with its remedy.
    losses: list[str]


def survey(kubectl: Kubectl, keda_namespace: str, namespace: str | None) -> KedaSurvey:
    everywhere, beside_keda = replace(kubectl, all_namespaces=True), kubectl.in_namespace(keda_namespace)
    within = kubectl.in_namespace(namespace) if namespace else everywhere
    try:
        objects = everywhere.get(SCALED)["items"]
    except MissingCrdError:
        raise KubectlError("this cluster has none of KEDA's resources; check --context") from None
    scaled = [each for each in objects if namespace in (None, each["metadata"]["namespace"])]
    crds = kubectl.get_existing("customresourcedefinitions", _CRDS)["items"]
    scopes = ("Namespaced",) if namespace else ("Namespaced", "Cluster")
    kinds = {each["metadata"]["name"] for each in crds if each["spec"]["scope"] in scopes} - set(SCALED.split(","))
    unscaled = within.get(",".join(sorted(kinds)))["items"] if kinds else []
    hpas = within.get("horizontalpodautoscalers.v2.autoscaling")["items"]
    of_operator = beside_keda.get("deployments.apps,pods", selector=KEDA_OPERATOR)["items"]
    operators = [each for each in of_operator if each["kind"] == "Deployment"]
    # The CRDs may be those of Trimtab's own chart.
    parts = [each for each in (*operators, *crds) if _OURS not in each["metadata"].get("labels", {}).items()]
    releases = read_releases(kubectl, parts)
    uninstall = Uninstall(kubectl, keda_namespace, parts, releases)
    api_service = None if namespace else kubectl.get_existing("apiservices.apiregistration.k8s.io", [API_SERVICE])
    return KedaSurvey(
        namespace=namespace,
        keda_namespace=keda_namespace,
        is_running=not namespace
        and (any(each["spec"].get("replicas") for each in operators) or _is_renewed(beside_keda)),
        operators=operators,
        operator_pods=[each for each in of_operator if each["kind"] == "Pod"],
        releases=releases,
        served=read_served(within, scaled, read_scalers(within)),
        others=sorted({each["metadata"]["namespace"] for each in objects} - {namespace}),
        unscaled=unscaled,
        hpas=hpas,
        jobs=within.get("jobs.batch", selector=KEDA_JOB_LABEL)["items"],
        api_service=api_service or None,
        losses=[] if namespace else list(uninstall.losses(scaled, unscaled, hpas)),
    )


def conversion_notes(within: Kubectl, keda_namespace: str) -> Iterator[str]:
    """As the controller translates the objects."""
    result = convert_cluster(within, None, None, Options(keda_namespace=keda_namespace, unattended=True))
    for lines in notes_in(each for each in result.remarks if each.manifest.group == KEDA_GROUP):
        yield "; ".join(lines).removeprefix("cluster: ")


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


class Action(NamedTuple):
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
        return title_of(key_of(self.body))


def actions(found: KedaSurvey) -> Iterator[Action]:
    """In order. Trimtab acts on an object once its finalizer is gone, so its Jobs and its HPA come first."""
    for job in found.jobs:
        labels, conditions = job["metadata"]["labels"], job.get("status", {}).get("conditions", ())
        has_ended = any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions)
        if not has_ended and SCALER_LABEL not in labels:
            patch = {"metadata": {"labels": {SCALER_LABEL: prefix_of(labels[KEDA_JOB_LABEL])}}}
            flags = (("type", "merge"), ("patch", json.dumps(patch)))
            yield Action("Label KEDA's running Jobs, so that Trimtab counts them", "patch", flags, job)
    # The HPA of an object that is not served may be all that still scales its workload, on CPU or memory.
    with_scaler = {each.body["metadata"]["uid"] for each in found.served if each.scaler}
    for hpa in found.hpas:
        if any(owner["uid"] in with_scaler for owner in hpa["metadata"].get("ownerReferences", ())):
            yield Action("Delete KEDA's HPAs", "delete", (("ignore-not-found", "true"), ("wait", "false")), hpa)
    for body in (*(each.body for each in found.served), *found.unscaled):
        if KEDA_FINALIZER in (finalizers := body["metadata"].get("finalizers", [])):
            path = f"/metadata/finalizers/{finalizers.index(KEDA_FINALIZER)}"
            operations = [{"op": "test", "path": path, "value": KEDA_FINALIZER}, {"op": "remove", "path": path}]
            yield Action(
                "Remove KEDA's finalizer", "patch", (("type", "json"), ("patch", json.dumps(operations))), body
            )
    if found.api_service and _is_kedas(found) and not _is_available(found.api_service):
        purpose = "Delete KEDA's dead metrics API, which keeps any namespace from being deleted"
        yield Action(purpose, "delete", (("ignore-not-found", "true"),), found.api_service)


def obstacles(found: KedaSurvey) -> Iterator[str]:
    """In the order in which to clear them."""
    yield from found.losses
    if any(each.scaler and each.scaler.has_no_leader for each in found.served):
        yield "Trimtab has no leader, so nothing would scale. See `trimtab status -A`."
    if found.namespace:
        yield from _still_watched(found, found.namespace)
    elif found.is_running:
        name = found.operators[0]["metadata"]["name"] if found.operators else "keda-operator"
        yield (
            "KEDA is running. Stop it last, and then run this again at once: kubectl scale deployment"
            f" {name} -n {found.keda_namespace} --replicas=0"
        )


def _still_watched(found: KedaSurvey, namespace: str) -> Iterator[str]:
    watched = watched_namespaces(found.operators, ())
    if not watched:
        yield f"Namespace {found.keda_namespace} has no operator of KEDA's. Check --keda-namespace, or leave out -n."
    elif covers(watched, namespace) and namespace == found.keda_namespace:
        yield "KEDA needs its own namespace to the end. Take that over with the whole cluster, without -n."
    elif covers(watched, namespace):
        # KEDA reads the Secrets of ClusterTriggerAuthentications only if it watches its own namespace.
        rest = sorted({found.keda_namespace, *(found.others if "*" in watched else watched - {namespace})})
        listed = "\\,".join(rest)
        how = f"Set its WATCH_NAMESPACE to {','.join(rest)}"
        command = found.releases[0].upgrade(f"watchNamespace={listed}") if found.releases else how
        yield f"KEDA still watches {namespace}. End that last, and then run this again at once: {command}"
    elif covers(watched_namespaces((), found.operator_pods), namespace):
        yield (
            f"A pod of KEDA's operator still watches {namespace}. Wait until it has gone: kubectl get pods"
            f" -n {found.keda_namespace} -l {KEDA_OPERATOR} --watch"
        )


def left_behind(found: KedaSurvey) -> Iterator[str]:
    """The objects that KEDA scales and Trimtab would not."""
    for each in found.served:
        if each.fault:
            yield f"{each.title} is not served: {each.fault}"
        elif each.scaler and each.scaler.lag:
            yield f"{each.title}: {each.scaler.lag}"
        elif each.scaler and each.scaler.metric_failure:
            yield f"{each.title} cannot read a metric: {each.scaler.metric_failure}"


def notes(found: KedaSurvey) -> Iterator[str]:
    for each in found.served:
        if each.scaler and (disagreement := each.scaler.ongoing_disagreement):
            yield f"{each.title} disagrees with KEDA, so its count may then move: {disagreement['message']}"
        elif each.scaler and (past := (each.scaler.shadow or {}).get("disagreements")):
            yield f"{each.title} agrees with KEDA for {each.scaler.agreement}; lately, {past[-1]['message']}"
    for body in found.unscaled:
        if body["kind"].endswith("CloudEventSource"):
            yield f"{title_of(key_of(body))} gets no events from Trimtab, which posts Kubernetes events only."
    is_helms = any("meta.helm.sh/release-name" in each["metadata"].get("annotations", {}) for each in found.operators)
    if is_helms and not (found.releases or found.namespace):
        yield "Helm's record of KEDA is not in the cluster. Read `helm get manifest` for what an uninstall deletes."
    if found.api_service and _is_kedas(found) and _is_available(found.api_service):
        yield (
            f"KEDA still serves {API_SERVICE}. Uninstalling KEDA removes that; if it is left behind, no namespace can"
            " be deleted. Run this command again afterwards to check."
        )


def _is_kedas(found: KedaSurvey) -> bool:
    service = (found.api_service or {}).get("spec", {}).get("service") or {}
    return bool(service.get("namespace") == found.keda_namespace and "keda" in service.get("name", ""))


def _is_available(api_service: Json) -> bool:
    conditions = api_service.get("status", {}).get("conditions", ())
    return not any((each["type"], each["status"]) == ("Available", "False") for each in conditions)
