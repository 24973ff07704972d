"""The github-runner trigger."""

from decimal import Decimal

from trimtab.api.rationed import QUEUE_PERIOD
from trimtab.keda.translate.hosted import period
from trimtab.keda.translate.logins import listed, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import ENV, METADATA, Trigger, target_fields
from trimtab.manifests.draft import Json

_OWNERS = {"org": "Organization", "ent": "Organization", "repo": "User"}
_TARGET = "targetWorkflowQueueLength"


def github_runner_metric(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    # They are always used.
    trigger.ignore("enableEtags", "enableEtagsFromEnv")
    source = {
        "url": trigger.value("githubApiURL", METADATA, ENV),
        "owner": trigger.required("owner", METADATA, ENV),
        "ownerType": trigger.choice("runnerScope", _OWNERS, "", METADATA, ENV),
        **_login(trigger),
        **period(trigger, QUEUE_PERIOD),
    }
    repositories, labels = (listed(trigger.text(key, "", METADATA, ENV)) or None for key in ("repos", "labels"))
    keeps_apart = trigger.flag("matchUnlabeledJobsWithUnlabeledRunners", METADATA, ENV)
    block = {
        "sourceRef": source_ref(trigger, "GitHubRunner", source),
        "repositories": repositories,
        "labels": labels,
        "defaultLabels": False if trigger.flag("noDefaultLabels", METADATA, ENV) else None,
        "includeUnlabeled": False if keeps_apart and labels else None,
        **_target(trigger),
    }
    return {"type": "GitHubRunner", "githubRunner": block}


def _login(trigger: Trigger) -> Json:
    if not (key := trigger.credential("appKey")):
        return {"token": trigger.required_credential("personalAccessToken")}
    app, installation = (trigger.required(name, METADATA, ENV) for name in ("applicationID", "installationID"))
    return {"app": {"id": app, "installationId": installation, "privateKey": key}}


def _target(trigger: Trigger) -> Json:
    text = trigger.text(_TARGET, "1", METADATA, ENV)
    if trigger.is_input:
        return {}
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text)):
        raise trigger.error(_TARGET, "must be a whole number above 0")
    # To KEDA there is work only once the jobs reach the target.
    return target_fields(trigger.form, Decimal(text), Decimal(text) - 1)


TRIGGERS = {"github-runner": github_runner_metric}
