"""The triggers for Redis's lists and streams: on one server, behind Sentinel, or in a Cluster."""

from trimtab.keda.translate.logins import certificates, listed, refuse_pod_identity, tls_is_on
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Place, Trigger
from trimtab.keda.translate.values import Value, joined
from trimtab.manifests.draft import Json

# Where a cluster's pods have their addresses. A Service's own address is none of the servers'.
_PRIVATE_HOSTS = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "*.svc.cluster.local"]


def redis_list_metric(trigger: Trigger) -> Json:
    trigger.remark(
        "listName",
        "if this is a queue of Celery, BullMQ, Sidekiq or RQ, its running and due jobs now count too;"
        " framework: None counts the key alone, as KEDA does",
    )
    block = {"list": trigger.text("listName"), **trigger.workload_target("listLength", "activationListLength", "5")}
    return {"type": "Redis", "redis": {"sourceRef": _source(trigger), **block}}


def redis_stream_metric(trigger: Trigger) -> Json:
    group = trigger.text("consumerGroup", "") or None
    if group is None:
        target = "streamLength"
    elif trigger.number("lagCount", "0"):
        target = "lagCount"
        trigger.remark(target, "now also covers pending entries, so that busy workers stay")
    else:
        target = "pendingEntriesCount"
        trigger.remark(target, "now also covers entries that no worker has read, so a backlog asks for more replicas")
    block = {
        "stream": trigger.text("stream"),
        "group": group,
        # Workers often make both when they start. KEDA fails without them only where it counts pending entries.
        "whenMissing": None if target == "pendingEntriesCount" else "Zero",
        **trigger.workload_target(target, "activationLagCount", "5"),
    }
    return {"type": "Redis", "redis": {"sourceRef": _source(trigger), **block}}


def _source(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    uses_tls = trigger.flag("enableTLS") or tls_is_on(trigger, AUTH)
    source: Json = {
        **_login(trigger, "username", "password", METADATA, ENV, AUTH),
        "tls": certificates(trigger, uses_tls=uses_tls),
    }
    addresses = _addresses(trigger)
    if "sentinel" in trigger.spec.type:
        source["sentinel"] = {"addresses": listed(addresses), **_sentinel(trigger)}
    elif "cluster" in trigger.spec.type:
        source["cluster"] = {"addresses": listed(addresses)}
    else:
        first = addresses.partition(",")[0].strip() if isinstance(addresses, str) else addresses
        url = joined("rediss://" if uses_tls else "redis://", first, f"/{_database(trigger)}")
        return source_ref(trigger, "Redis", {"url": url, **source})
    trigger.remark(
        None,
        "the servers that these addresses name may be anywhere in the private ranges (allowedHosts), where KEDA"
        " follows them to any host; narrow that to your pods' range, or widen it",
    )
    source |= {"allowedHosts": _PRIVATE_HOSTS, "tls": (source["tls"] or {}) if uses_tls else None}
    return source_ref(trigger, "Redis", source)


def _login(trigger: Trigger, username_key: str, password_key: str, *places: Place) -> Json:
    username, password = (trigger.credential(key, *places) for key in (username_key, password_key))
    if username and not password:
        trigger.remark(username_key, f"passed over, since without {password_key} KEDA does not log in either")
    return {"username": password and username, "password": password}


def _addresses(trigger: Trigger) -> Value:
    if addresses := trigger.value(("address", "addresses"), METADATA, AUTH, ENV):
        return addresses
    hosts = trigger.value(("host", "hosts"), METADATA, ENV, AUTH)
    if hosts is None:
        return trigger.required(("address", "addresses"), METADATA, AUTH, ENV)
    ports = trigger.required(("port", "ports"), METADATA, ENV, AUTH)
    host_list, port_list = (each if isinstance(each, list) else [each] for each in (listed(hosts), listed(ports)))
    if len(host_list) != len(port_list):
        raise trigger.error("ports", "must be as many as the hosts")
    pairs = [joined(host, ":", port) for host, port in zip(host_list, port_list, strict=True)]
    return joined(*[part for pair in pairs for part in (",", pair)][1:])


def _sentinel(trigger: Trigger) -> Json:
    return {
        "masterName": trigger.required("sentinelMaster", METADATA, AUTH, ENV),
        "database": _database(trigger) or None,
        **_login(trigger, "sentinelUsername", "sentinelPassword", METADATA, AUTH, ENV),
    }


def _database(trigger: Trigger) -> int:
    return int(trigger.number("databaseIndex", "0"))


TRIGGERS = {
    "redis": redis_list_metric,
    "redis-sentinel": redis_list_metric,
    "redis-cluster": redis_list_metric,
    "redis-streams": redis_stream_metric,
    "redis-sentinel-streams": redis_stream_metric,
    "redis-cluster-streams": redis_stream_metric,
}
