"""What docs/guides/gitops.md tells people to do."""

import json
import re

import yaml
from lupa.lua51 import LuaRuntime

from tests.deploy.scaling import assert_scales, autoscaled
from tests.support.builders import autoscaler, deployment, external_metric, replicas
from tests.support.chart import ROOT
from tests.support.waiting import eventually

MANUAL = (ROOT / "docs/guides/gitops.md").read_text()


def health(body):
    """Run the manual's check as Argo CD does: Lua 5.1, the object in `obj`, and no string library."""
    [block] = (each for each in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "argocd-cm" in each)
    script = yaml.safe_load(block)["data"]["resource.customizations.health.trimtab.dev_Autoscaler"]
    lua = LuaRuntime()
    lua.execute("getmetatable('').__index = nil; string = nil")
    lua.globals().obj = lua.table_from(body, recursive=True)
    verdict = lua.execute(script)
    assert verdict.message
    return verdict.status


def test_the_argo_cd_health_check(api, metrics, namespace, start_controller):
    metrics.set_external(namespace, "queue", 10)
    bad_zone = {"name": "day", "timeZone": "Mars/Olympus", "start": "0 8 * * *", "end": "0 9 * * *", "minReplicas": 2}

    def create(name, metric="queue", **spec):
        return api.create(autoscaler(api.create(deployment(namespace, name)), external_metric(metric), **spec))

    cases = [
        (create("working"), "Autoscaling", "Healthy"),
        (create("paused", mode="Paused"), "Paused", "Healthy"),
        (create("blind", "absent"), "FailedGetExternalMetric", "Progressing"),
        (create("stalled", schedules=[bad_zone]), "InvalidSchedule", "Degraded"),
        (api.create(autoscaler(deployment(namespace, "working"), name="younger")), "RivalAutoscaler", "Degraded"),
    ]
    assert {health(created) for created, _, _ in cases} == {"Progressing"}

    def seen(created):
        body = api.get(created)
        return {each["type"]: each["reason"] for each in body["status"]["conditions"]}["Ready"], health(body)

    controller = start_controller()
    eventually(lambda: [seen(created) for created, _, _ in cases], [(reason, status) for _, reason, status in cases])
    controller.stop()
    assert health(api.patch(cases[0][0], {"spec": {"maxReplicas": 20}})) == "Progressing"


def test_taking_replicas_out_of_git_keeps_the_count(cluster, api, namespace, start_controller):
    def kubectl_apply(body, *args):
        cluster.kubectl("apply", *args, "-f", "-", stdin=json.dumps(body))

    client_side, server_side = deployment(namespace, "client-side"), deployment(namespace, "server-side")
    for body, flags in ((client_side, []), (server_side, ["--server-side"])):
        autoscaled(cluster, namespace, body["metadata"]["name"])
        kubectl_apply(body, *flags)
    with start_controller():
        for body in (client_side, server_side):
            assert_scales(cluster, body, 6)
            del body["spec"]["replicas"]

    kubectl_apply(client_side, "set-last-applied")
    kubectl_apply(client_side)
    kubectl_apply(server_side, "--server-side")
    assert [replicas(api, body) for body in (client_side, server_side)] == [6, 6]
