"""HPAs whose metrics prometheus-adapter serves."""

import json

import pytest

from tests.tools.convert.converting import Converted, dry_run, holder, hpa, target, workload

SUM = "sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)"
RATE = "sum(rate(<<.Series>>{<<.LabelMatchers>>}[2m])) by (<<.GroupBy>>)"
BY_NAME = {"template": "<<.Resource>>"}
REQUESTS = {
    "seriesQuery": 'requests_total{ns!=""}',
    "resources": {
        "overrides": {"ns": {"resource": "namespace"}, "p": {"resource": "pods"}, "i": {"resource": "ingresses"}}
    },
    "name": {"matches": "^(.*)_total$", "as": "${1}_per_second"},
    "metricsQuery": RATE,
}
EVERYTHING = [
    {
        "seriesQuery": '{namespace!="",__name__!~"^container_.*"}',
        "seriesFilters": [{"isNot": "_total$"}],
        "metricsQuery": SUM,
    },
    {
        "seriesQuery": '{namespace!="",__name__!~"^container_.*"}',
        "name": {"matches": "^(.*)_total$"},
        "metricsQuery": RATE,
    },
]


def metric(kind, name, selector=None, **more):
    return {"type": kind, kind.lower(): {"metric": {"name": name, "selector": selector}, **target("5"), **more}}


def adapter(*args, **config):
    deployment = workload({"args": ["--prometheus-url=http://prometheus:9090/", *args]})
    deployment["metadata"] = {"name": "adapter", "namespace": "monitoring"}
    return holder("ConfigMap", "adapter", **{"config.yaml": json.dumps(config)}), deployment


def converted(given, *args, **config):
    return Converted(hpa(metrics=[given]), *adapter(*args, **config), args=["-n", "shop"])


def test_a_pods_metric_becomes_a_query_with_a_series_for_each_pod(api):
    result = converted(metric("Pods", "requests_per_second", {"matchLabels": {"verb": "GET"}}), rules=[REQUESTS])
    query = 'sum(rate(requests_total{verb="GET",ns="shop",p=~".+"}[2m])) by (p)'
    assert result.metric == {"query": query, "podLabel": "p", **target("5")}
    assert result.source == {"url": "http://prometheus.monitoring:9090", "namespaceLabel": "ns"}
    dry_run(api, result)


def test_a_source_is_not_confined_if_that_would_change_the_query():
    joined = REQUESTS | {"metricsQuery": f"{RATE} / scalar(cluster_capacity)"}
    result = converted(metric("Pods", "requests_per_second"), rules=[joined])
    assert "namespaceLabel" not in result.source
    assert "is not confined" in result.stderr


def test_an_object_metric_selects_its_object():
    described = {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "front"}
    result = converted(metric("Object", "requests_per_second", describedObject=described), rules=[REQUESTS])
    assert result.metric == {"query": 'sum(sum(rate(requests_total{ns="shop",i="front"}[2m])) by (i))', **target("5")}


@pytest.mark.parametrize(("namespaced", "matcher"), [(True, ',namespace="shop"'), (False, "")])
def test_an_external_metric_is_summed_as_the_hpa_sums_it(namespaced, matcher):
    rule = {
        "seriesQuery": '{__name__=~"^(depth|lag)$"}',
        "resources": BY_NAME | {"namespaced": namespaced},
        "metricsQuery": "max(<< .Series >>{<<.LabelMatchers>>}) by (queue)",
    }
    selector = {"matchExpressions": [{"key": "queue", "operator": "In", "values": ["a", "b"]}]}
    result = converted(metric("External", "Depth", selector), externalRules=[rule])
    assert result.metric["query"] == f'sum(max(depth{{queue=~"a|b"{matcher}}}) by (queue))'


def test_where_several_series_could_have_the_name_the_last_rules_comes_first():
    rules = [rule | {"resources": BY_NAME} for rule in EVERYTHING]
    matchers = '{namespace="shop",pod=~".+"}'
    assert converted(metric("Pods", "jobs"), rules=rules).metric["query"] == (
        f"(sum(rate(jobs_total{matchers}[2m])) by (pod)) or (sum(jobs{matchers}) by (pod))"
    )
    assert " or " not in converted(metric("Pods", "requests_per_second"), rules=[*rules, REQUESTS]).metric["query"]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"name": {}}, "no rule gives a metric named requests_per_second"),
        ({"metricsQuery": "<<range .GroupBySlice>>"}, "its rule has <<range .GroupBySlice>>"),
        ({"name": {"matches": "("}}, "a selector or pattern that cannot be read"),
        ({"nmae": {}}, "its rules cannot be read"),
    ],
)
def test_a_metric_that_cannot_be_a_query_stays_with_the_adapter(rule, reason):
    result = converted(metric("Pods", "requests_per_second"), rules=[REQUESTS | rule])
    assert result.spec["metrics"][0]["type"] == "Pods"
    assert "still needs its metrics adapter" in result.stderr
    assert reason in result.stderr
    assert not result.all("MetricSource")


def test_the_address_can_be_given_and_the_adapters_login_gets_a_note():
    given = metric("Pods", "requests_per_second")
    documents = (hpa(metrics=[given], metadata={"namespace": "shop"}), adapter(rules=[REQUESTS])[0])
    assert "give --prometheus-url" in Converted(*documents).stderr
    assert Converted(*documents, args=["--prometheus-url", "http://localhost:9"]).source["url"] == "http://localhost:9"
    assert (
        "runs with --prometheus-token-file"
        in converted(given, "--prometheus-token-file", "/t", rules=[REQUESTS]).stderr
    )
