import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.servers.programs import binary
from tests.support.processes import survivors
from tests.support.waiting import eventually
from trimtab.tools.sandbox.binaries import PACKAGES
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

ROOT = Path(__file__).parents[3]
TRIMTAB = [sys.executable, "-m", "trimtab"]


@pytest.fixture(autouse=True)
def programs():
    """Fetched here, so that no download counts against the time that a demo has to start."""
    return [binary(program) for program in PACKAGES]


class RunningDemo:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        eventually(lambda: "rises and falls" in self.output or process.poll() is not None, timeout=300)
        assert process.poll() is None, self.output
        self.family = psutil.Process(process.pid).children(recursive=True)
        assert {"etcd", "kube-apiserver", "kube-controller-manager"} <= {each.name() for each in self.family}

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def wait_for_a_clean_end(self):
        status = self.process.wait(240)
        assert survivors(self.family) == []
        assert list((self.folder / "tmp").iterdir()) == []
        return status


@contextmanager
def demo(folder, *command, **env):
    (folder / "tmp").mkdir()
    env = {**os.environ, "TMPDIR": str(folder / "tmp"), **env}
    with (
        (folder / "output").open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, env=env, process_group=0) as process,
    ):
        try:
            yield RunningDemo(process, folder)
        finally:
            process.kill()


@pytest.fixture
def installed_from_wheel(tmp_path):
    """The `trimtab` command of a new environment that has only the wheel and what its demo depends on."""

    def uv(*args):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *args], check=True)

    uv("build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", ROOT)
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    locked = ("--constraint", ROOT / "requirements-dev.lock")
    uv("pip", "install", "--python", tmp_path / "venv", *locked, f"{wheel}[demo]")
    return tmp_path / "venv/bin/trimtab"


def test_an_installed_wheel_scales_up_and_down_whatever_the_users_settings(tmp_path, programs, installed_from_wheel):
    kubeconfig = tmp_path / "own-kubeconfig"
    kubeconfig.write_text("not to be read")
    nobody = str(free_port())
    settings = {
        "KUBECONFIG": str(kubeconfig),
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": nobody,
        "HTTPS_PROXY": f"http://{LOOPBACK}:{nobody}",
        "HTTP_PROXY": f"http://{LOOPBACK}:{nobody}",
        "TRIMTAB_NAMESPACE": "elsewhere",
        "HOME": str(tmp_path / "home"),
    }
    (tmp_path / "programs").mkdir()
    for program in programs:
        (tmp_path / "programs" / program.name).symlink_to(program)

    with demo(tmp_path, installed_from_wheel, "demo", "--duration=12", "--bin-dir=programs", **settings) as running:
        assert running.wait_for_a_clean_end() == 0, running.output

    assert re.search(r"(?s)up +2 -> \d+ .*cpu.*down +\d+ -> \d+ .*and down again", running.output)
    assert kubeconfig.read_text() == "not to be read"
    assert not (tmp_path / "home").exists()


def test_recipes_and_the_real_hpa_run_in_any_namespace_and_ctrl_c_leaves_nothing(tmp_path):
    with demo(tmp_path, *TRIMTAB, "demo", "--stay", "--duration=100") as running:
        [hint] = [line for line in running.output.splitlines() if "kubectl get" in line]
        assert "autoscaler.trimtab.dev/web" in subprocess.check_output(shlex.split(hint), text=True)

        def kubectl(*args):
            return subprocess.check_output([shlex.split(hint)[0], "-n", "shop", *map(str, args)], text=True)

        def number(target, field):
            return int(kubectl("get", target, f"-o=jsonpath={{{field}}}") or 0)

        # With its own Autoscaler gone, the demo never scales down, so the exit status does not depend on timing.
        kubectl("delete", "autoscaler", "web", "-n", "default")
        kubectl("create", "namespace", "shop")
        kubectl("apply", "-f", ROOT / "deploy/examples/web.yaml", "-f", ROOT / "deploy/examples/shadow.yaml")
        kubectl("autoscale", "deployment", "web", "--min=2", "--max=20", "--cpu=70%")
        eventually(lambda: number("deployment/web", ".status.readyReplicas") > 2, timeout=180)
        eventually(lambda: number("autoscaler/web", ".status.desiredReplicas") > 2)
        assert number("hpa/web", ".status.desiredReplicas") > 2
        eventually(lambda: kubectl("get", "autoscaler/web", "-o=jsonpath={.status.shadow}") != "")

        os.killpg(running.process.pid, signal.SIGINT)
        assert running.wait_for_a_clean_end() == 130
    assert "Traceback" not in running.output


def test_it_fails_if_nothing_scaled(tmp_path):
    flat_load = (
        "from trimtab.tools.demo import run, scenario; from trimtab.cli.main import main;"
        "scenario.PEAK_CORES = scenario.QUIET_CORES; run.PATIENCE_SECONDS = 0; main()"
    )
    with demo(tmp_path, sys.executable, "-c", flat_load, "demo", "--duration=10") as running:
        assert running.wait_for_a_clean_end() == 1
    assert "web was never scaled up" in running.output
