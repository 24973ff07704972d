"""Azurite, Azure's own emulator of Queue Storage, on loopback."""

import base64
import secrets
from pathlib import Path

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


class AzuriteServer(Server):
    """Logs in `directory`, and loses its queues when it is killed."""

    def __init__(self, directory: Path) -> None:
        self.port = free_port()
        self.account, self.key = "shopstore", base64.b64encode(secrets.token_bytes(64)).decode()
        self.url = f"http://{LOOPBACK}:{self.port}/{self.account}"
        self.connection_string = f"AccountName={self.account};AccountKey={self.key};QueueEndpoint={self.url}"
        self._log_path = directory / "azurite.log"

    def start(self) -> None:
        self._log_path.unlink(missing_ok=True)
        address = ["--queueHost", LOOPBACK, "--queuePort", str(self.port)]
        flags = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"]
        self.process = Process(
            [binary("node"), binary("azurite-queue"), *address, *flags],
            self._log_path,
            {"AZURITE_ACCOUNTS": f"{self.account}:{self.key}"},
        )
        self.process.wait_until(lambda: "successfully listens" in self.process.log)
