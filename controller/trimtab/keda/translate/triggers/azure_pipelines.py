"""The azure-pipelines trigger."""

from trimtab.api.rationed import QUEUE_PERIOD
from trimtab.keda.translate.hosted import period
from trimtab.keda.translate.logins import azure_identity, listed
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.manifests.draft import Json

_OF_DEMANDS = ("requireAllDemands", "requireAllDemandsAndIgnoreOthers", "caseInsensitiveDemandsProcessing")


def azure_pipelines_metric(trigger: Trigger) -> Json:
    token = trigger.credential("personalAccessToken", AUTH, ENV)
    identity = None if token else azure_identity(trigger)
    if not token and identity is None:
        raise trigger.error(
            "authenticationRef", "needs the parameter personalAccessToken, or podIdentity azure-workload"
        )
    url = trigger.required("organizationURL", ENV, AUTH, METADATA)
    source = {"url": url, "token": token, "azureIdentity": identity, **period(trigger, QUEUE_PERIOD)}
    trigger.ignore("poolID", "fetchUnfinishedJobsOnly")
    trigger.drop({"jobsToFetch": "all unfinished jobs are fetched, and no others"})
    is_for_jobs = trigger.draft.manifest.kind == "ScaledJob"
    if not is_for_jobs:
        trigger.remark(None, "running jobs count too, as up to KEDA 2.19, so that no busy agent is removed")
    pool = trigger.text("poolName", "")
    block = {
        "sourceRef": source_ref(trigger, "AzurePipelines", source),
        **({"pool": pool} if pool else {"poolId": trigger.count("poolID")}),
        "includeRunning": False if is_for_jobs else None,
        **_choice_of_jobs(trigger),
        **trigger.workload_target("targetPipelinesQueueLength", "activationTargetPipelinesQueueLength", "1"),
    }
    return {"type": "AzurePipelines", "azurePipelines": block}


def _choice_of_jobs(trigger: Trigger) -> Json:
    if parent := trigger.text("parent", ""):
        return {"parent": parent}
    exactly, at_least, ignores_case = map(trigger.flag, _OF_DEMANDS)
    if not (demands := trigger.text("demands", "")):
        return {}
    match = "Exactly" if exactly else "AtLeast" if at_least else None
    return {"demands": listed(demands), "demandsMatch": match, "ignoreCase": ignores_case or None}


TRIGGERS = {"azure-pipelines": azure_pipelines_metric}
