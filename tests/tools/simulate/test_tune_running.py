"""`trimtab tune NAME`, against a real control plane and a real Prometheus."""

import json
import re
import shlex
import shutil
import subprocess
import time

import numpy as np
import pytest
import urllib3

from tests.deploy.rendering import of_kind, render
from tests.servers.cluster import Cluster
from tests.servers.prometheus import Exporter, PrometheusServer
from tests.support.builders import as_hpa, autoscaler, cpu_metric, create_pod, deployment, external_metric, pod
from tests.tools.convert.converting import Converted, prometheus, scaled_object, trigger
from tests.tools.simulate.cases import invoke
from trimtab.api import API_VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.keda import MADE_FOR_KEDA, SPEC_ANNOTATION
from trimtab.api.metrics import ObjectReference
from trimtab.cli.simulate import tune
from trimtab.decide.forecast.archive import pack
from trimtab.decide.forecast.load import demand_key
from trimtab.decide.forecast.series import Snapshot
from trimtab.tools.kubectl import Kubectl
from trimtab.tools.sandbox import binaries
from trimtab.tools.sandbox.pods import container
from trimtab.tools.simulate.tune.recorded import pod_names

pytestmark = pytest.mark.xdist_group("tune-running")
URL = "http://prometheus.monitoring.svc:9090/prom"
PROXY = "/api/v1/namespaces/monitoring/services/http:prometheus:9090/proxy/prom"
LAST = "--last=1h"
OLD, NEW = "web-7d9f8b6c5d-x2x4z", "web-7d9f8b6c5d-bcdfg"
NEW_IS_READY = 1800


def write_past(folder, now):
    """For two hours: OLD uses 3 cores. NEW uses 1, and 1 more for its first 2 minutes. A neighbour uses 50."""
    lines = ["# TYPE container_cpu_usage_seconds counter"]
    for name, age, cores, burn in [(OLD, 7200, 3, 0), (NEW, NEW_IS_READY, 1, 120), ("web-api-5c6d-x2x4z", 7200, 50, 0)]:
        for job, named in [("kubelet", "app"), ("cadvisor", "app"), ("kubelet", "")]:
            series = (
                f'container_cpu_usage_seconds_total{{namespace="shop",pod="{name}",container="{named}",job="{job}"}}'
            )
            lines += [f"{series} {cores * t + min(t, burn)} {now - age + t}" for t in range(0, age + 1, 15)]
    (folder / "past.txt").write_text("\n".join([*lines, "# EOF", ""]))
    command = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "past.txt", "prometheus-data"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A cluster of its own, since -A sees everything."""
    if not shutil.which("promtool"):
        pytest.skip("needs promtool, from Debian's package prometheus")
    folder = tmp_path_factory.mktemp("past")
    with Cluster() as cluster, Exporter() as exporter:
        cluster.install_crds(
            each
            for each in of_kind(render({"keda": {"crds": True}}), "CustomResourceDefinition")
            if "keda" in each["spec"]["group"]
        )
        for namespace in ("shop", "monitoring"):
            cluster.create_namespace(namespace)
        app = container(resources={"requests": {"cpu": "500m"}, "limits": {"cpu": "2"}})
        cluster.api.create(deployment("shop", containers=[app]))
        create_pod(cluster.api, pod("shop", NEW, containers=[app], age=NEW_IS_READY))
        write_past(folder, int(time.time()))
        starting = pod("shop", "web-7d9f8b6c5d-hjklm", containers=[app], age=0)
        stored = cluster.api.create(starting)
        created = np.datetime64(stored["metadata"]["creationTimestamp"].removesuffix("Z"))
        starting["status"]["conditions"][0]["lastTransitionTime"] = f"{created + np.timedelta64(90, 's')}Z"
        cluster.api.patch(stored, {"status": starting["status"]}, "status")
        cluster.api.create(source("main", url=URL))
        with PrometheusServer(folder, exporter, "/prom") as server:
            yield cluster, server.url


def source(name, **block):
    spec = {"type": "Prometheus", "prometheus": block, "allowedNamespaces": ["shop"]}
    return {
        "apiVersion": API_VERSION,
        "kind": "MetricSource",
        "metadata": {"namespace": "monitoring", "name": name},
        "spec": spec,
    }


class User:
    def __init__(self, cluster, url):
        self.cluster, self.api, self.url, self.calls, self.made = cluster, cluster.api, url, [], []

    def create(self, body):
        self.made.append(self.api.create(body | {"metadata": {"namespace": "shop"} | body["metadata"]}))
        return self.made[-1]

    def tune(self, *args):
        return invoke(tune, *args, LAST)

    def apply(self, result):
        assert result.exit_code == 0, result.stderr
        program, *arguments = shlex.split(result.stdout)
        self.cluster.run(program, *arguments)


@pytest.fixture
def user(shop, monkeypatch, tmp_path):
    user, run = User(*shop), Kubectl.run

    def through_the_proxy(kubectl, verb, arguments, flags):
        """The API server proxies to no loopback address, so this one hop is made for it."""
        user.calls.append(f"{verb} {arguments} {flags}")
        if (path := flags.get("raw", "")).startswith(f"{PROXY}/"):
            with urllib3.PoolManager() as pool:
                return pool.request("GET", user.url + path.removeprefix(PROXY)).data
        return run(kubectl, verb, arguments, flags)

    monkeypatch.setattr(Kubectl, "run", through_the_proxy)
    monkeypatch.setenv("PATH", str(binaries.binary("kubectl").parent))
    monkeypatch.setenv("HOME", str(user.cluster.directory))
    monkeypatch.setenv("KUBECONFIG", str(user.cluster.kubeconfig))
    monkeypatch.chdir(tmp_path)
    yield user
    for each in reversed(user.made):
        user.api.delete(each)


def query_metric(query, source="main"):
    block = {"sourceRef": {"namespace": "monitoring", "name": source}, "query": query}
    return {"type": "Prometheus", "prometheus": block | {"target": {"type": "AverageValue", "averageValue": "10"}}}


@pytest.mark.slow
def test_an_hpa_is_tuned_with_nothing_but_its_name(user):
    hpa = user.create(as_hpa(autoscaler(deployment("shop"), external_metric(), cpu_metric(20), maxReplicas=99)))
    result = user.tune("web", "-n", "shop")
    for found in [
        "the load is from MetricSource monitoring/main",
        "a pod requests 0.5 cores and is limited to 2",
        "a pod can serve 2, its limit",
        "a pod takes 1m 30s to start, as the newest did",
        "a new pod burns 1 of CPU until 2m after it is ready",
        "only cpu is replayed",
        "with a decision every 15 s",
    ]:
        assert found in result.stderr
    assert re.search(r"its peak (4\.\d+|5)\.", result.stderr)
    user.apply(result)
    spec = user.api.get(hpa)["spec"]
    assert spec["metrics"] == [external_metric(), cpu_metric(80)]
    assert spec["behavior"]["scaleDown"]["stabilizationWindowSeconds"] == 300


@pytest.mark.slow
def test_a_scaled_object_is_patched_in_its_own_fields_or_else_in_its_annotation(user):
    cron = trigger("cron", timezone="UTC", start="0 0 1 1 *", end="1 0 1 1 *", desiredReplicas="1")
    body = scaled_object(cron, prometheus(serverAddress=URL, query="vector(400) # it's $(here)"))
    scaled = user.create(body)
    user.apply(user.tune("so/web", "-n", "shop", "--capacity=50"))
    spec = user.api.get(scaled)["spec"]
    assert [each["metadata"].get("threshold") for each in spec["triggers"]] == [None, "40"]
    behavior = spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"]
    assert behavior == {"scaleDown": {"stabilizationWindowSeconds": 300}}

    # Once Trimtab serves it, an annotation that sets the target would override the trigger's.
    annotation = json.dumps({"metrics": [{}, {"prometheus": {"target": {"averageValue": "5"}}}]})
    served = Converted(user.api.patch(scaled, {"metadata": {"annotations": {SPEC_ANNOTATION: annotation}}})).one()
    user.create(served | {"metadata": {"name": "web", "labels": {MADE_FOR_KEDA: "trimtab"}}})
    user.apply(user.tune("autoscaler/web", "-n", "shop", "--capacity=100", "--prometheus", user.url))
    assert Converted(user.api.get(scaled)).metric["target"]["averageValue"] == "80"


@pytest.mark.slow
def test_workloads_are_ranked_by_the_cores_that_could_be_saved_and_no_login_is_borrowed(user):
    login = source("locked", url=URL, bearerToken={"name": "token", "key": "token"})
    user.create(login)
    user.create(source("outside", url=user.url))
    user.create(autoscaler(deployment("shop"), cpu_metric(20), maxReplicas=99))
    metrics = {
        "queue": external_metric(),
        "locked": query_metric("1", "locked"),
        "outside": query_metric("1", "outside"),
    }
    for name, metric in metrics.items():
        queue = user.create(autoscaler(user.create(deployment("shop", name)), metric, maxReplicas=99))
        if name == "queue":
            spec = AutoscalerSpec.model_validate(queue["spec"])
            past = Snapshot.of(int(time.time() // 60) - 50, np.full(50, 199_000.0))
            series = pack(demand_key(spec, spec.metrics[0]), "queue", past).to_json()
            stored = {"format": 1, "autoscalerUid": queue["metadata"]["uid"], "series": [series]}
            user.create(
                {"apiVersion": API_VERSION, "kind": "DemandHistory", "metadata": {"name": name}, "spec": stored}
            )

    result = user.tune("-A")
    _, web, queue = map(str.split, result.stdout.splitlines())
    assert web[1] == "autoscaler/web" and float(web[2]) > 3 * float(web[3])
    assert queue[:5] == ["shop", "autoscaler/queue", "20.0", "20.0", "0%"]
    assert "monitoring/locked: it has a login" in result.stderr and "is called only if you name it" in result.stderr
    assert not [call for call in user.calls if "secret" in call.lower()]

    result = user.tune("queue", "-n", "shop", "--capacity=25")
    assert "the load is from the DemandHistory queue" in result.stderr
    user.apply(result)
    assert user.api.get(user.api.path(API_VERSION, "Autoscaler", "shop", "queue"))["spec"]["metrics"] == [
        external_metric(average_value="20")
    ]


@pytest.mark.slow
def test_without_a_source_prometheus_is_sought_among_the_services(user):
    metadata = {"name": "prometheus-operated", "labels": {"operated-prometheus": "true"}}
    ports = [{"name": "web", "port": 9090}]
    user.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": ports}})
    user.create({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata})
    user.create(autoscaler(user.create(deployment("shop", "unrecorded")), cpu_metric()))
    result = user.tune("unrecorded", "-n", "shop")
    assert result.exit_code == 1 and "pass --prometheus URL" in result.stderr
    # The API server has understood the path, and found the Service's port.
    assert "Service shop/prometheus-operated: (ServiceUnavailable): no endpoints available" in result.stderr


@pytest.mark.slow
def test_a_per_pod_query_is_summed_over_the_workloads_own_pods(user):
    block = query_metric('sum by (pod) (irate(container_cpu_usage_seconds_total{job="cadvisor"}[1m])) # all')
    user.create(autoscaler(deployment("shop"), {"type": "PrometheusPods", "prometheusPods": block["prometheus"]}))
    assert "its peak 5." in user.tune("web", "-n", "shop").stderr


@pytest.mark.parametrize(
    ("kind", "name", "own", "other"),
    [
        ("Deployment", "web", "web-7d9f8b6c5d-x2x4z", "web-api-7d9f8b6c5d-x2x4z"),
        ("Deployment", "a.b", "a.b-7d9f8b6c5d-x2x4z", "axb-7d9f8b6c5d-x2x4z"),
        ("Deployment", "a" * 52, "a" * 52 + "-7d9f8x2x4z", "a" * 52 + "-api-7x2x4z"),
        ("Deployment", "a" * 63, "a" * 58 + "x2x4z", "a" * 57 + "-x2x4z"),
        ("StatefulSet", "db", "db-12", "db-backup-1"),
    ],
)
def test_a_workloads_pods_are_told_from_its_neighbours_by_name(kind, name, own, other):
    pattern = pod_names(ObjectReference(kind=kind, name=name))
    assert re.fullmatch(pattern, own) and not re.fullmatch(pattern, other)
