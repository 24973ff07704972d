"""A real PostgreSQL on loopback."""

import os
import secrets
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from tests.servers.programs import binary
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process, SandboxError

# PostgreSQL does not run as root.
_NOBODY = 65534
_AS_NOBODY = (
    f"import os, sys; os.setgroups([]); os.setgid({_NOBODY}); os.setuid({_NOBODY}); os.chdir('/');"
    " os.execv(sys.argv[1], sys.argv[1:])"
)


class PostgreSQLServer:
    """Logs in `directory`, and keeps its data when it is killed. `user` is its superuser.

    `certificate` is the server's key and chain in PEM, and turns TLS on.
    """

    process: Process

    def __init__(self, directory: Path, certificate: bytes | None = None) -> None:
        self.port = free_port()
        self.user, self.password, self.database = "admin", secrets.token_hex(12), "postgres"
        self._log_path, self.certificate = directory / "postgresql.log", certificate

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="trimtab-postgresql-")))
            if os.geteuid() == 0:
                os.chown(self._home, _NOBODY, _NOBODY)
            self._create_data()
            self.start()
            stack.callback(self.kill)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        settings = ["fsync=off", "shared_buffers=16MB", "dynamic_shared_memory_type=mmap", "unix_socket_directories="]
        if self.certificate:
            path = self._private_file("server.pem", self.certificate)
            settings += ["ssl=on", f"ssl_cert_file={path}", f"ssl_key_file={path}"]
        flags = ["-h", LOOPBACK, "-p", str(self.port), *(f"--{setting}" for setting in settings)]
        self.process = self._run("postgres", flags)
        self.process.wait_until(lambda: "ready to accept connections" in self.process.log)

    def kill(self) -> None:
        if self.process.running:
            # As abrupt as SIGKILL, but it ends the sessions' processes and frees the shared memory.
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        self.process.kill()

    def _create_data(self) -> None:
        password = self._private_file("password", self.password.encode())
        flags = [f"--username={self.user}", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8"]
        with self._run("initdb", [*flags, "--no-locale", "--no-sync"]) as initdb:
            if initdb.wait(300):
                raise SandboxError(f"initdb failed. The end of its log:\n{initdb.log_tail()}")

    def _private_file(self, name: str, content: bytes) -> Path:
        path = self._home / name
        path.touch(0o600)
        path.write_bytes(content)
        os.chown(path, self._home.stat().st_uid, -1)
        return path

    def _run(self, program: str, flags: Sequence[str]) -> Process:
        self._log_path.unlink(missing_ok=True)
        launcher = [sys.executable, "-I", "-c", _AS_NOBODY] if os.geteuid() == 0 else []
        return Process([*launcher, binary(program), "-D", self._home / "data", *flags], self._log_path)
