"""Real Redis servers on loopback: alone, as a Sentinel, or as the nodes of a Cluster."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


class RedisServer(Server):
    """Keeps its data in `directory`, also when it is killed. `flags` go to redis-server."""

    process: Process
    _READY = "Ready to accept connections"

    def __init__(self, directory: Path, *flags: str, host: str = LOOPBACK) -> None:
        self.host, self.port = host, free_port()
        self.address = f"{host}:{self.port}"
        self.url = f"redis://{self.address}"
        self._log_path = directory / "redis.log"
        place = ["--bind", host, "--bind-source-addr", host, "--port", str(self.port), "--protected-mode", "no"]
        self._flags = [*place, "--save", "", "--appendonly", "yes", *flags]

    def start(self) -> None:
        self._log_path.unlink(missing_ok=True)
        self.process = Process([binary("redis-server"), *self._flags], self._log_path)
        self.wait_for(self._READY)

    def wait_for(self, line: str) -> None:
        self.process.wait_until(lambda: line in self.process.log)


class SentinelServer(RedisServer):
    """Fails over on its own word, once `primary` has been silent for 2 s."""

    _READY = "+monitor"

    def __init__(self, directory: Path, name: str, primary: RedisServer) -> None:
        super().__init__(directory)
        settings = directory / "sentinel.conf"
        settings.write_text(
            f"bind {self.host}\nport {self.port}\n"
            f"sentinel monitor {name} {primary.host} {primary.port} 1\n"
            f"sentinel down-after-milliseconds {name} 2000\n"
            f"sentinel failover-timeout {name} 5000\n"
        )
        self._flags = [str(settings), "--sentinel"]


def form_cluster(nodes: Sequence[RedisServer]) -> None:
    """Share the slots out evenly among three or more servers that have cluster-enabled set."""
    client = binary("redis-server").with_name("redis-cli")
    addresses = [node.address for node in nodes]
    subprocess.run([client, "--cluster", "create", *addresses, "--cluster-yes"], check=True, capture_output=True)
    for node in nodes:
        node.wait_for("Cluster state changed: ok")
