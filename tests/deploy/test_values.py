import pytest
import yaml

from tests.deploy.rendering import RefusedError, of_kind, only, render
from tests.support.chart import CHART
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.cli.run import run

EXAMPLES = CHART.parent / "examples"
DIGEST = "sha256:" + "ab" * 32
SHARED = {"url": "http://prometheus", "allowedNamespaces": ["shop"]}


def pod_of(deployment):
    return deployment["spec"]["template"]


def container_of(deployment):
    return pod_of(deployment)["spec"]["containers"][0]


def settings_of(deployment):
    """The arguments, as `trimtab run` reads them."""
    return run.make_context("run", container_of(deployment)["args"][1:]).params


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 2}, "replicaCount"),
        ({"livenessProbe": {"timeout": 9}}, "timeout"),
        ({"rbac": {"agregate": False}}, "agregate"),
        ({"namespaces": ["shop", "shop"]}, "namespaces"),
        ({"namespaces": [""]}, "namespaces"),
        ({"namespaces": "shop"}, "namespaces"),
        ({"shards": ["a", "a"]}, "shards"),
        ({"shards": ["a,b"]}, "shards"),
        ({"shards": ["default"]}, "always runs"),
        ({"shards": ["a"], "shardLabel": "tier=web,zone"}, "shardLabel"),
        ({"flags": {"shard-selector": "tier=web"}}, "exactly one shard"),
        ({"flags": {"shard-selector=tier": "web"}}, "shard-selector=tier"),
        ({"flags": {"no-leader-election": True}}, "only the Lease"),
        ({"flags": {"namespace": "shop"}}, "the value namespaces"),
        ({"extraEnv": [{"name": "TRIMTAB_SHARD_SELECTOR", "value": "tier=web"}]}, "exactly one shard"),
        ({"flags": {"job-namespaces": "shop"}}, "the value jobs.namespaces"),
        ({"namespaces": ["shop"], "jobs": {"namespaces": ["ci"]}}, "jobs.namespaces holds ci"),
        ({"image": {"digest": "latest"}}, "digest"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"prometheusSource": {"url": "http://user:password@prometheus"}}, "url"),
        ({"prometheusSource": {"url": "http://prometheus"}}, "prometheusSource.allowedNamespaces is required"),
        ({"prometheusSource": SHARED, "networkPolicy": {"enabled": True}}, "would block"),
        ({"prometheusRule": {"enabled": True, "disabled": ["Flapping"]}}, "TrimtabFlapping"),
        ({"rbac": {"watchedKinds": [{"apiGroup": "", "resources": ["secrets"]}]}}, "apiGroup"),
        ({"rbac": {"watchedKinds": [{"apiGroup": "example.com", "resources": ["*"]}]}}, "resources"),
    ],
)
def test_bad_values_are_refused_with_the_cause(values, named):
    with pytest.raises(RefusedError, match=named):
        render(values)


def test_flags_reach_the_controller():
    flags = {"sync-period": 10, "metric-timeout": 2.5, "max-metric-age": 604800, "log-format": "json"}
    objects = render({"flags": flags, "port": 9000, "namespaces": ["true", "123"]})
    settings = settings_of(only(objects, "Deployment"))
    assert {flag: settings[flag.replace("-", "_")] for flag in flags} == flags
    assert settings["namespace"] == ("123", "true")
    assert settings["http_address"] == ("", 9000)
    assert container_of(only(objects, "Deployment"))["ports"][0]["containerPort"] == 9000
    assert {role["metadata"]["namespace"] for role in of_kind(objects, "Role")} == {"123", "true", "trimtab-system"}


@pytest.mark.parametrize(
    ("image", "reference"),
    [({"tag": "7"}, "example.com/trimtab:7"), ({"tag": "7", "digest": DIGEST}, f"example.com/trimtab@{DIGEST}")],
)
def test_the_image_reference(image, reference):
    objects = render({"image": {"repository": "example.com/trimtab", **image}})
    assert container_of(only(objects, "Deployment"))["image"] == reference


@pytest.mark.parametrize("shards", [[], ["a"], ["b", "a", "true", "7"]])
def test_every_autoscaler_is_in_exactly_one_shard(shards):
    deployments = of_kind(render({"shards": shards, "shardLabel": "tier"}), "Deployment")
    settings = {pod_of(each)["metadata"]["labels"]["trimtab.dev/shard"]: settings_of(each) for each in deployments}
    assert len({each["lease_name"] for each in settings.values()}) == len(shards) + 1
    for labels in [{}, {"other": "a"}, *({"tier": value} for value in ["", "default", "typo", *shards])]:
        takers = [shard for shard, each in settings.items() if each["shard_selector"].matches(labels)]
        assert takers == [labels["tier"] if labels.get("tier") in shards else "default"]


def test_each_shard_is_spread_and_budgeted_by_itself_whatever_labels_are_added():
    clashing = {"trimtab.dev/shard": "x", "app.kubernetes.io/name": "x", "team": "platform"}
    objects = render({"shards": ["a"], "podLabels": clashing, "commonLabels": clashing})
    budgets = {each["metadata"]["name"]: each["spec"]["selector"] for each in of_kind(objects, "PodDisruptionBudget")}
    pods = {each["metadata"]["name"]: pod_of(each) for each in of_kind(objects, "Deployment")}
    assert len(pods) == 2
    for deployment in of_kind(objects, "Deployment"):
        name, selector = deployment["metadata"]["name"], deployment["spec"]["selector"]
        wanted = selector["matchLabels"].items()
        assert [other for other, pod in pods.items() if wanted <= pod["metadata"]["labels"].items()] == [name]
        assert budgets[name] == selector
        assert [each["labelSelector"] for each in pods[name]["spec"]["topologySpreadConstraints"]] == [selector] * 2
        assert pods[name]["metadata"]["labels"]["team"] == "platform"


@pytest.mark.parametrize("allowed", [[], ["shop"], ["*"]])
def test_the_shared_prometheus_is_open_to_the_listed_namespaces(allowed):
    source = only(render({"prometheusSource": SHARED | {"allowedNamespaces": allowed}}), "MetricSource")
    assert source["spec"]["allowedNamespaces"] == allowed


def test_the_shared_prometheus_can_confine_queries_to_their_namespace():
    def block(**values):
        source = only(render({"prometheusSource": SHARED | values}), "MetricSource")
        return MetricSourceSpec.model_validate(source["spec"]).block

    assert block().namespace_label is None
    assert block(namespaceLabel="tenant").namespace_label == "tenant"


def test_an_upgrade_with_reused_values_may_lack_the_newer_keys():
    objects = render(
        {"prometheusSource": SHARED | {"namespaceLabel": None}, "rbac": {"podDeletionCost": None}, "jobs": None}
    )
    assert only(objects, "MetricSource")["spec"]["prometheus"] == {"url": SHARED["url"]}


def test_an_upgrade_with_reused_values_does_not_leave_prometheus_open_unasked():
    reused = SHARED | {"allowedNamespaces": ["*"], "namespaceLabel": None}
    with pytest.raises(RefusedError, match="would keep prometheusSource open"):
        render({"prometheusSource": reused})
    assert of_kind(render({"prometheusSource": reused | {"namespaceLabel": ""}}), "MetricSource")


def test_argo_cd_is_given_no_hook_which_it_would_leave_out_of_the_sync_status():
    objects = render({"prometheusSource": SHARED, "crds": {"enabled": True}})
    assert of_kind(objects, "MetricSource")
    assert [each for each in objects if "helm.sh/hook" in each["metadata"].get("annotations", {})] == []


def test_the_network_policy_allows_dns_on_openshift_too():
    rules = only(render({"networkPolicy": {"enabled": True}}), "NetworkPolicy")["spec"]["egress"]
    peers = {(port["protocol"], port["port"]): rule.get("to") for rule in rules for port in rule["ports"]}
    openshift_dns = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "openshift-dns"}}}]
    for protocol in ("UDP", "TCP"):
        assert peers[protocol, 53] is None
        assert peers[protocol, 5353] == openshift_dns


@pytest.mark.parametrize(
    ("values", "places"),
    [
        ({}, set()),
        ({"jobs": {"namespaces": ["ci"]}}, {"ci"}),
        ({"jobs": {"namespaces": ["*"]}}, {None}),
        ({"jobs": {"namespaces": ["*"]}, "namespaces": ["ci", "shop"]}, {"ci", "shop"}),
    ],
)
def test_jobs_may_be_created_only_where_they_are_turned_on(values, places):
    roles = [each for each in render(values) if any("jobs" in rule["resources"] for rule in each.get("rules", []))]
    assert {role["metadata"].get("namespace") for role in roles} == places


def test_releases_share_no_object():
    values = {"namespaces": ["shop"], "rbac": {"secretNamespaces": ["shop"]}, "dashboard": {"enabled": True}}
    identities, dashboards = [], set()
    for name, namespace in [("trimtab", "a"), ("trimtab", "b"), ("b-c", "a"), ("c", "a-b")]:
        objects = render(values, name=name, namespace=namespace)
        identities += [(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in objects]
        dashboards |= set(only(objects, "ConfigMap")["data"])
    assert len(set(identities)) == len(identities)
    assert len(dashboards) == 4


def test_the_confined_example_makes_nothing_cluster_wide():
    objects = render(yaml.safe_load((EXAMPLES / "confined.yaml").read_text()))
    assert {each["metadata"].get("namespace") for each in objects} == {"shop", "checkout", "trimtab-system"}


def test_a_probes_timing_can_be_set_and_the_group_is_not_root():
    container = container_of(only(render({"startupProbe": {"failureThreshold": 300}}), "Deployment"))
    timing = {"periodSeconds": 2, "timeoutSeconds": 5, "failureThreshold": 300}
    assert container["startupProbe"] == {"httpGet": {"path": "/healthz", "port": "http"}, **timing}
    assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
    assert container["securityContext"]["runAsGroup"] == 65532
