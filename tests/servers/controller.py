"""The real controller, as a child process."""

import sys
from collections.abc import Mapping
from pathlib import Path

import urllib3

from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


class Controller(Process):
    """Starts `trimtab run ARGS` and, unless `wait` is false, waits for /readyz.

    It sees none of our environment but `env`. Without a `kubeconfig` it is an administrator named trimtab, with its
    Lease in `lease_namespace`.
    """

    def __init__(
        self,
        plane: ControlPlane,
        *args: str,
        env: Mapping[str, str] | None = None,
        kubeconfig: Path | None = None,
        lease_namespace: str = "default",
        wait: bool = True,
    ) -> None:
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"http://{address}"
        kubeconfig = kubeconfig or plane.write_kubeconfig(plane.credentials.tokens["trimtab"], lease_namespace)
        command = [sys.executable, "-m", "trimtab", "run", "--http-address", address, *args]
        super().__init__(command, plane.new_file("trimtab", ".log"), {"KUBECONFIG": str(kubeconfig), **(env or {})})
        plane.adopt(self)
        if wait:
            self.wait_until(lambda: self.probe("/readyz") == 200)

    def probe(self, path: str) -> int | None:
        """The HTTP status of /healthz or /readyz, or None without an answer."""
        try:
            return self._get(path).status
        except urllib3.exceptions.HTTPError:
            return None

    def metrics_text(self) -> str:
        return self._get("/metrics").data.decode()

    def _get(self, path: str) -> urllib3.BaseHTTPResponse:
        with urllib3.PoolManager() as pool:
            return pool.request("GET", self.url + path, timeout=30, retries=False)
