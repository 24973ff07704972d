import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.processes import survivors
from tests.support.waiting import eventually
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process, SandboxError

PARENT = """
import pathlib, signal, sys, time
from trimtab.tools.sandbox.processes import Process
child = Process(["sh", "-c", "trap '' TERM HUP; sleep 600 & echo started; wait"], pathlib.Path(sys.argv[1]))
child.wait_until(lambda: child.log)
child.send_signal(signal.SIGSTOP)
print("ready", flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_not_even_a_frozen_child_or_a_grandchild_outlives_the_parent(tmp_path, ending):
    with subprocess.Popen([sys.executable, "-c", PARENT, tmp_path / "child.log"], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ready\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(ending)
    assert len(family) == 3
    eventually(lambda: survivors(family), [])


def test_a_failed_start_shows_the_end_of_the_log(tmp_path):
    process = Process(["sh", "-c", "echo no such flag >&2; exit 3"], tmp_path / "server.log")
    with pytest.raises(SandboxError, match=r"server ended with status 3.*\nno such flag"):
        process.wait_until(lambda: False)


def test_a_start_that_takes_too_long_is_ended(tmp_path):
    process = Process(["sleep", "600"], tmp_path / "server.log")
    with pytest.raises(SandboxError, match="not ready after"):
        process.wait_until(lambda: False, timeout=0.1)
    assert not process.running


def test_children_see_none_of_the_users_settings(tmp_path, monkeypatch):
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "HTTPS_PROXY", "https_proxy", "TRIMTAB_NAMESPACE", "HOME"):
        monkeypatch.setenv(name, "the-users-own")
    with Process(["env"], tmp_path / "env.log", {"GIVEN": "1"}) as process:
        process.wait()
    assert "GIVEN=1" in process.log
    assert "the-users-own" not in process.log


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a server bind a reserved port")
def test_a_free_port_stays_reserved_for_a_server():
    address = (LOOPBACK, free_port())
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(address)
    with socket.create_server(address) as server:
        assert server.getsockname() == address
