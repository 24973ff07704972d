"""A namespace in which KEDA's objects are served, as a test sees it."""

import os
import secrets
import subprocess
import sys

from tests.servers.programs import binary
from tests.sources.mock_prometheus import vector
from tests.support.builders import condition, deployment, no_windows, replicas
from tests.support.chart import HAS_POLICIES
from tests.support.waiting import eventually
from tests.tools.convert.converting import prometheus, scaled_object
from trimtab.api import API_VERSION

KEDA = "keda.sh/v1alpha1"
PAUSE = "autoscaling.keda.sh/"
VALUES = {"keda": {"namespaces": ["*"], "crds": True, "operatorNamespace": "keda"}}
VALUES["jobs"] = {"namespaces": ["*"] if HAS_POLICIES else []}


class Serving:
    def __init__(self, release, controllers, prometheus):
        self.release, self.cluster, self.api = release, release.cluster, release.cluster.api
        self.prometheus, self._controllers = prometheus, controllers
        self.namespace = self.cluster.create_namespace(f"test-{secrets.token_hex(4)}")

    def clean_up(self):
        for kind in ("ScaledObject", "ScaledJob"):
            self.api.delete(self.api.path(KEDA, kind, self.namespace))

    def restart(self, meanwhile=lambda: None, server=None, **values):
        """`values` replace those under the chart's `keda`."""
        self._controllers[-1].stop()
        meanwhile()
        if values:
            self.release.helm("upgrade", VALUES | {"keda": VALUES["keda"] | values})
        self._controllers.append(self.release.start_controller("--sync-period=1", server=server))

    def create(self, body, namespace=None):
        return self.api.create(body | {"metadata": body["metadata"] | {"namespace": namespace or self.namespace}})

    def workload(self, name="web", count=1):
        return self.api.create(deployment(self.namespace, name, count))

    def load(self, value, query="up"):
        self.prometheus.answers[query] = vector(value)

    def trigger(self, fields=(), **metadata):
        """Ten for each pod."""
        return prometheus(fields, **{"serverAddress": self.prometheus.url} | metadata)

    def scaled_object(self, *triggers, name="web", metadata=(), **spec):
        brisk = {"behavior": no_windows(), "cooldownPeriod": 0, "pollingInterval": 1}
        spec = brisk | {"scaleTargetRef": {"name": name}} | spec
        return self.create(
            scaled_object(*triggers or [self.trigger()], metadata={"name": name, **dict(metadata)}, **spec)
        )

    def annotate(self, body, **pauses):
        annotations = {PAUSE + name.replace("_", "-"): value for name, value in pauses.items()}
        self.api.patch(body, {"metadata": {"annotations": annotations}})

    def made(self, kind, namespace=None):
        api_version = "v1" if kind == "Secret" else API_VERSION
        path = self.api.path(api_version, kind, namespace or self.namespace)
        return self.api.list(path, labelSelector="trimtab.dev/made-for-keda")

    def scaler(self, name="web", kind="Autoscaler"):
        return self.api.get(self.api.path(API_VERSION, kind, self.namespace, name))

    def replicas(self, target):
        return replicas(self.api, target)

    def reaches(self, target, count):
        eventually(lambda: self.replicas(target), count)

    def condition(self, body, kind, status):
        return eventually(lambda: condition(self.api, body, kind), lambda found: found.get("status") == status)

    def is_not_ready(self, body, words):
        return eventually(lambda: condition(self.api, body, "Ready"), lambda found: words in found.get("message", ""))

    def has_decided(self, text, name="web"):
        """Waits until a step of the scaler's decision on its present spec has this text."""

        def steps():
            scaler = self.scaler(name)
            assert scaler["status"]["observedGeneration"] == scaler["metadata"]["generation"]
            return " ".join(step["message"] for step in scaler["status"]["decision"]["steps"])

        eventually(steps, lambda said: text in said)

    def trimtab(self, *args, status=0, stdin=""):
        env = {
            "PATH": f"{binary('kubectl').parent}{os.pathsep}{os.defpath}",
            "HOME": str(self.cluster.new_file("home")),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "KUBECONFIG": str(self.cluster.write_kubeconfig(namespace=self.namespace)),
        }
        command = [sys.executable, "-m", "trimtab", *args]
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, timeout=180)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout
