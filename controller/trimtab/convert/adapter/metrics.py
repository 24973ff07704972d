"""An HPA's Pods, Object and External metrics, as the queries that prometheus-adapter would send for them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from trimtab.api.metrics import ExternalMetric, MetricSpec, ObjectMetric, PodsMetric
from trimtab.api.model import describe_errors
from trimtab.convert.adapter.queries import Matcher, label_for, matchers_of, query_for, stays_within
from trimtab.convert.adapter.rules import Adapter, AdapterError, Config, Rule
from trimtab.convert.adapter.series import series_behind
from trimtab.convert.draft import Draft, Json
from trimtab.convert.sources import Source

Served = PodsMetric | ObjectMetric | ExternalMetric
_FILE_LOGINS = ("token-file", "ca-file", "client-tls-cert-file", "auth-config", "auth-incluster", "header")


class _Candidate(NamedTuple):
    query: str
    # The labels that name the described object, and the namespace if the query reads no other.
    label: str
    namespace_label: str | None


def replace_with_queries(metrics: Sequence[MetricSpec], draft: Draft, adapter: Adapter) -> None:
    for index, metric in enumerate(metrics):
        path, block = ("spec", "metrics", index), metric.block
        try:
            if isinstance(block, Served) and block.target and adapter.config:
                draft.spec["metrics"] = list(draft.spec["metrics"])
                draft.spec["metrics"][index] = _as_query(block, adapter.config, draft, adapter)
                draft.remark(
                    path,
                    "becomes prometheus-adapter's own query; NaN now holds the count, where the adapter gives 0",
                )
        except AdapterError as error:
            draft.remark(path, f"still needs its metrics adapter; for prometheus-adapter, {error}")


def _as_query(block: Served, config: Config, draft: Draft, adapter: Adapter) -> Json:
    rules = config.external_rules if isinstance(block, ExternalMetric) else config.custom_rules
    found = list(_candidates(block, rules, draft.namespace))
    if not found:
        raise AdapterError(f"no rule gives a metric named {block.metric.name}")
    # The last rule whose series exists has the name. Only Prometheus knows which that is, and "or" lets it choose.
    label = found[0].label
    found = [each for each in found if each.label == label]
    queries = list(dict.fromkeys(each.query for each in found))
    namespace_label, *others = {each.namespace_label for each in found}
    query = queries[0] if len(queries) == 1 else " or ".join(f"({each})" for each in queries)
    assert block.target is not None
    amount = block.target.value if block.goal.form == "Value" else block.target.average_value
    converted = {
        "sourceRef": {"name": _source(draft, adapter, None if others else namespace_label).name},
        "query": query if isinstance(block, PodsMetric) else f"sum({query})",
        "target": {"type": block.goal.form, "value" if block.goal.form == "Value" else "averageValue": amount},
    }
    if isinstance(block, PodsMetric):
        return {"type": "PrometheusPods", "prometheusPods": converted | {"podLabel": label}}
    return {"type": "Prometheus", "prometheus": converted}


def _candidates(block: Served, rules: Sequence[Rule], namespace: str | None) -> Iterator[_Candidate]:
    """Each query that may be the metric's, the likeliest first."""
    name = block.metric.name.lower() if isinstance(block, ExternalMetric) else block.metric.name
    for rule in reversed(rules):
        behind = series_behind(name, rule)
        subject = _subject(block, rule) if behind else []
        if behind is None or subject is None:
            continue
        series, is_certain = behind
        label = subject[0].label if subject else ""
        here = _in_namespace(block, rule, namespace)
        query = query_for(series, [*matchers_of(block.metric.selector), *here, *subject], label, rule)
        if isinstance(block, ObjectMetric) and subject[0].value not in query:
            raise AdapterError("its rule's query does not select the described object")
        yield _Candidate(query, label, here[0].label if here and stays_within(query, here[0]) else None)
        if is_certain:
            return


def _subject(block: Served, rule: Rule) -> list[Matcher] | None:
    """None if the rule's series describe no objects of that kind."""
    if isinstance(block, ExternalMetric):
        return []
    if isinstance(block, PodsMetric):
        label = label_for("Pod", "", rule)
        return [Matcher(label, "=~", ".+")] if label else None
    described = block.described_object
    label = label_for(described.kind, described.group, rule)
    return [Matcher(label, "=", described.name)] if label else None


def _in_namespace(block: Served, rule: Rule, namespace: str | None) -> list[Matcher]:
    if not rule.resources.namespaced or (
        isinstance(block, ObjectMetric) and block.described_object.kind == "Namespace"
    ):
        return []
    if namespace is None:
        raise AdapterError("the query needs the HPA's namespace; give it with -n")
    if (label := label_for("Namespace", "", rule)) is None:
        raise AdapterError("its rule names no label for the namespace")
    return [Matcher(label, "=", namespace)]


def _source(draft: Draft, adapter: Adapter, namespace_label: str | None) -> Source:
    block = {"url": adapter.url.rstrip("/"), "namespaceLabel": namespace_label}
    try:
        source = Source.of("Prometheus", block, draft.namespace, draft.namespace)
    except ValidationError as error:
        raise AdapterError(f"its address gives no valid MetricSource: {describe_errors(error, 'spec')}") from None
    if flags := [f"--prometheus-{name}" for name in _FILE_LOGINS if name in adapter.flags]:
        draft.remark(
            ("spec", "metrics"),
            f"prometheus-adapter runs with {', '.join(flags)}; add the same login to the MetricSource, from a Secret",
        )
    if namespace_label is None:
        draft.remark(
            ("spec", "metrics"),
            "the rule reads series of other namespaces, so its MetricSource is not confined (namespaceLabel): whoever"
            " writes Autoscalers in this namespace can send it any query",
        )
    draft.sources.append(source)
    return source
