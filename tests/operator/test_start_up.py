"""`trimtab run` with settings or surroundings that cannot work."""

import socket

import pytest
from click.testing import CliRunner

from tests.servers.controller import Controller
from trimtab.cli.main import main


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
