"""A real RabbitMQ on loopback, with its management API."""

import os
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

_NODE = "rabbit@localhost"


class RabbitMQServer(Server):
    """Keeps its files in `directory`. `settings` go into rabbitmq.conf. `user` is its administrator."""

    def __init__(self, directory: Path, settings: Mapping[str, object] | None = None) -> None:
        self.amqp_port, self.http_port = free_port(), free_port()
        self.amqp_url, self.http_url = f"amqp://{LOOPBACK}:{self.amqp_port}", f"http://{LOOPBACK}:{self.http_port}"
        self.user, self.password = "admin", secrets.token_hex(12)
        self._directory, self._running = directory, ExitStack()
        self._settings = {
            "listeners.tcp.1": f"{LOOPBACK}:{self.amqp_port}",
            "management.tcp.ip": LOOPBACK,
            "management.tcp.port": self.http_port,
            "distribution.listener.interface": LOOPBACK,
            "default_user": self.user,
            "default_pass": self.password,
            "collect_statistics_interval": 500,
            **(settings or {}),
        }

    def start(self) -> None:
        server, directory = binary("rabbitmq-server"), self._directory
        (directory / "rabbitmq.conf").write_text("".join(f"{key} = {value}\n" for key, value in self._settings.items()))
        (directory / "plugins").write_text("[rabbitmq_management].\n")
        (directory / "rabbitmq.log").unlink(missing_ok=True)
        interface = "{" + LOOPBACK.replace(".", ",") + "}"
        env = {
            "PATH": f"{server.parent}{os.pathsep}{os.environ['PATH']}",
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": str(free_port()),
            # Also for the helper nodes that RabbitMQ starts. Left alone, Erlang starts an epmd that outlives it.
            "ERL_AFLAGS": f"-start_epmd false -kernel inet_dist_use_interface {interface}",
            # A node that has its name from the start skips a trial of its port on every interface.
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"-sname {_NODE} +S 2 +sbwt none +sbwtdcpu none +sbwtdio none",
            "RABBITMQ_NODENAME": _NODE,
            "RABBITMQ_CONFIG_FILE": str(directory / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(directory / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(directory / "data"),
            "RABBITMQ_LOG_BASE": str(directory),
            "RABBITMQ_LOGS": "-",
        }
        with ExitStack() as stack:
            stack.enter_context(Process([binary("epmd")], directory / "epmd.log", env))
            self.process = stack.enter_context(Process([server], directory / "rabbitmq.log", env))
            self.process.wait_until(lambda: "Server startup complete" in self.process.log, timeout=300)
            self._running = stack.pop_all()

    def kill(self) -> None:
        self._running.close()
