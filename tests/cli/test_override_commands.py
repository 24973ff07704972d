"""`freeze`, `pin` and `release` on the real API server."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.jobs.objects import job_scaler, jobs_of
from tests.support.builders import autoscaler, deployment, external_metric, no_windows, replicas
from tests.support.clusters import fresh_namespace
from tests.support.proxy import Proxy
from tests.support.reading import wait_for_reason
from tests.support.waiting import consistently, eventually
from trimtab.api import API_VERSION
from trimtab.cli.main import main

WHY = ("--for", "1h", "--reason", "database failover")


@pytest.fixture
def command(trimtab_env):
    def run(*args, status=0):
        result = CliRunner().invoke(main, args, env=trimtab_env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def overrides(api, namespace):
    return [each["metadata"]["name"] for each in api.list(api.path(API_VERSION, "ScalingOverride", namespace))]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("freeze", "--for", "10", "--reason", "x"), "is not a duration such as"),
        (("freeze", "--for", "0s", "--reason", "x"), "from 1s to 90d"),
        (("freeze", "--for", "1h"), "--reason"),
        (("freeze", "web", "-A", *WHY), "takes neither a NAME nor -n"),
        (("pin", "deploy/web", "3", *WHY), "is not the name of"),
        (("release", "web", "--all"), "either a NAME or --all"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(args, message):
    result = CliRunner().invoke(main, args, env={"PATH": ""})
    assert (result.exit_code, message in result.output) == (2, True)


def test_freeze_pin_and_release_across_a_restart(api, namespace, metrics, start_controller, command):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 20)
    metrics.set_external(namespace, "work", 2)
    scaler = api.create(autoscaler(web, external_metric(), behavior=no_windows()))
    work = api.create(job_scaler(namespace))
    flags = ("--no-leader-election", f"--namespace={namespace}", f"--job-namespaces={namespace}")
    controller = start_controller(*flags)

    def counts():
        return replicas(api, web), len(jobs_of(api, work))

    eventually(counts, (2, 2))
    assert "did you mean web?" in command("freeze", "wbe", *WHY, status=1)
    assert "--reason" in command("freeze", "--for", "1h", "--reason", " ", status=2)
    said = command("freeze", "-A", "--controller-namespace", namespace, *WHY)
    assert "database failover" in said and f"{namespace}/work" in said and "(in " in said
    wait_for_reason(api, scaler, "Ready", "Frozen")
    wait_for_reason(api, work, "Ready", "Frozen")

    controller.kill()
    metrics.set_external(namespace, "queue", 40)
    metrics.set_external(namespace, "work", 5)
    api.delete(jobs_of(api, work)[0], propagationPolicy="Background")
    start_controller(*flags)
    eventually(lambda: "would otherwise go to 4" in api.get(scaler)["status"]["decision"]["summary"])
    eventually(counts, (2, 2))
    consistently(counts, (2, 2), seconds=2)

    assert "The controller confirms it for web: pinned at 7 by " in command("pin", "web", "7", *WHY)
    eventually(counts, (7, 2))
    said = command("release", "web")
    assert f"Released {namespace}/web: pinned at 7" in said and "Still in force: all namespaces" in said
    assert "nothing was released" in command("release", "--all", status=1)
    assert "did you mean web?" in command("release", "wbe", status=1)
    command("release", "-A")
    eventually(counts, (4, 5))

    assert "It covers 1 Autoscaler and 1 JobScaler" in command("freeze", *WHY)
    assert "It replaces" in command("freeze", "--for", "1s", "--reason", "nearly over")
    eventually(lambda: overrides(api, namespace), [])


def override(namespace, until, name="by-hand", **fields):
    spec = {"action": "Freeze", "until": until, "author": "ana", "reason": "test", **fields}
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": API_VERSION, "kind": "ScalingOverride", "metadata": metadata, "spec": spec}


def test_a_namespaces_status_lists_the_clusters_freeze(cluster, api, namespace, command):
    scaler = api.create(autoscaler(deployment(namespace), mode="Paused"))
    with fresh_namespace(cluster) as home:
        api.patch(scaler, {"status": {"lease": f"{home}/trimtab"}}, "status")
        api.create(override(home, "2999-01-01T00:00:00Z", allNamespaces=True))
        api.create(override(home, "2998-01-01T00:00:00Z", "only-there"))
        said = command("status")
        api.delete(api.path(API_VERSION, "ScalingOverride", home))
    assert f"all namespaces of the controller in {home}: frozen by ana until 2999" in said and "2998-" not in said


def test_overrides_at_the_ends_of_the_calendar_are_listed_and_released(api, namespace, command):
    api.create(override(namespace, "9999-12-31T23:59:59-05:00"))
    api.create(override(namespace, "0001-01-01T00:00:00+05:00", "long-over"))
    assert "frozen by ana until 9999-12-31" in command("status")
    assert command("release").count("Released") == 1


def test_a_pin_outside_the_bounds_is_questioned_and_its_release_says_how_to_return(
    api, namespace, command, trimtab_env, monkeypatch
):
    api.create(autoscaler(deployment(namespace), maxReplicas=12))
    monkeypatch.setattr("trimtab.cli.overrides._CONFIRMATION_SECONDS", 0)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    typed = [sys.executable, "-m", "trimtab", "pin", "web", "400", *WHY]
    asked = subprocess.run(typed, stdin=terminal, env=trimtab_env, capture_output=True, text=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert "Pin it at 400 all the same?" in asked.stderr and overrides(api, namespace) == []

    assert "400 is above its maxReplicas of 12" in command("pin", "web", "400", *WHY)
    assert f"trimtab pin web 12 -n {namespace} --for" in command("release", "web")
    assert "0 is below its minReplicas of 1" in command("pin", "web", "0", *WHY)
    assert "Replicas" not in command("pin", "web", "12", *WHY) + command("release", "web")


@pytest.mark.parametrize("status", [403, 404])
def test_scaling_goes_on_without_the_right_or_the_crd(cluster, api, namespace, metrics, start_controller, status):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 30)
    api.create(autoscaler(web, external_metric()))
    with Proxy(cluster) as proxy:
        proxy.fail("scalingoverrides|autoscalerpolicies", status)
        kubeconfig = cluster.write_kubeconfig(namespace=namespace, server=proxy.url)
        controller = start_controller("--no-leader-election", kubeconfig=kubeconfig)
        eventually(lambda: replicas(api, web), 3)
        assert proxy.seen("scalingoverrides")
        controller.kill()
