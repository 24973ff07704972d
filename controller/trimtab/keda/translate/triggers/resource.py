"""The cpu and memory triggers."""

from trimtab.api.quantity import QuantityError, to_nano
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json


def resource_metric(trigger: Trigger) -> Json:
    # metadata.type is the spelling from before metricType.
    form = trigger.spec.metric_type or trigger.text("type", "")
    target: Json
    if form == "Utilization":
        target = {"type": form, "averageUtilization": trigger.count("value")}
    elif form == "AverageValue":
        target = {"type": form, "averageValue": _positive_quantity(trigger, "value")}
    else:
        raise trigger.error("metricType", f"must be Utilization or AverageValue for {trigger.spec.type}")
    if container := trigger.text("containerName", ""):
        block = {"name": trigger.spec.type, "container": container, "target": target}
        return {"type": "ContainerResource", "containerResource": block}
    return {"type": "Resource", "resource": {"name": trigger.spec.type, "target": target}}


def _positive_quantity(trigger: Trigger, key: str) -> str:
    try:
        if to_nano(trigger.text(key)) > 0:
            return trigger.text(key)
    except QuantityError as error:
        raise trigger.error(key, str(error)) from None
    raise trigger.error(key, "must be greater than 0")


TRIGGERS = {"cpu": resource_metric, "memory": resource_metric}
