"""The kubernetes-workload trigger."""

from trimtab.api.selector import Selector, SelectorError
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json

_OPERATORS = {"in": "In", "notin": "NotIn", "exists": "Exists", "absent": "DoesNotExist"}


def pod_count_metric(trigger: Trigger) -> Json:
    try:
        selector = Selector.parse(trigger.text("podSelector"))
    except SelectorError as error:
        raise trigger.error("podSelector", str(error)) from None
    labels, expressions = {}, []
    for each in selector.requirements:
        if each.operator not in _OPERATORS:
            raise trigger.error("podSelector", f"cannot compare with {each.operator}; list the values with `in`")
        if each.operator == "in" and len(each.values) == 1 and each.key not in labels:
            labels[each.key] = each.values[0]
        else:
            expressions.append(
                {"key": each.key, "operator": _OPERATORS[each.operator], "values": [*each.values] or None}
            )
    block = {
        "selector": {"matchLabels": labels or None, "matchExpressions": expressions or None},
        "count": "Nodes" if trigger.flag("groupByNode") else None,
        **trigger.workload_target("value", "activationValue"),
    }
    return {"type": "PodCount", "podCount": block}


TRIGGERS = {"kubernetes-workload": pod_count_metric}
