"""The Helm chart on a sandbox cluster. No kubelet runs its pods, so their controllers are child processes.

cluster = private_cluster(crds=False)
release = install_chart(cluster)
controller = release.start_controller("--sync-period=1")
"""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.servers.cluster import Cluster
from tests.servers.controller import Controller
from tests.support.waiting import eventually
from trimtab.tools.sandbox.binaries import is_at_least

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/trimtab"
# Without admission policies, the chart grants no right to create Jobs, write Secrets, or mark and evict pods.
HAS_POLICIES = is_at_least(1, 30)
needs_policies = pytest.mark.skipif(not HAS_POLICIES, reason="needs the admission policies of Kubernetes 1.30")
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_OURS = "app.kubernetes.io/name=trimtab"


def install_chart(cluster, values=None, *, name="trimtab", namespace="trimtab-system"):
    """`helm install`. Where the cluster has the CRDs already, the release leaves them alone."""
    has_crds = cluster.api.answers(f"{_CRDS}/autoscalers.trimtab.dev")
    release = Release(cluster, name, namespace)
    release.helm("install", {"crds": {"enabled": not has_crds}, **(values or {})}, "--create-namespace")
    return release


@dataclass
class Release:
    cluster: Cluster
    name: str = "trimtab"
    namespace: str = "trimtab-system"

    def helm(self, verb, values, *flags, chart=CHART):
        """Install or upgrade, with these values and no others."""
        where = [self.name, chart, "--namespace", self.namespace]
        result = self.cluster.run("helm", verb, *where, "--values=-", *flags, stdin=json.dumps(values))
        self.wait_for_crds()
        return result

    def wait_for_crds(self):
        api = self.cluster.api
        specs = [definition["spec"] for definition in api.list(_CRDS, labelSelector=_OURS)]
        kinds = [(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"]) for spec in specs]
        eventually(lambda: all(api.answers(api.path(*kind)) for kind in kinds))

    def uninstall(self):
        self.cluster.run("helm", "uninstall", self.name, "--namespace", self.namespace)

    def deployment(self, shard="default"):
        path = self.cluster.api.path("apps/v1", "Deployment", self.namespace)
        selector = f"app.kubernetes.io/instance={self.name},trimtab.dev/shard={shard}"
        [deployment] = self.cluster.api.list(path, labelSelector=selector)
        return deployment

    def pod_spec(self, shard="default"):
        return self.deployment(shard)["spec"]["template"]["spec"]

    def token(self):
        return self.cluster.service_account_token(self.namespace, self.pod_spec()["serviceAccountName"])

    def start_controller(self, *args, shard="default", server=None, env=None, wait=True):
        """Run one pod's controller as its service account. `args` come after the chart's, so they win.

        Only the chart's --http-address is replaced. `server` is the URL of a proxy in front of the API server.
        """
        [container] = self.pod_spec(shard)["containers"]
        command, *flags = container["args"]
        assert command == "run"
        return Controller(
            self.cluster,
            *(flag for flag in flags if not flag.startswith("--http-address=")),
            *args,
            env={variable["name"]: variable["value"] for variable in container.get("env", [])} | (env or {}),
            kubeconfig=self.cluster.write_kubeconfig(self.token(), self.namespace, server),
            wait=wait,
        )
