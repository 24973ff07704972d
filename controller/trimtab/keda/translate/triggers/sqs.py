"""The aws-sqs-queue trigger."""

import re

from trimtab.keda.translate.logins import aws_login
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import ENV, METADATA, Trigger
from trimtab.manifests.draft import Json

# Servers other than Amazon's put other words in the account's place.
_QUEUE = re.compile("(https?://[^/]+/((?P<account>[0-9]{12})|[^/]+)/)?(?P<name>[^/]+)")


def sqs_metric(trigger: Trigger) -> Json:
    queue = _QUEUE.fullmatch(trigger.text("queueURL", None, METADATA, ENV))
    if queue is None:
        raise trigger.error("queueURL", "must be a queue's name, or its URL: https://HOST/ACCOUNT/NAME")
    login, endpoint = aws_login(trigger), trigger.text("awsEndpoint", "").rstrip("/")
    is_usual = endpoint == f"https://sqs.{login['region']}.amazonaws.com"
    source = {"account": queue["account"], "url": endpoint if endpoint and not is_usual else None, **login}
    trigger.remark("queueURL", "is looked up by name, so the login needs sqs:GetQueueUrl beside sqs:GetQueueAttributes")
    block = {
        "sourceRef": source_ref(trigger, "SQS", source),
        "queue": queue["name"],
        "includeInFlight": None if trigger.flag("scaleOnInFlight", default=True) else False,
        "includeDelayed": trigger.flag("scaleOnDelayed") or None,
        **trigger.workload_target("queueLength", "activationQueueLength", "5"),
    }
    return {"type": "SQS", "sqs": block}


TRIGGERS = {"aws-sqs-queue": sqs_metric}
