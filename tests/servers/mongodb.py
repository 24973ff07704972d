"""Real MongoDB servers on loopback: alone, or as members of a replica set."""

from pathlib import Path

import pymongo

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

_LIGHT = ("--wiredTigerCacheSizeGB=0.25", "--nounixsocket", "--setParameter=diagnosticDataCollectionEnabled=false")


class MongoServer(Server):
    """Keeps its data in `directory`, also when it is killed. `flags` go to mongod."""

    def __init__(self, directory: Path, *flags: str, host: str = LOOPBACK) -> None:
        self.host, self.port, self._directory, self._flags = host, free_port(), directory, flags
        self.address = f"{host}:{self.port}"
        (directory / "data").mkdir(parents=True)

    def start(self) -> None:
        log_path = self._directory / "mongod.log"
        log_path.unlink(missing_ok=True)
        place = ["--dbpath=data", f"--bind_ip={self.host}", f"--port={self.port}"]
        self.process = Process([binary("mongod"), *place, *_LIGHT, *self._flags], log_path)
        self.process.wait_until(lambda: "Waiting for connections" in self.process.log)

    def client(self, **login: str) -> pymongo.MongoClient:
        return pymongo.MongoClient(self.host, self.port, directConnection=True, journal=True, **login)
