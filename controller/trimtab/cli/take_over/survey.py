"""Reads what is left of KEDA in a cluster."""

import json
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from trimtab.api.keda import KEDA_GROUP, KEDA_LEASE
from trimtab.cli.keda_objects import SCALED, read_served
from trimtab.cli.kubectl import Kubectl, KubectlError, UnknownKindError
from trimtab.cli.viewing import read_scalers
from trimtab.fleetview.assessment import Json
from trimtab.fleetview.keda import Served
from trimtab.fleetview.leadership import Leadership

API_SERVICE = "v1beta1.external.metrics.k8s.io"
JOB_LABEL = "scaledjob.keda.sh/name"
_PLURALS = ("scaledobjects", "scaledjobs", "triggerauthentications", "clustertriggerauthentications")
# KEDA renews its Lease every 2 s.
_SECOND_LOOK_SECONDS = 5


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
    except UnknownKindError:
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
