"""Rivals, GitOps tools and busy targets."""

import threading

import pytest

from tests.support.builders import as_hpa, autoscaler, condition, deployment, external_metric, no_windows, replicas
from tests.support.reading import event_messages, wait_for_decisions, wait_for_reason
from tests.support.waiting import eventually

pytestmark = [pytest.mark.usefixtures("controller"), pytest.mark.xdist_group("operator")]


def test_of_two_autoscalers_the_elder_writes(api, namespace, metrics, controller):
    web = api.create(deployment(namespace, replicas=5))
    metrics.set_external(namespace, "few", 30)
    metrics.set_external(namespace, "many", 80)
    elder = api.create(autoscaler(web, external_metric("few"), name="a", behavior=no_windows()))
    younger = api.create(autoscaler(web, external_metric("many"), name="b", behavior=no_windows()))
    assert "Autoscaler a scales the same target" in wait_for_reason(api, younger, "AbleToScale", "RivalAutoscaler")
    wait_for_decisions(controller, 6)
    assert (replicas(api, web), api.get(web)["metadata"]["generation"]) == (3, 2)

    api.patch(elder, {"spec": {"mode": "Shadow"}})
    eventually(lambda: replicas(api, web), 8)


def test_an_hpa_has_the_target_unless_we_only_shadow(api, namespace, metrics, controller):
    web = api.create(deployment(namespace, replicas=5))
    metrics.set_external(namespace, "queue", 80)
    hpa = api.create(as_hpa(autoscaler(web, name="native")))
    shadow = api.create(autoscaler(web, external_metric(), name="s", mode="Shadow"))
    wait_for_reason(api, shadow, "Ready", "Shadowing")
    # The HPA comes through another watch than the Autoscalers.
    eventually(lambda: api.get(shadow)["status"]["shadow"]["hpa"], "native")
    created = api.create(autoscaler(web, external_metric()))
    assert "HorizontalPodAutoscaler native" in wait_for_reason(api, created, "Ready", "RivalAutoscaler")
    wait_for_decisions(controller)
    assert replicas(api, web) == 5

    api.delete(hpa)
    eventually(lambda: replicas(api, web), 8)


def test_a_reset_by_gitops_is_undone_and_named(api, namespace, metrics):
    web = api.apply(deployment(namespace, replicas=2), fieldManager="argocd-controller")
    metrics.set_external(namespace, "queue", 100)
    created = api.create(autoscaler(web, external_metric(), behavior=no_windows()))
    eventually(lambda: api.get(created)["status"]["currentReplicas"], 10)

    api.apply(deployment(namespace, replicas=2), fieldManager="argocd-controller")
    (message,) = eventually(lambda: event_messages(api, created, "ReplicasOverwritten"))
    assert "(field manager argocd-controller) changed replicas from 10 to 2" in message
    eventually(lambda: replicas(api, web), 10)


def test_a_busy_target_does_not_starve_a_scale_up(api, namespace, metrics):
    web, done = api.create(deployment(namespace)), threading.Event()

    def roll_out():
        for count in range(20_000):
            api.patch(web, {"status": {"replicas": count % 7}}, "status")
            if done.wait(0.02):
                return

    churn = threading.Thread(target=roll_out)
    churn.start()
    try:
        # The history keeps a change only for as long as a policy needs it.
        behavior = no_windows()
        behavior["scaleUp"]["policies"] = [{"type": "Pods", "value": 1000, "periodSeconds": 600}]
        created = api.create(autoscaler(web, external_metric(), behavior=behavior))
        for count in (3, 5, 7):
            metrics.set_external(namespace, "queue", count * 10)
            eventually(lambda: replicas(api, web), count)
    finally:
        done.set()
        churn.join()
    changes = eventually(lambda: api.get(created)["status"]["history"]["changes"], lambda c: c[-1]["certain"])
    assert [change["delta"] for change in changes] == [2, 2, 2]


def test_someone_elses_zero_stays(api, namespace, metrics):
    web = api.create(deployment(namespace, replicas=0))
    metrics.set_external(namespace, "queue", 30)
    created = api.create(autoscaler(web, external_metric()))
    wait_for_reason(api, created, "ScalingActive", "ScalingDisabled")
    assert (replicas(api, web), condition(api, created, "ScaledToZero")) == (0, {})
    api.patch(web, {"spec": {"replicas": 1}})
    eventually(lambda: replicas(api, web), 3)
