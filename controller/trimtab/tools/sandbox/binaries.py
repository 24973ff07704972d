"""The programs that the sandbox runs: from a folder that the user names, or else fetched once into a cache."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from trimtab.tools.sandbox.processes import SandboxError, mortal_process_group

KUBERNETES_VERSION = os.environ.get("TRIMTAB_KUBERNETES_VERSION") or "1.34.3"
# Program -> the conda-forge package that holds it, and its version.
PACKAGES = {
    "etcd": ("etcd", "3.4.16"),
    "kube-apiserver": ("kubernetes-server", KUBERNETES_VERSION),
    "kube-controller-manager": ("kubernetes-server", KUBERNETES_VERSION),
    "kubectl": ("kubernetes-client", KUBERNETES_VERSION),
}


def is_at_least(major: int, minor: int) -> bool:
    """Whether the sandbox's Kubernetes is that version or a later one."""
    return [int(part) for part in KUBERNETES_VERSION.split(".")[:2]] >= [major, minor]


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "trimtab"


def binary(program: str, bin_dir: Path | None = None) -> Path:
    """Return the path of a program in PACKAGES. With `bin_dir` or TRIMTAB_BIN_DIR, nothing is downloaded."""
    if named := bin_dir or os.environ.get("TRIMTAB_BIN_DIR"):
        folder = Path(named).absolute()
        remedy = "Put it there, or leave out --bin-dir and TRIMTAB_BIN_DIR to have it downloaded."
    else:
        package, version = PACKAGES[program]
        folder = installed(package, version, cache_directory() / f"{package}-{version}") / "bin"
        remedy = f"Delete {folder.parent} to have it downloaded again."
    path = folder / program
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise SandboxError(f"{folder} has no executable named {program}. {remedy}")
    return path


def installed(package: str, version: str, prefix: Path, command: Sequence[str | Path] | None = None) -> Path:
    """Return `prefix` once the package is in it. `command` puts it there; by default it comes from conda-forge."""
    # A conda prefix cannot be renamed into place, so a marker written last says that it is whole.
    cache, complete = prefix.parent, prefix / ".complete"
    if complete.exists():
        return prefix
    from_conda = (sys.executable, "-P", "-m", "trimtab.tools.sandbox.download", f"{package}=={version}", prefix)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _download(f"{package} {version}", prefix, command or from_conda)
                complete.touch()
    except OSError as error:
        raise SandboxError(f"Cannot keep {package} in {cache}: {error}. XDG_CACHE_HOME moves the cache.") from error
    return prefix


def _download(what: str, prefix: Path, command: Sequence[str | Path]) -> None:
    print(f"Fetching {what} into {prefix.parent}, once", file=sys.stderr, flush=True)
    # In a process of its own, the download stops at once on Ctrl-C and does not mind a caller's event loop.
    with mortal_process_group() as group:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, process_group=group)
    if done.returncode:
        cause = done.stdout.strip() or f"The download ended with status {done.returncode}."
        raise SandboxError(
            f"Could not fetch {what}. {cause}\n"
            "To use programs that you already have, name their folder with --bin-dir or TRIMTAB_BIN_DIR."
        )
