import os
import subprocess
import sys

import pytest

from trimtab.sandbox.binaries import binary


@pytest.fixture
def trimtab_env(cluster, namespace, tmp_path):
    """The environment of a user whose kubectl points at the test's namespace."""
    return {
        "PATH": f"{binary('kubectl').parent}{os.pathsep}{os.defpath}",
        "HOME": str(tmp_path),
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "KUBECONFIG": str(cluster.write_kubeconfig(namespace=namespace)),
    }


@pytest.fixture
def trimtab(trimtab_env):
    def run(*args, status=0, **env):
        command = [sys.executable, "-m", "trimtab", *map(str, args)]
        done = subprocess.run(command, env=trimtab_env | env, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    return run
