import json
from contextlib import suppress

import pytest

from tests.tools.convert.converting import SAMPLES, Converted, holder, hpa, scaled_object, trigger, workload
from trimtab.manifests.documents import to_yaml
from trimtab.manifests.files import parse_manifests, read_manifests
from trimtab.tools.sandbox.client import RequestError

pytestmark = pytest.mark.xdist_group("cli")

SCALARS = [
    *("y", "N", "on", "Off", "yEs", "~", "null", "Null", "=", "12:30", "1:2:3", "2024-01-02", "2024-01-02T03:04:05Z"),
    *("010", "08", "0o17", "0x1F", "0b11", "-0x1", "1_000", "+1", "1e3", "1E+3", "1.", ".5", "3.0", "1.10", "1e", "0x"),
    *("500m", "1.2.3", "_1", "+", "!!str 5", "'on'", "{<<: {a: 1, b: 1}, b: 2}", "{<<: [{a: 1}, {a: 2}]}"),
    *("{a: 2, <<: {a: 1}}", "{1: a, on: b}"),
]


def as_kubectl_reads(cluster, text):
    return json.loads(cluster.kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", stdin=text).stdout)["spec"]


def test_yaml_means_what_it_means_to_kubectl_both_ways(cluster):
    head = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
    text = head + "spec:\n" + "".join(f"- {scalar}\n" for scalar in SCALARS)
    (ours,) = parse_manifests(text, "in")
    assert json.dumps(ours.get("spec"), sort_keys=True) == json.dumps(as_kubectl_reads(cluster, text), sort_keys=True)

    texts = [
        *SCALARS,
        "",
        " a ",
        "a\n  b\n",
        "a\n\n",
        " a\nb",
        "a\tb",
        "\x1b[0m",
        "Zoë 🚀",
        "\u2028",
        "<<",
        "---",
        "* *",
    ]
    written = {"list": texts, "keys": dict.fromkeys(set(texts) - {"<<"}, 1)}
    assert as_kubectl_reads(cluster, head + to_yaml({"spec": written})) == written


def test_the_api_server_accepts_the_output_and_the_role_opens_one_secret(cluster, api, namespace):
    result = Converted(args=[SAMPLES, "--shadow", "-n", namespace, "--service-account", f"{namespace}/scaler"])
    assert result.status == 0
    assert "never-printed" not in result.stdout + result.stderr
    cluster.kubectl("apply", "--validate=strict", "-f", "-", stdin=result.stdout)
    for printed in result.all("Autoscaler"):
        stored = api.get(printed)
        expected = {"minReplicas": 1} | printed["spec"]
        if "idle" in expected:
            expected["idle"] = {"sleeps": True, "wakes": True, "alwaysActive": False} | expected["idle"]
        assert stored["spec"] == expected
        assert stored["metadata"].get("labels") == printed["metadata"].get("labels")

    def may(verb, resource):
        user = f"--as=system:serviceaccount:{namespace}:scaler"
        return cluster.kubectl("auth", "can-i", verb, resource, "-n", namespace, user, check=False).returncode == 0

    assert [may("get", "secret/prometheus-login"), may("get", "secret/other"), may("list", "secrets")] == [
        True,
        False,
        False,
    ]


def test_the_servers_own_v1_form_of_an_hpa_gives_the_same_autoscaler(cluster, api, namespace):
    metrics = [metric for each in Converted(args=[SAMPLES / "hpas.yaml"]).objects for metric in each["spec"]["metrics"]]
    per_pod = {"metric": {"name": "m"}, "target": {"type": "AverageValue", "averageValue": "5"}}
    described = {"describedObject": {"apiVersion": "v1", "kind": "Service", "name": "a"}}
    metrics += [{"type": "Pods", "pods": per_pod}, {"type": "Object", "object": per_pod | described}]
    metrics.append(metrics.pop(1))  # v1 keeps cpu last
    api.create(hpa(metadata={"namespace": namespace}, metrics=metrics, behavior={"scaleUp": {"selectPolicy": "Min"}}))
    v1, v2 = (
        Converted(cluster.kubectl("get", f"hpa.{version}.autoscaling", "-n", namespace, "-o", "yaml").stdout).one()
        for version in ("v1", "v2")
    )
    assert v1 == v2
    assert len(v1["spec"]["metrics"]) == 7


@pytest.fixture
def install_keda(cluster):
    def definition(kind):
        plural = f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.keda.sh"},
            "spec": {
                "group": "keda.sh",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
            },
        }

    definitions = [definition("ScaledObject"), definition("TriggerAuthentication")]
    yield lambda: cluster.install_crds(definitions)
    for each in definitions:
        with suppress(RequestError):
            cluster.api.delete(each)


def test_the_live_cluster_with_and_without_keda(api, namespace, trimtab, install_keda):
    def names(*args):
        printed = parse_manifests(trimtab("convert", "--cluster", *args).stdout, "stdout")
        return [(each.namespace, each.name) for each in printed if each.kind == "Autoscaler"]

    api.create(hpa(metadata={"namespace": namespace, "labels": {"team": "a"}}))
    assert names() == [(namespace, "web")]

    install_keda()
    for each in read_manifests([SAMPLES / "keda.yaml"]):
        stored = api.create(each.body | {"metadata": {"name": each.name, "namespace": namespace}})
    owner = {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "name": "orders",
        "uid": stored["metadata"]["uid"],
    }
    api.create(hpa(metadata={"name": "keda-hpa-orders", "namespace": namespace, "ownerReferences": [owner]}))
    assert names("-n", namespace) == [(namespace, "web"), (namespace, "orders")]
    assert names("-A", "-l", "team=a") == [(namespace, "web")]


def test_the_live_cluster_gives_the_workloads_environment(api, namespace, trimtab, install_keda):
    install_keda()
    imports = [{"secretRef": {"name": name}} for name in ("login", "other", "absent")]
    metadata = {"addressFromEnv": "ADDRESS", "passwordFromEnv": "PASSWORD", "listName": "jobs"}
    for body in (
        holder("Secret", "login", PASSWORD="never-printed"),
        holder("Secret", "other", OTHER="never-printed"),
        workload({"env": [{"name": "ADDRESS", "value": "localhost:9"}], "envFrom": imports}),
        scaled_object(trigger("redis", **metadata)),
    ):
        api.create(body | {"metadata": body["metadata"] | {"namespace": namespace}})
    done = trimtab("convert", "--cluster")
    (source,) = (each for each in parse_manifests(done.stdout, "stdout") if each.kind == "MetricSource")
    password = {"name": "login", "key": "PASSWORD"}
    assert source.get("spec", "redis") == {"url": "redis://localhost:9/0", "password": password}
    assert "never-printed" not in done.stdout + done.stderr
