import os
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


def test_without_a_network_the_error_says_what_to_do(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", f"http://{LOOPBACK}:{free_port()}")
    with pytest.raises(SandboxError, match=r"(?s)Could not fetch etcd.*Check the network.*--bin-dir"):
        binary("etcd")
