"""Metrics as autoscaling/v2beta1 and the annotation of autoscaling/v1 spell them."""

from typing import Any

from trimtab.api.label_selector import LabelSelector
from trimtab.api.metrics import ObjectReference
from trimtab.api.model import Model, PositiveCount, one_block_per_type
from trimtab.api.quantity import PositiveQuantity, Quantity

Json = dict[str, Any]


def _target(utilization: int | None = None, average: object = None, value: object = None) -> Json:
    if utilization is not None:
        return {"type": "Utilization", "averageUtilization": utilization, "averageValue": average}
    if value is not None:
        return {"type": "Value", "value": value, "averageValue": average}
    return {"type": "AverageValue", "averageValue": average}


def _metric(name: str, selector: LabelSelector | None) -> Json:
    return {"name": name, "selector": selector.to_json() if selector else None}


class _Resource(Model):
    name: str
    container: str | None = None
    target_average_utilization: PositiveCount | None = None
    target_average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        target = _target(self.target_average_utilization, self.target_average_value)
        return {"name": self.name, "container": self.container, "target": target}


class _Pods(Model):
    metric_name: str
    selector: LabelSelector | None = None
    target_average_value: PositiveQuantity

    def as_v2(self) -> Json:
        return {
            "metric": _metric(self.metric_name, self.selector),
            "target": _target(average=self.target_average_value),
        }


class _Object(Model):
    target: ObjectReference
    metric_name: str
    selector: LabelSelector | None = None
    target_value: Quantity | None = None
    average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        # This version requires targetValue, and ignores it when averageValue is set.
        value = self.target_value if self.average_value is None else None
        return {
            "describedObject": self.target.to_json(),
            "metric": _metric(self.metric_name, self.selector),
            "target": _target(average=self.average_value, value=value),
        }


class _External(Model):
    metric_name: str
    metric_selector: LabelSelector | None = None
    target_value: PositiveQuantity | None = None
    target_average_value: PositiveQuantity | None = None

    def as_v2(self) -> Json:
        target = _target(average=self.target_average_value, value=self.target_value)
        return {"metric": _metric(self.metric_name, self.metric_selector), "target": target}


_BLOCKS = {
    "Resource": "resource",
    "ContainerResource": "container_resource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}


class OldMetric(Model):
    type: str
    resource: _Resource | None = None
    container_resource: _Resource | None = None
    pods: _Pods | None = None
    object: _Object | None = None
    external: _External | None = None

    rules = one_block_per_type(_BLOCKS)

    def as_v2(self) -> Json:
        if self.type not in _BLOCKS:
            return {"type": self.type}
        return {"type": self.type, self.type[0].lower() + self.type[1:]: getattr(self, _BLOCKS[self.type]).as_v2()}
