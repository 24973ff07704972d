"""A real Prometheus on loopback, and an exporter for it to scrape."""

from pathlib import Path
from typing import Self

import urllib3
import yaml
from prometheus_client import CollectorRegistry, start_http_server

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


class Exporter:
    """Serves the metrics that are made with `registry=exporter.registry`."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._server, _ = start_http_server(0, LOOPBACK, self.registry)
        self.address = f"{LOOPBACK}:{self._server.server_port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class PrometheusServer(Server):
    """Scrapes the exporter each second, keeps its files in `directory`, and serves its API under the path `prefix`."""

    def __init__(self, directory: Path, exporter: Exporter, prefix: str = "") -> None:
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"http://{address}{prefix}"
        self._log_path = directory / "prometheus.log"
        job = {"job_name": "exporter", "scrape_interval": "1s", "static_configs": [{"targets": [exporter.address]}]}
        config = directory / "prometheus.yaml"
        config.write_text(yaml.safe_dump({"scrape_configs": [job]}))
        self._flags = [
            f"--config.file={config}",
            f"--storage.tsdb.path={directory / 'prometheus-data'}",
            f"--web.listen-address={address}",
            f"--web.external-url={self.url}",
        ]

    def start(self) -> None:
        """Start the server; after `kill`, with the same port and data."""
        self.process = Process([binary("prometheus"), *self._flags], self._log_path)
        self.process.wait_until(self._is_ready)

    def _is_ready(self) -> bool:
        try:
            with urllib3.PoolManager() as pool:
                return pool.request("GET", f"{self.url}/-/ready", timeout=30, retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False
