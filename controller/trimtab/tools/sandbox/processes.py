"""Child processes that log to a file and never outlive this one."""

import os
import signal
import site
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

_INHERITED_VARIABLES = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")


class SandboxError(Exception):
    """The sandbox could not do its job; the message is written for the person who runs it."""


def wait_for(what: str, done: Callable[[], object], timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while not done():
        if time.monotonic() > deadline:
            raise SandboxError(f"Waited {timeout:g} s in vain for {what}.")
        time.sleep(0.1)


def isolated_environment(home: Path) -> dict[str, str]:
    """What a program needs to start, and none of the user's cluster, proxy, cloud or Trimtab settings."""
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    folders = {"HOME": str(home), "TMPDIR": str(home)}
    return {**inherited, **folders, "PYTHONUSERBASE": site.getuserbase(), "PYTHONUNBUFFERED": "1"}


@contextmanager
def mortal_process_group() -> Iterator[int]:
    """Yield a new process group, whose members are killed when the block or this process ends.

    Its leader waits for the end of a pipe that only we hold, and the kernel closes that even after `kill -9`.
    """
    script = "trap '' HUP INT TERM; read _; kill -KILL 0"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


class Process:
    """A running program. It works in its log's folder, which is also its HOME; `env` adds to a bare environment."""

    def __init__(self, command: Sequence[str | Path], log_path: Path, env: Mapping[str, str] | None = None) -> None:
        self.log_path = log_path
        with ExitStack() as stack, log_path.open("ab") as log:
            group = stack.enter_context(mortal_process_group())
            try:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=log_path.parent,
                    env={**isolated_environment(log_path.parent), **(env or {})},
                    process_group=group,
                )
            except OSError as error:
                raise SandboxError(f"Cannot run {command[0]}: {error.strerror}") from error
            self._group = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    @property
    def running(self) -> bool:
        return self.returncode is None

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def log_tail(self, lines: int = 20) -> str:
        return "\n".join(self.log.splitlines()[-lines:])

    def check_running(self) -> None:
        if not self.running:
            raise self._failure(f"ended with status {self.returncode}")

    def wait_until(self, ready: Callable[[], object], timeout: float = 120) -> None:
        """Wait for a start-up. If it fails, kill the program and raise an error with the end of its log."""
        deadline = time.monotonic() + timeout
        with ExitStack() as on_failure:
            on_failure.callback(self.kill)
            while not ready():
                self.check_running()
                if time.monotonic() > deadline:
                    raise self._failure(f"was not ready after {timeout:g} s")
                time.sleep(0.1)
            on_failure.pop_all()

    def send_signal(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 60) -> int:
        return self._child.wait(timeout)

    def stop(self, timeout: float = 20) -> int:
        """Send SIGTERM, and SIGKILL if that takes too long. Return the exit status."""
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout)
        return self.kill()

    def kill(self) -> int:
        self._child.kill()
        self._group.close()
        return self._child.wait()

    def _failure(self, what: str) -> SandboxError:
        return SandboxError(f"{self.log_path.stem} {what}. The end of its log:\n{self.log_tail()}")
