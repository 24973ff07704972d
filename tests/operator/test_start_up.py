"""`trimtab run` with settings or surroundings that cannot work."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from tests.servers.controller import Controller
from tests.support.waiting import eventually
from trimtab.cli.main import main
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import isolated_environment


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--http-address=8080"], {}, "'8080' is not HOST:PORT"),
        (["--namespace=a,B"], {}, "'B' is not a namespace's name"),
        (["--shard-selector=a in"], {}, "expected a term such as app=web"),
        (["--lease-name=A"], {}, "not a lower-case DNS name"),
        (["--metric-timeout=nan"], {}, "--metric-timeout"),
        ([], {"TRIMTAB_SYNC_PERIOD": "0"}, "0 is not in the range"),
    ],
)
def test_a_bad_setting_is_named(arguments, environment, cause):
    result = CliRunner().invoke(main, ["run", *arguments], env={"KUBECONFIG": "/nonexistent", **environment})
    assert (result.exit_code, cause in result.output) == (2, True), result.output


@pytest.mark.parametrize("text", [None, "", "token: [secret", "just words", "current-context: a\ncontexts: 5"])
def test_a_bad_kubeconfig_is_named_and_not_quoted(cluster, tmp_path, text):
    path = tmp_path / "config"
    if text is not None:
        path.write_text(text)
    controller = Controller(cluster, kubeconfig=path, wait=False)
    assert controller.wait() == 1
    assert f"Error: cannot log in with the kubeconfig {path}" in controller.log
    assert "secret" not in controller.log


def test_a_port_that_is_taken(cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        controller = Controller(cluster, f"--http-address=127.0.0.1:{taken.getsockname()[1]}", wait=False)
        assert controller.wait() == 1
    assert "cannot listen on --http-address" in controller.log


def test_a_cluster_without_the_crds(private_cluster):
    controller = Controller(private_cluster(crds=False), wait=False)
    assert controller.wait() == 1
    assert "the cluster has no autoscalers.trimtab.dev; install the CRDs" in controller.log


def test_an_api_server_that_is_out_of_reach_is_named(cluster):
    nowhere = f"https://{LOOPBACK}:{free_port()}"
    with Controller(cluster, kubeconfig=cluster.write_kubeconfig(server=nowhere), wait=False) as controller:
        eventually(lambda: f'"waiting for the API server" server={nowhere}' in controller.log)
        assert controller.stop() == 0


def test_sigterm_during_the_imports_ends_a_containers_first_process():
    as_pid_1 = ["unshare", "--user", "--map-root-user", "--pid", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*as_pid_1, "true"], capture_output=True).returncode:
        pytest.skip("needs a PID namespace")
    command = [*as_pid_1, sys.executable, "-X", "importtime", "-m", "trimtab", "run"]
    # With no kubeconfig, a process that missed the signal would end with 1.
    env = isolated_environment(Path("/nonexistent"))
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as container:
        next(line for line in container.stderr if "click" in line)
        psutil.Process(container.pid).children()[0].terminate()
        container.communicate(timeout=60)
    assert container.returncode == 0


def test_the_controller_loads_no_library_that_it_does_not_use(cluster):
    with Controller(
        cluster, "--namespace=default", "--no-leader-election", env={"PYTHONPROFILEIMPORTTIME": "1"}
    ) as run:
        loaded = {line.split("|")[-1].strip() for line in run.log.splitlines() if line.startswith("import time")}
    assert "kopf" in loaded
    assert not loaded & {"kubernetes.client.models", "kubernetes.config", "requests", "rich.console", "numpy"}
