"""The programs that tests run, beyond the demo's. Each is fetched once, into the demo's cache."""

import os
import stat
from pathlib import Path

from trimtab.tools.sandbox import binaries

_RABBITMQ = ("rabbitmq-server", "4.2.5")
_POSTGRESQL = ("postgresql", "18.6")
_NODE = ("nodejs", "26.10.0")

# Program -> the package that holds it, and its version.
PACKAGES = binaries.PACKAGES | {
    "helm": ("kubernetes-helm", "3.19.0"),
    "prometheus": ("prometheus", "2.34.0"),
    "redis-server": ("redis-server", "8.8.0"),
    "rabbitmq-server": _RABBITMQ,
    "epmd": _RABBITMQ,
    "postgres": _POSTGRESQL,
    "initdb": _POSTGRESQL,
    "mysqld": ("mysql-server", "9.6.0"),
    "mongod": ("mongodb", "8.3.7"),
    "temporal": ("temporalio-cli", "1.7.0"),
    "node": _NODE,
    "npm": _NODE,
    "azurite-queue": ("azurite", "3.37.0"),
    "nats-server": ("nats-server", "debian"),
}
# conda-forge lacks these, so they come from npm. Run their programs with `node`.
_NPM_PACKAGES = {"azurite"}
_NPM_OPTIONS = ("--global", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
# A package's version does not pin what it depends on, but a date does.
_NPM_OPTIONS += ("--before=2026-11-01",)
# Nor has it NATS. Debian's package is only unpacked, because installing it would start a server.
_UNPACK_NATS = """
    mkdir -p "$0" && cd "$0" &&
    { apt-get download -qq nats-server || { apt-get update -qq && apt-get download -qq nats-server; }; } &&
    dpkg-deb -x ./*.deb . && ln -s usr/sbin bin
"""
_ROOTS_OPEN_CACHE = Path("/var/cache/trimtab")


def binary(program: str) -> Path:
    """The path of a program in PACKAGES. With TRIMTAB_BIN_DIR, nothing is downloaded."""
    if folder := os.environ.get("TRIMTAB_BIN_DIR"):
        return binaries.binary(program, Path(folder))
    package, version = PACKAGES[program]
    prefix, command = _cache_for(package) / f"{package}-{version}", None
    if package in _NPM_PACKAGES:
        command = [binary("node"), binary("npm"), "install", *_NPM_OPTIONS, "--prefix", prefix, f"{package}@{version}"]
    elif package == "nats-server":
        command = ["sh", "-c", _UNPACK_NATS, prefix]
    return binaries.installed(package, version, prefix, command) / "bin" / program


def _cache_for(package: str) -> Path:
    cache = binaries.cache_directory()
    if package == _POSTGRESQL[0] and os.geteuid() == 0:
        # PostgreSQL does not run as root, and the user that runs it instead cannot enter root's home.
        closed = any(folder.exists() and not folder.stat().st_mode & stat.S_IXOTH for folder in cache.parents)
        return _ROOTS_OPEN_CACHE if closed else cache
    return cache
