"""An HPA's Pods, Object and External metrics, as the queries that prometheus-adapter would send for them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from promql_parser import MatchOp, VectorSelector, parse
from pydantic import Field, ValidationError

from trimtab.api.label_selector import LabelSelector
from trimtab.api.metrics import ExternalMetric, MetricSpec, ObjectMetric, PodsMetric
from trimtab.api.model import Model, describe_errors
from trimtab.manifests.documents import yaml_documents
from trimtab.manifests.draft import Draft, Json, Options
from trimtab.manifests.inputs import Inputs
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.sources import Source
from trimtab.manifests.validation import validated
from trimtab.sources.languages.promql import confine
from trimtab.sources.replies import ReadError

# A host with no dot is a Service in the adapter's namespace. A MetricSource elsewhere needs the full name.
_SHORT_HOST = re.compile("(?<=://)[-a-z0-9]+(?=[:/]|$)")
_ACTION = re.compile(r"<<-?\s*(.*?)\s*-?>>", re.DOTALL)
_BY_INDEX = re.compile(r'index\s+\.LabelValuesByName\s+"(\w+)"')
_OPERATORS = {"In": "=~", "NotIn": "!~", "Exists": "!=", "DoesNotExist": "="}
_GROUP_REFERENCE = re.compile(r"\$\$|\$\{(\w+)\}|\$(\w+)")
_GROUP = re.compile(r"\((?:\?P<\w+>)?[^()]*\)")
_NAME = "[A-Za-z0-9_:]"
Served = PodsMetric | ObjectMetric | ExternalMetric
_FILE_LOGINS = ("token-file", "ca-file", "client-tls-cert-file", "auth-config", "auth-incluster", "header")


class AdapterError(ValueError):
    """Why a metric stays with the adapter."""


class Filter(Model):
    is_: str = Field(default="", alias="is")
    is_not: str = ""


class GroupResource(Model):
    group: str = ""
    resource: str


class Resources(Model):
    template: str = ""
    overrides: dict[str, GroupResource] = Field(default_factory=dict)
    namespaced: bool = True


class Naming(Model):
    matches: str = ""
    as_: str = Field(default="", alias="as")


class AdapterRule(Model):
    series_query: str
    series_filters: tuple[Filter, ...] = ()
    resources: Resources = Resources()
    name: Naming = Naming()
    metrics_query: str = ""


class Config(Model):
    custom_rules: tuple[AdapterRule, ...] = Field(default=(), alias="rules")
    external_rules: tuple[AdapterRule, ...] = ()
    resource_rules: Any = None


class Adapter:
    def __init__(self, inputs: Inputs, options: Options) -> None:
        self._inputs, self._options = inputs, options

    @cached_property
    def config(self) -> Config | None:
        """None if the input has no rules."""
        found = {_parsed(holder, key).model_dump_json(): (holder, key) for holder, key in self._rule_files()}
        if len(found) > 1:
            places = " and ".join(holder.place() for holder, _ in found.values())
            raise AdapterError(f"the input has different rules at {places}")
        return next((_parsed(*each) for each in found.values()), None)

    @cached_property
    def flags(self) -> dict[str, str]:
        """Those of its flags that say how to reach Prometheus."""
        for deployment in self._inputs.all("Deployment"):
            flags = dict(_prometheus_flags(deployment))
            if "url" in flags:
                host, namespace = _SHORT_HOST.search(flags["url"]), self._inputs.namespace_of(deployment)
                if host and namespace:
                    flags["url"] = f"{flags['url'][: host.end()]}.{namespace}{flags['url'][host.end() :]}"
                return flags
        return {}

    @property
    def url(self) -> str:
        if url := self._options.prometheus_url or self.flags.get("url"):
            return url
        raise AdapterError("its Prometheus is not known; add the adapter's Deployment, or give --prometheus-url")

    def _rule_files(self) -> Iterator[tuple[Manifest, str]]:
        for holder in self._inputs.all("ConfigMap"):
            data = holder.get("data")
            for key, text in data.items() if isinstance(data, dict) else ():
                if isinstance(text, str) and "seriesQuery" in text and "metricsQuery" in text:
                    yield holder, key


def _parsed(holder: Manifest, key: str) -> Config:
    try:
        document = next(iter(yaml_documents(holder.get("data", key), f"{holder.title}, key {key}")), (None, None))
        if isinstance(document, ManifestError):
            raise document
        return validated(Config, document[0], holder, ("data", key))
    except ManifestError as error:
        raise AdapterError(f"its rules cannot be read: {str(error).splitlines()[0]}") from None


def _prometheus_flags(deployment: Manifest) -> Iterator[tuple[str, str]]:
    for part in ("command", "args"):
        words = deployment.get("spec", "template", "spec", "containers", 0, part)
        words = [str(word) for word in words] if isinstance(words, list) else []
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word.startswith("--prometheus-"):
                name, has_value, value = word.removeprefix("--prometheus-").partition("=")
                yield name, value if has_value else following


class Matcher(NamedTuple):
    label: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{json.dumps(self.value)}"


def matchers_of(selector: LabelSelector | None) -> list[Matcher]:
    if selector is None:
        return []
    return [Matcher(key, "=", value) for key, value in (selector.match_labels or {}).items()] + [
        Matcher(each.key, _OPERATORS[each.operator], "|".join(each.values or ()))
        for each in selector.match_expressions or ()
    ]


def label_for(kind: str, group: str, rule: AdapterRule) -> str | None:
    """The label that holds the name of an object of this kind."""
    singular = kind.lower()
    spellings = (singular, f"{singular}s", f"{singular}es", f"{singular[:-1]}ies")
    for label, each in rule.resources.overrides.items():
        if each.resource.lower() in spellings:
            return label
    fields = {".Resource": singular, ".Group": re.sub("[-.]", "_", group)}
    return _filled(rule.resources.template, fields) or None


def query_for(series: str, matchers: list[Matcher], group_by: str, rule: AdapterRule) -> str:
    fields = {".Series": series, ".LabelMatchers": ",".join(map(str, matchers)), ".GroupBy": group_by}
    fields |= {f".LabelValuesByName.{each.label}": each.value for each in matchers}
    return _filled(rule.metrics_query, fields).strip()


def stays_within(query: str, namespace: Matcher) -> bool:
    """Whether each selector has this matcher already, so that a source which adds it changes nothing."""
    try:
        confined = confine(query, namespace.label, namespace.value)
    except ReadError:
        return False
    return confined.count(f'{namespace.label} = "{namespace.value}"') == 2 * query.count(str(namespace))


def _filled(template: str, fields: Mapping[str, str]) -> str:
    def fill(action: re.Match[str]) -> str:
        field = _BY_INDEX.sub(r".LabelValuesByName.\1", action[1])
        if field not in fields:
            raise AdapterError(f"its rule has {action[0]}, which cannot be filled in here")
        return fields[field]

    return _ACTION.sub(fill, template)


# Which series a rule would serve under a metric's name. The adapter lists Prometheus's series and renames them. With no
# Prometheus at hand, the renaming is run backwards.


def series_behind(metric: str, rule: AdapterRule) -> tuple[str, bool] | None:
    """The series, and whether the rule names it outright, which shows that it exists."""
    try:
        selector = parse(rule.series_query)
        if not isinstance(selector, VectorSelector):
            raise ValueError
        matchers = [each for each in selector.matchers.matchers if each.name == "__name__"]
        named = [selector.name] if selector.name else [each.value for each in matchers if each.op == MatchOp.Equal]
        patterns = [each.value for each in matchers if each.op == MatchOp.Re]
        listed = [name for pattern in patterns for name in pattern.strip("^$()").split("|")]
        for series in named or [*listed, metric, *_unrenamed(metric, rule)]:
            if (
                re.fullmatch(f"{_NAME}+", series)
                and all(_selects(each.op, each.value, series) for each in matchers)
                and _renamed(series, rule) == metric
            ):
                return series, bool(named)
    except (ValueError, re.error):
        raise AdapterError(f"the rule for {rule.series_query} has a selector or pattern that cannot be read") from None
    return None


def _selects(operator: MatchOp, value: str, series: str) -> bool:
    matches = re.fullmatch(value, series) is not None if operator in (MatchOp.Re, MatchOp.NotRe) else series == value
    return matches == (operator in (MatchOp.Re, MatchOp.Equal))


def _template(rule: AdapterRule) -> str:
    return rule.name.as_ or ("$1" if re.compile(rule.name.matches).groups else "$0")


def _renamed(series: str, rule: AdapterRule) -> str | None:
    match = re.search(rule.name.matches or ".*", series)
    if match is None or not all(
        re.search(each.is_, series) if each.is_ else not re.search(each.is_not, series) for each in rule.series_filters
    ):
        return None
    groups = {str(index): text for index, text in enumerate((match[0], *match.groups()))} | match.groupdict()
    return _GROUP_REFERENCE.sub(
        lambda each: "$" if each[0] == "$$" else groups.get(each[1] or each[2]) or "", _template(rule)
    )


def _unrenamed(metric: str, rule: AdapterRule) -> list[str]:
    """Guesses, which the caller checks by renaming them: the pattern, with the metric's parts in its groups."""
    literals = [re.escape(text) for text in _GROUP_REFERENCE.split(_template(rule))[::3]]
    match = re.fullmatch(f"({_NAME}*)".join(literals), metric)
    if match is None:
        return []
    first, *rest = _GROUP.split(rule.name.matches.removeprefix("^").removesuffix("$"))
    if len(rest) > 4 or len(match.groups()) > 4:
        return []
    return [
        *match.groups(),
        *(
            first + "".join(part + text for part, text in zip(parts, rest, strict=True))
            for parts in product(match.groups(), repeat=len(rest))
        ),
    ]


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


def _candidates(block: Served, rules: Sequence[AdapterRule], namespace: str | None) -> Iterator[_Candidate]:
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


def _subject(block: Served, rule: AdapterRule) -> list[Matcher] | None:
    """None if the rule's series describe no objects of that kind."""
    if isinstance(block, ExternalMetric):
        return []
    if isinstance(block, PodsMetric):
        label = label_for("Pod", "", rule)
        return [Matcher(label, "=~", ".+")] if label else None
    described = block.described_object
    label = label_for(described.kind, described.group, rule)
    return [Matcher(label, "=", described.name)] if label else None


def _in_namespace(block: Served, rule: AdapterRule, namespace: str | None) -> list[Matcher]:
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
