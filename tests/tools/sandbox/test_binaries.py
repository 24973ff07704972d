import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from trimtab.tools.sandbox import binaries
from trimtab.tools.sandbox.binaries import binary
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import SandboxError


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TRIMTAB_BIN_DIR", raising=False)


def write_etcd(folder):
    folder.mkdir(parents=True)
    (folder / "etcd").touch(0o755)


def test_a_named_folder_is_all_that_is_used(tmp_path, monkeypatch):
    write_etcd(tmp_path / "bin")
    monkeypatch.setenv("TRIMTAB_BIN_DIR", str(tmp_path / "bin"))
    assert binary("etcd") == tmp_path / "bin/etcd"
    with pytest.raises(SandboxError, match="bin has no executable named kubectl"):
        binary("kubectl")
    assert not (tmp_path / "cache").exists()


def test_a_broken_download_is_redone_once_however_many_ask(monkeypatch):
    attempts = []

    def download(what, prefix, command):
        attempts.append(what.split()[0])
        write_etcd(prefix / "bin")
        if len(attempts) == 1:
            raise KeyboardInterrupt
        time.sleep(0.2)  # long enough for the other callers to arrive

    monkeypatch.setattr(binaries, "_download", download)
    with pytest.raises(KeyboardInterrupt):
        binary("etcd")
    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(binary, ["etcd"] * 4))
    assert path.exists()
    assert attempts == ["etcd", "etcd"]


def test_a_finished_download_is_not_lost_to_a_crash_at_shutdown(tmp_path):
    script = """
import asyncio, atexit, os, runpy
asyncio.run = lambda install: install.close()
atexit.register(os._exit, 139)
runpy.run_module("trimtab.tools.sandbox.download", run_name="__main__")
"""
    assert subprocess.run([sys.executable, "-c", script, "etcd", tmp_path]).returncode == 0


def test_a_download_that_fails_silently_gives_its_status(tmp_path):
    with pytest.raises(SandboxError, match=r"Could not fetch etcd 1\. The download ended with status 3"):
        binaries.installed("etcd", "1", tmp_path / "etcd", ["sh", "-c", "exit 3"])


def test_without_a_network_the_error_says_what_to_do(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", f"http://{LOOPBACK}:{free_port()}")
    with pytest.raises(SandboxError, match=r"(?s)Could not fetch etcd.*Check the network.*--bin-dir"):
        binary("etcd")
