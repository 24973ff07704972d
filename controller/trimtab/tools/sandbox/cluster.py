"""Everything that an autoscaler needs around it, in one context manager."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from trimtab.api import crd
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.kubelet import Kubelet
from trimtab.tools.sandbox.metrics.server import MetricsServer
from trimtab.tools.sandbox.metrics.store import Metrics
from trimtab.tools.sandbox.pod_watch import PodWatch


class Cluster(ControlPlane):
    """A control plane with Trimtab's CRDs, the three metrics APIs and a kubelet stand-in. No controller runs yet."""

    def __init__(self, bin_dir: Path | None = None, api_server_flags: Sequence[str] = (), crds: bool = True) -> None:
        super().__init__(bin_dir, api_server_flags)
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
