"""Install one conda-forge package into a prefix. Run by `binaries`; progress goes to stderr, a failure to stdout."""

import asyncio
import os
import platform
import sys
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError


async def install(spec: str, prefix: Path) -> None:
    gateway = rattler.Gateway(cache_dir=prefix.parent / "repodata")
    records = await rattler.solve(["conda-forge"], [spec], gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", execute_link_scripts=False)


def main(spec: str, prefix: str) -> int:
    try:
        asyncio.run(install(spec, Path(prefix)))
    except SolverError as error:
        print(f"conda-forge has no build of it for {platform.system()} on {platform.machine()}: {error}")
    except (GatewayError, InstallerError) as error:
        print(f"Check the network, any proxy, and the free disk space: {error}")
    else:
        return 0
    return 1


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # rattler's threads cannot be stopped, and now and then crash an interpreter that is shutting down.
    os._exit(status)
