"""One unit for each kind of KEDA trigger. A unit returns an entry of `metrics`."""

from collections.abc import Callable
from difflib import get_close_matches

from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers.azure import azure_queue_metric, service_bus_metric
from trimtab.keda.translate.triggers.cron import cron_metric
from trimtab.keda.translate.triggers.external import external_metric
from trimtab.keda.translate.triggers.kafka import kafka_metric
from trimtab.keda.translate.triggers.metrics_api import metrics_api_metric
from trimtab.keda.translate.triggers.prometheus import prometheus_metric
from trimtab.keda.translate.triggers.pub_sub import pub_sub_metric
from trimtab.keda.translate.triggers.rabbitmq import rabbitmq_metric
from trimtab.keda.translate.triggers.redis import redis_list_metric, redis_stream_metric
from trimtab.keda.translate.triggers.resource import resource_metric
from trimtab.keda.translate.triggers.sql import mysql_metric, postgresql_metric
from trimtab.keda.translate.triggers.sqs import sqs_metric
from trimtab.manifests.draft import Json
from trimtab.manifests.manifest import ManifestError

Unit = Callable[[Trigger], Json]

PER_POD: dict[str, Unit] = {"cpu": resource_metric, "memory": resource_metric}
FROM_SOURCES: dict[str, Unit] = {
    "prometheus": prometheus_metric,
    "redis": redis_list_metric,
    "redis-sentinel": redis_list_metric,
    "redis-cluster": redis_list_metric,
    "redis-streams": redis_stream_metric,
    "redis-sentinel-streams": redis_stream_metric,
    "redis-cluster-streams": redis_stream_metric,
    "rabbitmq": rabbitmq_metric,
    "kafka": kafka_metric,
    "apache-kafka": kafka_metric,
    "aws-sqs-queue": sqs_metric,
    "postgresql": postgresql_metric,
    "mysql": mysql_metric,
    "metrics-api": metrics_api_metric,
    "azure-servicebus": service_bus_metric,
    "azure-queue": azure_queue_metric,
    "gcp-pubsub": pub_sub_metric,
    "external": external_metric,
    "external-push": external_metric,
}
UNITS = PER_POD | FROM_SOURCES | {"cron": cron_metric}


def convert_triggers(triggers: list[Trigger], *, cache_seconds: int | None = None, apart: bool = False) -> list[Json]:
    """Adds them to the draft, or raises the faults of all. Returns the blocks of the metrics that have a source.

    Cron triggers share one metric, whose value is the largest of theirs, unless they are to be kept `apart`.
    """
    blocks, faults, shared_cron = [], [], None
    for trigger in triggers:
        try:
            entry = _convert_trigger(trigger)
        except ManifestError as error:
            faults.append(str(error))
            continue
        if trigger.spec.type in FROM_SOURCES:
            blocks += [block for key, block in entry.items() if key != "type"]
            blocks[-1]["cacheSeconds"] = cache_seconds if trigger.spec.use_cached_metrics else None
        elif "cron" in entry and not (apart or trigger.is_input):
            if shared_cron:
                shared_cron["windows"] += entry["cron"]["windows"]
                continue
            shared_cron = entry["cron"]
        trigger.draft.spec["metrics"].append({"name": trigger.spec.name, **entry} if trigger.is_input else entry)
    if faults:
        raise ManifestError("\n".join(faults))
    return blocks


def _convert_trigger(trigger: Trigger) -> Json:
    kind = trigger.spec.type
    if kind in UNITS:
        entry = UNITS[kind](trigger)
        trigger.remark_on_unread_keys()
        return entry
    if meant := get_close_matches(kind[:80].lower(), UNITS, n=1, cutoff=0.85):
        raise trigger.error("type", f"unknown trigger; did you mean {meant[0]}?")
    raise trigger.error(
        "type",
        f"{kind} triggers cannot be converted; if Prometheus, a web page or an external scaler has the same figure,"
        " use a prometheus, metrics-api or external trigger",
    )
