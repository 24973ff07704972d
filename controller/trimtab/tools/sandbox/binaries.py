"""The programs that the sandbox runs: from a folder that the user names, or else fetched once into a cache."""

import fcntl
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from trimtab.tools.sandbox.processes import SandboxError, mortal_process_group

KUBERNETES_VERSION = "1.34.3"
_RABBITMQ = ("rabbitmq-server", "4.2.5")
_POSTGRESQL = ("postgresql", "18.6")
_NODE = ("nodejs", "26.10.0")

# Program -> the package that holds it, and its version.
PACKAGES = {
    "etcd": ("etcd", "3.4.16"),
    "kube-apiserver": ("kubernetes-server", KUBERNETES_VERSION),
    "kube-controller-manager": ("kubernetes-server", KUBERNETES_VERSION),
    "kubectl": ("kubernetes-client", KUBERNETES_VERSION),
    "helm": ("kubernetes-helm", "3.19.0"),
    "prometheus": ("prometheus", "2.34.0"),
    "redis-server": ("redis-server", "8.8.0"),
    "rabbitmq-server": _RABBITMQ,
    "epmd": _RABBITMQ,
    "postgres": _POSTGRESQL,
    "initdb": _POSTGRESQL,
    "mysqld": ("mysql-server", "9.6.0"),
    "node": _NODE,
    "npm": _NODE,
    "azurite-queue": ("azurite", "3.37.0"),
}
# conda-forge lacks these, so they come from npm. Run their programs with `node`.
_NPM_PACKAGES = {"azurite"}
_ROOTS_OPEN_CACHE = Path("/var/cache/trimtab")


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "trimtab"


def binary(program: str, bin_dir: Path | None = None) -> Path:
    """Return the path of a program in PACKAGES. With `bin_dir` or TRIMTAB_BIN_DIR, nothing is downloaded."""
    named = bin_dir or os.environ.get("TRIMTAB_BIN_DIR")
    path = Path(named).absolute() / program if named else _installed(*PACKAGES[program]) / "bin" / program
    if not (path.is_file() and os.access(path, os.X_OK)):
        remedy = (
            "Put it there, or leave out --bin-dir and TRIMTAB_BIN_DIR to have it downloaded."
            if named
            else f"Delete {path.parent.parent} to have it downloaded again."
        )
        raise SandboxError(f"{path.parent} has no executable named {program}. {remedy}")
    return path


def _cache_for(package: str) -> Path:
    cache = cache_directory()
    if package == _POSTGRESQL[0] and os.geteuid() == 0:
        # PostgreSQL does not run as root, and the user that runs it instead cannot enter root's home.
        closed = any(folder.exists() and not folder.stat().st_mode & stat.S_IXOTH for folder in cache.parents)
        return _ROOTS_OPEN_CACHE if closed else cache
    return cache


def _installed(package: str, version: str) -> Path:
    cache = _cache_for(package)
    prefix = cache / f"{package}-{version}"
    # A conda prefix cannot be renamed into place, so a marker written last says that it is whole.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    if package in _NPM_PACKAGES:
        _installed(*_NODE)  # before the lock, which it takes too
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _download(package, version, prefix)
                complete.touch()
    except OSError as error:
        raise SandboxError(f"Cannot keep {package} in {cache}: {error}. XDG_CACHE_HOME moves the cache.") from error
    return prefix


def _download(package: str, version: str, prefix: Path) -> None:
    print(f"Fetching {package} {version} into {prefix.parent}, once", file=sys.stderr, flush=True)
    command: list[str | Path] = [
        sys.executable,
        "-P",
        "-m",
        "trimtab.tools.sandbox.download",
        f"{package}=={version}",
        prefix,
    ]
    if package in _NPM_PACKAGES:
        options = [
            "--global",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--no-update-notifier",
            "--loglevel=error",
        ]
        command = [binary("node"), binary("npm"), "install", *options, "--prefix", prefix, f"{package}@{version}"]
    # In a process of its own, the download stops at once on Ctrl-C and does not mind a caller's event loop.
    with mortal_process_group() as group:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            process_group=group,
        )
    if result.returncode:
        raise SandboxError(
            f"Could not fetch {package} {version}. {result.stdout.strip()}\n"
            "To use programs that you already have, name their folder with --bin-dir or TRIMTAB_BIN_DIR."
        )
