"""The rabbitmq trigger."""

import re
from urllib.parse import unquote

from trimtab.keda.translate.logins import Url, certificates, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.keda.translate.values import Credential, Reference, Value, joined, matched
from trimtab.manifests.draft import Json

_PATH = re.compile("(?P<prefix>.*?)/*(?P<vhost>[^/]*)", re.DOTALL)
_MEASURES = {"QueueLength": "", "MessageRate": "PublishRate", "DeliverGetRate": "DeliverRate"}


def rabbitmq_metric(trigger: Trigger) -> Json:
    trigger.refuse({"useRegex": "a metric reads one queue; give each a trigger, or sum them in a Prometheus query"})
    # The address says the first, and the others only serve useRegex.
    trigger.ignore("protocol", "operation", "pageSize")
    if trigger.text("queueLength", "") and trigger.text("value", ""):
        raise trigger.error("queueLength", "cannot be set with value")
    target = "queueLength" if trigger.text("queueLength", "") else "value"
    measure = trigger.choice("mode", _MEASURES, "QueueLength")
    block = {
        "sourceRef": source_ref(trigger, "RabbitMQ", _source(trigger)),
        "queue": trigger.text("queueName"),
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
    refuse_pod_identity(trigger)
    if trigger.value("oauthTokenURI", AUTH):
        raise trigger.error("authenticationRef", "uses OAuth, with which Trimtab cannot log in to RabbitMQ")
    host, vhost = trigger.required("host", METADATA, AUTH, ENV), trigger.value("vhostName", METADATA, AUTH)
    login = {field: trigger.credential(field, AUTH, ENV) for field in ("username", "password")}
    if isinstance(host, Reference):
        return {
            "urlFrom": Credential("host", host),
            "vhost": vhost,
            **login,
            "tls": certificates(trigger, uses_tls=None),
        }

    url = Url(trigger, "host", host)
    if not login["password"]:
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


def _split_path(path: Value) -> tuple[Value, Value]:
    """The management API's prefix, and the virtual host."""
    parts = matched(_PATH, path)
    assert parts is not None
    vhost = parts["vhost"]
    return parts["prefix"], unquote(vhost) if isinstance(vhost, str) else vhost


TRIGGERS = {"rabbitmq": rabbitmq_metric}
