"""A real MySQL on loopback."""

import os
import secrets
from pathlib import Path
from typing import Self

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process, SandboxError


class MySQLServer(Server):
    """Keeps its data in `directory`, also when it is killed. `user` has every right.

    `certificate` is the server's key and chain in PEM, and turns TLS on.
    """

    def __init__(self, directory: Path, certificate: bytes | None = None) -> None:
        self.port = free_port()
        self.user, self.password, self.database = "root", secrets.token_hex(12), "shop"
        self._directory, self.certificate = directory, certificate

    def __enter__(self) -> Self:
        script = self._directory / "first-start.sql"
        script.write_text(
            f"ALTER USER root@localhost IDENTIFIED BY '{self.password}';\nCREATE DATABASE {self.database};\n"
        )
        with self._run("--initialize-insecure", f"--init-file={script}") as first:
            if first.wait(300):
                raise SandboxError(f"mysqld could not create its data. The end of its log:\n{first.log_tail()}")
        self.start()
        return self

    def start(self) -> None:
        tls = ["--tls-version="]
        if self.certificate:
            path = self._directory / "server.pem"
            path.write_bytes(self.certificate)
            tls = [f"--ssl-cert={path}", f"--ssl-key={path}"]
        self.process = self._run(f"--bind-address={LOOPBACK}", f"--port={self.port}", "--socket=", "--mysqlx=0", *tls)
        self.process.wait_until(lambda: "ready for connections" in self.process.log, timeout=300)

    def _run(self, *flags: str) -> Process:
        log_path = self._directory / "mysql.log"
        log_path.unlink(missing_ok=True)
        light = ["--skip-log-bin", "--innodb-buffer-pool-size=16M", "--innodb-redo-log-capacity=8M"]
        light += ["--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--performance-schema=0"]
        as_root = ["--user=root"] if os.geteuid() == 0 else []
        data = f"--datadir={self._directory / 'data'}"
        return Process([binary("mysqld"), "--no-defaults", data, *light, *as_root, *flags], log_path)
