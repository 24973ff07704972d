"""AutoscalerPolicies: in the pure core, in the reconciler on a fake clock, and on the real API server."""

import re

import pytest
import yaml
from pytest import approx

from tests.autoscaler.rig import running, until
from tests.jobs.objects import job_scaler, jobs_of
from tests.support.builders import autoscaler, deployment, external_metric, no_windows, replicas
from tests.support.chart import ROOT
from tests.support.core import DOWN, NOW, Run, at, cpu, pods, queue, rules, spec
from tests.support.fake_time import on_fake_time
from tests.support.waiting import eventually
from trimtab.api import API_VERSION
from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.decide import narrate
from trimtab.decide.overrides import Override
from trimtab.decide.policy import combined, with_defaults

DOCUMENTED = {
    each["metadata"]["name"]: each["spec"]
    for each in map(
        yaml.safe_load, re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guides/policies.md").read_text(), re.S)
    )
}
ALWAYS = {"name": "always", "from": "2000-01-01T00:00:00Z", "until": "2100-01-01T00:00:00Z"}
PIN = Override("Pin", "shop/pin", NOW + 3600, "demo", "ana", 50)
FRIDAY_EVENING, MONDAY_MORNING = at("2027-01-15T19:00:00Z"), at("2027-01-18T06:00:00Z")


def policies(**named):
    return combined({name: AutoscalerPolicySpec(**{"namespaceSelector": {}} | each) for name, each in named.items()})


@pytest.mark.parametrize(
    ("policy", "fields", "override", "load", "count"),
    [
        ({"maxReplicas": 20}, {}, None, 90, 20),
        ({"maxReplicas": 200}, {}, None, 500, 100),
        ({"maxReplicas": 20}, {"low": 30}, None, 1, 20),
        ({"maxReplicas": 20}, {"schedules": [ALWAYS | {"minReplicas": 150, "maxReplicas": 150}]}, None, 1, 20),
        ({"maxReplicas": 20}, {"pinnedReplicas": 50}, None, 1, 20),
        ({"maxReplicas": 20}, {"high": 12}, PIN, 1, 20),
        ({"maxReplicas": 5}, {}, None, DOWN, 5),
        ({"maxReplicas": 5}, {}, PIN._replace(action="Freeze", replicas=None), 1, 10),
        ({"schedules": [ALWAYS | {"maxReplicas": 0}]}, {"low": 3}, None, 90, 0),
        ({"schedules": [ALWAYS | {"maxReplicas": 0}]}, {}, PIN, 90, 50),
        ({"schedules": [ALWAYS | {"maxReplicas": 500}]}, {}, None, 900, 100),
        ({"schedules": [ALWAYS | {"minReplicas": 30}]}, {}, None, 1, 30),
        ({"schedules": [ALWAYS | {"minReplicas": 300}]}, {}, None, 1, 100),
        (
            {"schedules": [{"name": "bad", "start": "0 0 31 2 *", "end": "0 1 * * *", "minReplicas": 9}]},
            {},
            None,
            1,
            10,
        ),
    ],
)
def test_the_count_under_a_policy(policy, fields, override, load, count):
    run = Run(spec(queue(), **fields), 10)
    assert run.hold(900, load, policy=policies(rails=policy), override=override) == count
    if not override and load is not DOWN:
        assert "AutoscalerPolicy rails" in (run.decision.bounds.error or str(narrate.steps(run.decision)))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("fields", "load"), [({}, 300), ({}, DOWN), ({"low": 300}, 1), ({"pinnedReplicas": 300}, 1), ({"high": 300}, 900)]
)
def test_a_new_cap_comes_down_under_behavior(fields, load, restart):
    policy = policies(tenants=DOCUMENTED["tenants"])
    run = Run(with_defaults(spec(queue(), **{"high": 1000} | fields), policy, 5), 300)
    run.hold(600, load)
    run.hold(100, load, policy=policy)
    assert "the cap of 200 in AutoscalerPolicy tenants" in str(narrate.steps(run.decision))
    if restart:
        run.restart()
    run.hold(600, load, policy=policy)
    assert run.changes == [(approx(900, abs=10), 240), (approx(960, abs=10), 200)]


def test_several_policies_add_up_and_an_autoscalers_own_behavior_comes_first():
    policy = policies(
        b={"maxReplicas": 5, "minSyncPeriodSeconds": 30, "behavior": {"scaleDown": rules(("Pods", 2, 60), window=9)}},
        a={"maxReplicas": 9, "minSyncPeriodSeconds": 10, "behavior": {"scaleDown": rules(window=7, tolerance="0.3")}},
    )
    assert (policy.cap.replicas, policy.cap.policy) == (5, "b")
    own = spec(queue(), down={"tolerance": "0.2"})
    assert own.down.window == 300
    made = with_defaults(own, policy, 5)
    assert (made.down.window, made.down.policies[0].value, made.down.tolerance) == (7, 2, 0.2)
    assert (made.up, made.sync_period_seconds) == (own.up, 30)
    assert with_defaults(spec(queue(), syncPeriodSeconds=60), policy, 5).sync_period_seconds == 60


@pytest.mark.parametrize(("before", "counts"), [(3, [0, 2]), (0, [])])
def test_a_preview_on_cpu_sleeps_through_the_weekend_and_wakes_unless_it_was_switched_off(before, counts):
    policy, run = policies(previews=DOCUMENTED["previews"]), Run(spec(cpu(80), low=2), before, FRIDAY_EVENING - 600, 60)
    while run.now <= MONDAY_MORNING:
        if run.now == MONDAY_MORNING - 600:
            assert (run.replicas, run.decision.failures) == (0, [])
            run.restart()
        made, samples = pods(*[800] * run.replicas, now=run.now)
        run.step(samples, pods=made, policy=policy)
    assert [count for _, count in run.changes] == counts


@on_fake_time
async def test_a_steady_autoscaler_follows_its_namespaces_labels_and_the_policys_schedule():
    async with running() as rig:
        rig.clock.offset = FRIDAY_EVENING - 1000
        web = rig.add(spec(queue(), syncPeriodSeconds=600, down=rules()), 4, queue=4)
        rig.label("shop", tier="production")
        rig.policy("previews", **DOCUMENTED["previews"], maxReplicas=3)
        await until(100)
        rig.label("shop", tier="preview")
        await until(1100)
        rig.policies.cache.remove("", "previews")
        await until(1101)
    assert web.changes == [(approx(100, abs=1), 3), (approx(1000, abs=1), 0), (approx(1100, abs=1), 1)]


@on_fake_time
async def test_a_policy_sets_the_least_period_and_the_default_window():
    async with running() as rig:
        rig.label("shop")
        rig.policy("all", namespaceSelector={}, minSyncPeriodSeconds=30, behavior={"scaleDown": rules(window=60)})
        web = rig.add(spec(queue(), syncPeriodSeconds=1), 4, queue=2)
        await until(59)
        assert len(rig.sources["queue"].reads) == 2
        await until(100)
    assert web.counts == [2]


@on_fake_time
async def test_nothing_is_written_until_the_namespaces_labels_are_known():
    async with running() as rig:
        rig.policy("tenants", namespaceSelector={"matchLabels": {"tier": "tenant"}}, maxReplicas=3)
        web = rig.add(spec(queue()), 2, queue=6)
        await until(10)
        rig.label("shop", tier="tenant")
        await until(20)
    assert web.counts == [3]


def test_a_policy_caps_the_namespaces_that_it_selects(api, namespace, metrics, controller, trimtab):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 50)
    api.create(autoscaler(web, external_metric(), behavior=no_windows()))
    eventually(lambda: replicas(api, web), 5)
    body = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}, "maxReplicas": 2}
    policy = {"apiVersion": API_VERSION, "kind": "AutoscalerPolicy", "metadata": {"name": namespace}, "spec": body}
    policy = api.create(policy)
    try:
        eventually(lambda: replicas(api, web), 2)
        eventually(lambda: f"the cap of 2 in AutoscalerPolicy {namespace}" in trimtab("explain", "web").stdout)
    finally:
        api.delete(policy)
    eventually(lambda: replicas(api, web), 5)


def test_a_policy_caps_a_job_scaler_from_its_first_decision(api, namespace, metrics, start_controller):
    body = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}, "maxReplicas": 2}
    policy = {"apiVersion": API_VERSION, "kind": "AutoscalerPolicy", "metadata": {"name": namespace}, "spec": body}
    policy = api.create(policy)
    try:
        metrics.set_external(namespace, "work", 9)
        work = api.create(job_scaler(namespace))
        start_controller("--no-leader-election", f"--job-namespaces={namespace}")
        eventually(lambda: f"AutoscalerPolicy {namespace}" in str(api.get(work)["status"]))
        assert len(jobs_of(api, work)) == 2
    finally:
        api.delete(policy)
