"""The rabbitmq trigger."""

import re
from urllib.parse import unquote

from trimtab.api.keda import BOUND_ADDRESSES
from trimtab.keda.translate.authentication import Variable
from trimtab.keda.translate.logins import Url, azure_identity, certificates, oauth2, tls_is_on
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.keda.translate.values import Credential, Reference, Value, joined, matched
from trimtab.manifests.draft import Json

_PATH = re.compile("(?P<prefix>.*?)/*(?P<vhost>[^/]*)", re.DOTALL)
_MEASURES = {
    "QueueLength": "",
    "MessageRate": "PublishRate",
    "DeliverGetRate": "DeliverRate",
    "PublishedToDeliveredRatio": "PublishToDeliverRatio",
    "ExpectedQueueConsumptionTime": "ConsumptionTime",
}


def rabbitmq_metric(trigger: Trigger) -> Json:
    # The address says the first. KEDA fails if more queues match than one page holds, and here every page is read.
    trigger.ignore("protocol", "pageSize")
    if trigger.text("queueLength", "") and trigger.text("value", ""):
        raise trigger.error("queueLength", "cannot be set with value")
    target = "queueLength" if trigger.text("queueLength", "") else "value"
    measure = trigger.choice("mode", _MEASURES, "QueueLength")
    source, pattern = _source(trigger), trigger.queue_pattern("queueName")
    if (pattern or measure) and isinstance(url := source.get("url"), str) and url.startswith("amqp"):
        raise trigger.error("useRegex" if pattern else "mode", "needs the management API's address as host")
    block = {
        "sourceRef": source_ref(trigger, "RabbitMQ", source),
        **({"queues": pattern} if pattern else {"queue": trigger.text("queueName")}),
        "measure": measure or None,
        "includeUnacknowledged": False if trigger.flag("excludeUnacknowledged") else None,
        **trigger.workload_target(target, "activationValue", "20"),
    }
    if measure == "PublishRate" and "idle" in trigger.draft.spec and trigger.can_sleep and not trigger.is_input:
        trigger.remark("mode", "comes with a second metric that keeps it awake while messages wait, as KEDA does")
        waiting = block | {"measure": None, "target": {"type": "AverageValue", "averageValue": "1T"}}
        trigger.draft.spec["metrics"].append({"type": "RabbitMQ", "rabbitmq": waiting})
    return {"type": "RabbitMQ", "rabbitmq": block}


def _source(trigger: Trigger) -> Json:
    host, vhost = trigger.required("host", METADATA, AUTH, ENV), trigger.value("vhostName", METADATA, AUTH)
    login: Json = {field: trigger.credential(field, AUTH, ENV) for field in ("username", "password")}
    if resource := trigger.value("workloadIdentityResource", AUTH):
        login = {"azureIdentity": _azure_identity(trigger), "azureResource": resource}
    elif trigger.value("oauthTokenURI", AUTH):
        issuer_tls = certificates(trigger, uses_tls=None) if tls_is_on(trigger, AUTH) else None
        login = {"oauth2": oauth2(trigger, "oauthTokenURI", "clientID", "clientSecret") | {"tls": issuer_tls}}
    if isinstance(host, Reference):
        return {
            "urlFrom": Credential("host", host),
            "vhost": vhost,
            **login,
            "tls": certificates(trigger, uses_tls=None),
        }

    url = Url(trigger, "host", host)
    if "password" in login and not login["password"]:
        login = {"username": url.username, "password": url.password}
    if not any(login.values()) and url.scheme.startswith("amqp"):
        # What AMQP clients, KEDA's among them, try when the address has no login.
        login = {field: Credential(field, "guest") for field in login}
    prefix, in_path = _split_path(url.path)
    return {
        "url": joined(url.origin, prefix if url.scheme.startswith("http") else ""),
        "vhost": vhost or in_path or None,
        **login,
        "tls": certificates(trigger, uses_tls=url.scheme in ("https", "amqps")),
    }


def _azure_identity(trigger: Trigger) -> Json:
    """A broker is none of Azure's own addresses, so an administrator must choose where the token goes, and what for."""
    login, identity = trigger.login, azure_identity(trigger)
    takes_from_workload = any(isinstance(each, Variable) for each in login.parameters.values())
    if not (login.bound_to and identity and identity["clientId"]) or takes_from_workload:
        raise trigger.error(
            "authenticationRef",
            "workloadIdentityResource needs a ClusterTriggerAuthentication with podIdentity azure-workload, an"
            f" identityId and no env, which an administrator has bound to the broker with {BOUND_ADDRESSES}",
        )
    return identity


def _split_path(path: Value) -> tuple[Value, Value]:
    """The management API's prefix, and the virtual host."""
    parts = matched(_PATH, path)
    assert parts is not None
    vhost = parts["vhost"]
    return parts["prefix"], unquote(vhost) if isinstance(vhost, str) else vhost


TRIGGERS = {"rabbitmq": rabbitmq_metric}
