"""Everything that an autoscaler needs around it, in one context manager."""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tests.servers.metrics import Metrics
from tests.servers.metrics_server import MetricsServer
from tests.servers.programs import binary
from trimtab.api import crd
from trimtab.tools.sandbox.control_plane import ETCD_SOCKET, ControlPlane
from trimtab.tools.sandbox.kubelet import Kubelet
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.processes import SandboxError, isolated_environment, mortal_process_group


class BareCluster(ControlPlane):
    """A control plane alone, with the means to work on it."""

    @property
    def etcd_socket(self) -> Path:
        return self.directory / ETCD_SOCKET

    def stop_api_server(self) -> None:
        # A graceful stop would wait a minute for open watches.
        self.api_server.kill()

    def service_account_token(self, namespace: str, name: str, seconds: int = 3600) -> str:
        path = self.api.path("v1", "ServiceAccount", namespace, name) + "/token"
        return str(self.api.create({"spec": {"expirationSeconds": seconds}}, path)["status"]["token"])

    def create_namespace(self, name: str) -> str:
        self.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def kubectl(self, *args: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        return self.run("kubectl", *args, stdin=stdin, check=check)

    def run(
        self, program: str, *args: str | Path, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """Run a client such as kubectl or helm as the administrator, with a HOME inside the sandbox."""
        command = [binary(program), *args]
        env = {**isolated_environment(self.directory), "KUBECONFIG": str(self.kubeconfig)}
        with mortal_process_group() as group:
            result = subprocess.run(
                command, input=stdin, capture_output=True, text=True, env=env, timeout=300, process_group=group
            )
        if check and result.returncode:
            raise SandboxError(f"{program} {shlex.join(map(str, args))} failed:\n{result.stderr}")
        return result


class Cluster(BareCluster):
    """A control plane with Trimtab's CRDs, the three metrics APIs and a kubelet stand-in. No controller runs yet."""

    def __init__(self, api_server_flags: Sequence[str] = (), crds: bool = True) -> None:
        super().__init__(None, api_server_flags)
        self.pods = PodWatch(self.api)
        self.kubelet = Kubelet(self.api, self.pods)
        self.metrics = Metrics(self.pods)
        self.metrics_server = MetricsServer(self, self.metrics)
        self._crds = crd.definitions() if crds else []

    def __enter__(self) -> Self:
        super().__enter__()
        with self._cleanup as cleanup:
            for part in (self.pods, self.kubelet, self.metrics_server):
                cleanup.enter_context(part)
            self.install_crds(self._crds)
            self.metrics_server.register("resource")
            self.metrics_server.register("custom", ("v1beta1", "v1beta2"))
            self.metrics_server.register("external")
            self._cleanup = cleanup.pop_all()
        return self
