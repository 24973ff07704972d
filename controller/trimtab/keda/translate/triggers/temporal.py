"""The temporal trigger."""

from trimtab.keda.translate.logins import certificates
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.manifests.draft import Json


def temporal_metric(trigger: Trigger) -> Json:
    trigger.ignore("minConnectTimeout")
    api_key = trigger.credential("apiKey", AUTH, ENV)
    uses_tls = bool(api_key or trigger.value("cert", AUTH))
    tls, server_name = certificates(trigger, uses_tls=uses_tls, grpc=True), trigger.value("tlsServerName")
    source = {
        "address": trigger.required("endpoint", METADATA, ENV),
        "namespace": trigger.value("namespace", METADATA, ENV),
        "apiKey": api_key,
        "tls": tls,
        "serverName": server_name if uses_tls else None,
    }
    versions = _versions(trigger)
    # A ScaledJob's strategy already allows for the Jobs that run.
    is_for_jobs = trigger.draft.manifest.kind == "ScaledJob"
    if not (is_for_jobs or "legacyVersions" in versions):
        trigger.remark(None, "counts running tasks as well as the backlog, which is all that KEDA counts")
    block = {
        "sourceRef": source_ref(trigger, "Temporal", source),
        "taskQueue": trigger.text("taskQueue", None, METADATA, ENV),
        "taskTypes": _task_types(trigger),
        "includeRunning": False if is_for_jobs else None,
        **versions,
        **trigger.workload_target("targetQueueSize", "activationTargetQueueSize", "5"),
    }
    return {"type": "Temporal", "temporal": block}


def _task_types(trigger: Trigger) -> list[str] | None:
    names = dict.fromkeys(filter(None, map(str.strip, trigger.text("queueTypes", "").split(","))))
    if names.keys() - {"workflow", "activity", "nexus"}:
        raise trigger.error("queueTypes", "must be among workflow, activity, nexus")
    return [name.title() for name in names] or None


def _versions(trigger: Trigger) -> Json:
    name, build_id, legacy_id = (
        trigger.text(key, "", METADATA, ENV) for key in ("workerDeploymentName", "workerDeploymentBuildId", "buildId")
    )
    all_active, unversioned = trigger.flag("selectAllActive"), trigger.flag("selectUnversioned")
    found: Json = {}
    if bool(name) != bool(build_id):
        raise trigger.error("workerDeploymentName", "must be set together with workerDeploymentBuildId")
    if name:
        found["version"] = {"deploymentName": name, "buildId": build_id}
    if legacy_id or all_active or unversioned:
        # KEDA sends a blank build ID too, which to Temporal means the tasks that have none.
        switches = {"unversioned": unversioned or not legacy_id or None, "allActive": all_active or None}
        found["legacyVersions"] = {"buildId": legacy_id or None, **switches}
    return found


TRIGGERS = {"temporal": temporal_metric}
