"""Install, upgrade and uninstall, each on a cluster that has never seen Trimtab."""

import json
import shutil

import pytest

from scripts.render_deploy import MANIFEST
from tests.deploy.scaling import FAST, assert_scales, autoscaled, demand
from tests.support.builders import replicas
from tests.support.chart import CHART, Release, needs_policies
from tests.support.waiting import eventually
from trimtab.api import API_VERSION, crd
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

AUTOSCALER_CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/autoscalers.trimtab.dev"


@pytest.fixture
def older_chart(tmp_path):
    """The chart, as it would be before its CRD had a short name."""
    chart = shutil.copytree(CHART, tmp_path / "trimtab")
    definition = chart / "files/crds/autoscalers.yaml"
    definition.write_text(definition.read_text().replace("    shortNames:\n    - tta\n", ""))
    return chart


def leftovers(cluster):
    kinds = "deployments,services,serviceaccounts,pdb,roles,rolebindings,clusterroles,clusterrolebindings,trimtab"
    return cluster.kubectl("get", kinds, "-A", "-l", "app.kubernetes.io/name=trimtab", "-o", "name").stdout.split()


@pytest.mark.parametrize("namespaces", [[], ["shop"]], ids=["cluster-wide", "confined"])
def test_helm_install_upgrade_uninstall_and_install_again(private_cluster, older_chart, namespaces):
    cluster = private_cluster(crds=False)
    api, release = cluster.api, Release(cluster)
    cluster.create_namespace("shop")
    unanswered = f"http://{LOOPBACK}:{free_port()}"

    def values(path):
        shared = {"url": f"{unanswered}/{path}", "allowedNamespaces": ["*"]}
        return FAST | {"namespaces": namespaces, "prometheusSource": shared}

    def source():
        return api.get(api.path(API_VERSION, "MetricSource", release.namespace, "prometheus"))

    cluster.run("helm", "install", "trial", CHART, "--dry-run", "--values=-", stdin=json.dumps(values("old")))
    # As in the manual, with --wait, which has Helm wait for the CRDs before its hook. That takes pods that turn ready.
    cluster.kubelet.manage(release.namespace)
    with cluster.start_controller_manager():
        release.helm("install", values("old"), "--create-namespace", "--wait", chart=older_chart)
    assert source()["spec"]["allowedNamespaces"] == ["*"]
    assert "shortNames" not in api.get(AUTOSCALER_CRD)["spec"]["names"]
    old = release.start_controller()
    web = autoscaled(cluster, "shop")
    assert_scales(cluster, web, 3)

    release.helm("upgrade", values("new") | {"extraEnv": [{"name": "TRIMTAB_LOG_FORMAT", "value": "json"}]})
    assert api.get(AUTOSCALER_CRD)["spec"]["names"]["shortNames"] == ["tta"]
    assert source()["spec"]["prometheus"]["url"].endswith("/new")
    new = release.start_controller()
    assert old.stop() == 0
    assert_scales(cluster, web, 5)
    eventually(lambda: new.log, lambda log: '"SuccessfulRescale"' in log)
    eventually(lambda: source()["status"]["observedGeneration"], 1)

    cluster.run("helm", "rollback", release.name, "1", "--namespace", release.namespace)
    assert source()["spec"]["prometheus"]["url"].endswith("/old")
    release.helm("upgrade", values("newer"))
    adopted = source()["metadata"]["uid"]
    release.helm("upgrade", values("newest"))
    assert source()["spec"]["prometheus"]["url"].endswith("/newest")
    assert source()["metadata"]["uid"] == adopted

    release.uninstall()
    assert new.stop() == 0
    assert leftovers(cluster) == []
    assert replicas(api, web) == 5
    kept = api.get(api.path(API_VERSION, "Autoscaler", "shop", "web"))
    assert kept["status"]["desiredReplicas"] == 5
    assert not kept["metadata"].get("finalizers")

    assert api.list(api.path("coordination.k8s.io/v1", "Lease", release.namespace)) == []

    release.helm("install", values("again"))
    assert source()["spec"]["prometheus"]["url"].endswith("/again")
    demand(cluster, web, 2)
    release.start_controller()
    eventually(lambda: replicas(api, web), 2)


@needs_policies
def test_kubectl_apply(private_cluster):
    cluster = private_cluster(crds=False)
    # Pod Security warns about a Deployment whose pods it would refuse.
    cluster.kubectl("apply", "--warnings-as-errors", "-f", MANIFEST)
    release = Release(cluster)
    release.wait_for_crds()
    served = {each["kind"] for each in cluster.api.get(f"/apis/{API_VERSION}")["resources"]}
    assert served == {definition["spec"]["names"]["kind"] for definition in crd.definitions()}

    controller = release.start_controller()
    web = autoscaled(cluster, "default")
    assert_scales(cluster, web, 4)
    assert controller.probe(release.pod_spec()["containers"][0]["livenessProbe"]["httpGet"]["path"]) == 200
    account = "--as=system:serviceaccount:trimtab-system:trimtab"
    cluster.kubectl("auth", "can-i", "create", "pods", "--subresource=eviction", account)
    cluster.kubectl("auth", "can-i", "patch", "pods", account)

    cluster.kubectl("apply", "-f", MANIFEST)
    assert release.deployment()["metadata"]["generation"] == 1
