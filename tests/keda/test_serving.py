"""KEDA's own manifests, served by the chart's account."""

import base64
import json

import pytest
import redis

from tests.keda.serving import KEDA
from tests.servers.redis import RedisServer
from tests.sources.mock_prometheus import Answer, MockPrometheus
from tests.support.builders import autoscaler, external_metric
from tests.support.chart import needs_policies
from tests.support.proxy import Proxy
from tests.support.waiting import consistently, eventually
from tests.tools.convert.converting import (
    authentication,
    from_secret,
    holder,
    scaled_object,
    trigger,
    uses_login,
    workload,
)
from trimtab.tools.sandbox.client import RequestError

pytestmark = pytest.mark.xdist_group("keda")
SHARED = "ClusterTriggerAuthentication"


def tokens_sent(prometheus):
    return {request.headers["Authorization"] for request in prometheus.requests}


def test_a_scaled_object_goes_from_zero_and_back_with_the_status_that_kedas_readers_know(keda):
    web = keda.workload(count=2)
    keda.load(0)
    given = keda.scaled_object(maxReplicaCount=9, fallback={"failureThreshold": 0, "replicas": 6})
    keda.reaches(web, 0)
    keda.condition(given, "Active", "False")
    keda.load(40)
    keda.reaches(web, 4)
    keda.condition(given, "Active", "True")
    [_, row] = keda.cluster.kubectl("get", "so", "-n", keda.namespace).stdout.splitlines()
    assert row.split()[:-1] == ["web", "apps/v1.Deployment", "web", "9", "True", "True", "False", "False", "prometheus"]
    assert "Made from ScaledObject web" in keda.trimtab("explain", "so/web")

    keda.prometheus.answers["up"] = Answer("down", 503)
    keda.condition(given, "Fallback", "True")
    keda.condition(given, "Ready", "True")
    keda.reaches(web, 6)

    keda.api.delete(given)
    eventually(lambda: keda.made("Autoscaler") + keda.made("MetricSource"), [])
    assert keda.replicas(web) == 6


@needs_policies
def test_it_follows_its_authentication_its_secrets_and_its_targets_environment(keda, tmp_path):
    with RedisServer(tmp_path, "--requirepass", "hunter2") as server:
        with redis.Redis(server.host, server.port, password="hunter2") as client:
            client.rpush("jobs", *range(15))
        env = [from_secret("ADDRESS", "cache", "address"), {"name": "PASSWORD", "value": "wrong"}]
        web = keda.create(workload({"env": env}))
        keda.create(holder("Secret", "cache", address=server.address))
        given = keda.scaled_object(
            trigger("redis", addressFromEnv="ADDRESS", passwordFromEnv="PASSWORD", listName="jobs"), minReplicaCount=1
        )
        keda.is_not_ready(given, "refused the login")
        keda.cluster.kubectl("set", "env", "-n", keda.namespace, "deployment/web", "PASSWORD=hunter2")
        keda.reaches(web, 3)
        shown = json.dumps([keda.made("MetricSource"), keda.scaler(), keda.api.get(given)["status"]])
        assert "hunter2" not in shown
        assert base64.b64encode(b"hunter2").decode() not in shown

    keda.load(50)
    bearer = keda.trigger(uses_login(), authModes="bearer")
    keda.api.patch(given, {"spec": {"triggers": [bearer]}})
    keda.is_not_ready(given, "TriggerAuthentication login does not exist")
    token = keda.create(holder("Secret", "bearertoken-secret", k="first"))
    login = keda.create(authentication("bearerToken"))
    keda.reaches(web, 5)
    assert tokens_sent(keda.prometheus) == {"Bearer first"}
    eventually(lambda: keda.made("Secret"), [])

    keda.api.patch(token, {"stringData": {"k": "rotated", "other": "moved"}})
    eventually(lambda: "Bearer rotated" in tokens_sent(keda.prometheus))
    reference = {"parameter": "bearerToken", "name": "bearertoken-secret", "key": "other"}
    keda.api.patch(login, {"spec": {"secretTargetRef": [reference]}})
    eventually(lambda: "Bearer moved" in tokens_sent(keda.prometheus))


@needs_policies
def test_a_bad_edit_keeps_the_last_good_settings_through_a_restart_and_still_takes_pauses(keda):
    web = keda.workload()
    keda.load(30)
    given = keda.scaled_object(keda.trigger(customHeaders="X-Api-Key=spelt-out"))
    keda.reaches(web, 3)
    keda.annotate(given, paused_scale_out="true")
    keda.condition(given, "Paused", "True")

    keda.api.patch(given, {"spec": {"triggers": [keda.trigger(threshold="ten")]}})
    message = keda.is_not_ready(given, "last good settings are still running")["message"]
    assert message.startswith("spec.triggers[0].metadata.threshold: must be a plain number")
    shown = keda.trimtab("status")
    assert "Outdated" in shown
    assert "0 of 1 are served" in shown

    keda.restart()
    keda.load(70)
    keda.has_decided("disabled by selectPolicy")
    keda.annotate(given, paused_scale_out=None)
    keda.reaches(web, 7)
    assert keda.prometheus.requests[-1].headers["X-Api-Key"] == "spelt-out"
    keda.annotate(given, paused_replicas="2")
    keda.reaches(web, 2)

    keda.annotate(given, paused_replicas=None)
    keda.api.patch(given, {"spec": {"triggers": [keda.trigger(threshold="14")]}})
    keda.reaches(web, 5)
    keda.condition(given, "Ready", "True")


def test_every_pause_annotation_acts(keda):
    web = keda.workload()
    keda.load(40)
    given = keda.scaled_object()
    keda.reaches(web, 4)
    for pause, load, sign in [
        ("paused", 90, "Paused"),
        ("paused_scale_in", 10, "disabled by selectPolicy"),
        ("paused_scale_out", 90, "disabled by selectPolicy"),
    ]:
        keda.annotate(given, **{pause: "true"})
        keda.condition(given, "Paused", "True")
        keda.load(load)
        keda.has_decided(sign)
        assert keda.replicas(web) == 4
        keda.load(40)
        keda.has_decided(sign if pause == "paused" else "at 40")
        keda.annotate(given, **{pause: None})
        keda.condition(given, "Paused", "False")

    keda.annotate(given, force_activation="true")
    eventually(lambda: keda.scaler()["spec"]["idle"]["alwaysActive"], True)
    keda.load(0)
    keda.reaches(web, 1)
    keda.annotate(given, force_activation="false")
    keda.reaches(web, 0)


def test_flaggers_sequence_gets_the_counts_that_it_expects(keda):
    """The steps are those of its pkg/controller/scheduler.go and pkg/canary/scaled_object_reconciler.go."""
    canary, primary = keda.workload("web", 2), keda.workload("web-primary", 2)
    keda.load(0, "canary")
    keda.load(40, "primary")
    slow_fall = {"scaleDown": {"stabilizationWindowSeconds": 300}}
    given = keda.scaled_object(keda.trigger(query="canary"), behavior=slow_fall, maxReplicaCount=8, pollingInterval=30)

    def set_replicas(count):
        keda.api.patch(canary, {"spec": {"replicas": count}})

    # It copies the object for the primary, and pauses the original at 0.
    copy = keda.scaled_object(keda.trigger(query="primary"), name="web-primary", minReplicaCount=2, maxReplicaCount=8)
    keda.annotate(given, paused_replicas="0")
    set_replicas(0)
    keda.reaches(primary, 4)
    keda.condition(given, "Paused", "True")
    assert (keda.replicas(canary), keda.api.get(given)["status"]["pausedReplicaCount"]) == (0, 0)

    for _ in range(5):
        # A new revision. It resumes the original and at once starts a pod, which has no traffic yet.
        keda.annotate(given, paused_replicas=None)
        set_replicas(1)
        keda.condition(given, "Paused", "False")
        assert keda.replicas(canary) == 1
        # The analysis fails, and it rolls back.
        keda.annotate(given, paused_replicas="0")
        set_replicas(0)
        keda.condition(given, "Paused", "True")

    keda.annotate(given, paused_replicas=None)
    set_replicas(1)
    keda.load(30, "canary")
    keda.reaches(canary, 3)

    # Promotion. The primary gets the new settings, and the canary goes to 0 although it still has traffic.
    keda.api.patch(copy, {"spec": {"triggers": [keda.trigger(query="primary", threshold="5")]}})
    keda.annotate(given, paused_replicas="0")
    set_replicas(0)
    keda.reaches(primary, 8)
    keda.condition(given, "Paused", "True")
    consistently(lambda: keda.replicas(canary), 0, seconds=2)


def test_the_original_count_is_restored_if_asked_even_when_the_controller_was_down_and_a_read_fails(keda):
    web = keda.workload(count=3)
    keda.load(70)
    given = keda.scaled_object(behavior=None, advanced={"restoreToOriginalReplicaCount": True})
    keda.reaches(web, 7)
    eventually(lambda: keda.api.get(given)["status"]["originalReplicaCount"], 3)
    with Proxy(keda.release.cluster) as proxy:
        outage = proxy.fail(r"^GET \S*/web/scale", 500, times=3)
        try:
            keda.restart(meanwhile=lambda: keda.api.delete(given), server=proxy.url)
            eventually(lambda: keda.made("Autoscaler"), [])
            consistently(lambda: keda.replicas(web), 3, seconds=2)
        finally:
            keda.restart()
    assert outage.struck


def test_the_original_count_is_noted_although_the_target_comes_later(keda):
    keda.load(70)
    given = keda.scaled_object(behavior=None, advanced={"restoreToOriginalReplicaCount": True})
    keda.is_not_ready(given, "Deployment/web does not exist")
    assert keda.made("Autoscaler") == []
    web = keda.workload(count=3)
    keda.reaches(web, 7)
    keda.api.delete(given)
    keda.reaches(web, 3)


def test_an_edit_of_what_was_made_is_undone_and_anothers_autoscaler_is_left_alone(keda):
    web = keda.workload()
    own = keda.api.create(autoscaler(web, external_metric(), mode="Paused"))
    given = keda.scaled_object(maxReplicaCount=5)
    keda.is_not_ready(given, "Autoscaler web exists, and was not made from it")
    assert keda.api.get(own)["spec"] == own["spec"]
    keda.api.delete(own)
    keda.condition(given, "Ready", "True")
    keda.api.patch(keda.scaler(), {"spec": {"maxReplicas": 50}})
    eventually(lambda: keda.scaler()["spec"]["maxReplicas"], 5)


def test_a_freeze_covers_a_served_object(keda):
    web = keda.workload()
    keda.load(30)
    keda.scaled_object()
    keda.reaches(web, 3)
    assert "confirms it" in keda.trimtab("freeze", "web", "--for", "1h", "--reason", "incident")
    keda.load(60)
    keda.has_decided("60")
    assert keda.replicas(web) == 3
    keda.trimtab("release", "web")
    keda.reaches(web, 6)


@needs_policies
def test_a_scaled_job_starts_jobs_for_whoever_may_create_them(keda):
    pod = {"spec": {"containers": [{"name": "work", "image": "work"}]}}
    spec = {"jobTargetRef": {"template": pod}, "triggers": [keda.trigger(threshold="1")]}
    body = {"apiVersion": KEDA, "kind": "ScaledJob", "metadata": {"name": "work"}, "spec": spec}
    keda.load(3)
    given = keda.create(body)
    jobs = keda.api.path("batch/v1", "Job", keda.namespace)
    eventually(lambda: len(keda.api.list(jobs)), 3)
    keda.condition(given, "Active", "True")
    keda.annotate(given, paused="true")
    assert keda.condition(given, "Paused", "True")["reason"] == "ScaledJobPaused"

    here = ("-n", keda.namespace)
    keda.cluster.kubectl("create", "role", "writer", "--verb=*", "--resource=scaledjobs.keda.sh", *here)
    keda.cluster.kubectl("create", "rolebinding", "writer", "--role=writer", "--user=tenant", *here)
    other = json.dumps(body | {"metadata": {"name": "other"}})
    refused = keda.cluster.kubectl("create", "--as=tenant", "-f", "-", *here, stdin=other, check=False)
    assert "only someone who may create Jobs" in refused.stderr
    annotate = ("annotate", "--as=tenant", "scaledjob", given["metadata"]["name"], "--overwrite", *here)
    keda.cluster.kubectl(*annotate, "autoscaling.keda.sh/paused=yes")
    refused = keda.cluster.kubectl(*annotate, "trimtab.dev/spec=minReplicas: 9", check=False)
    assert "only someone who may create Jobs" in refused.stderr

    keda.api.delete(given)
    eventually(lambda: keda.made("JobScaler"), [])
    assert len(keda.api.list(jobs)) == 3


@needs_policies
def test_a_scaled_job_counts_its_pending_jobs_and_its_spare_ones_go_with_it(keda):
    pod = {"spec": {"containers": [{"name": "work", "image": "work"}]}}
    spec = {"jobTargetRef": {"template": pod}, "triggers": [keda.trigger(threshold="1")], "pollingInterval": 1}
    spec |= {"minReplicaCount": 2, "scalingStrategy": {"strategy": "accurate"}}
    keda.load(2)
    given = keda.create({"apiVersion": KEDA, "kind": "ScaledJob", "metadata": {"name": "work"}, "spec": spec})

    def decided():
        return "".join(each.get("status", {}).get("decision", {}).get("summary", "") for each in keda.made("JobScaler"))

    eventually(lambda: "2 unfinished, 2 pending" in decided())
    keda.load(0)
    # An edit is decided on at once, with the last reading.
    asked = len(keda.prometheus.requests)
    eventually(lambda: len(keda.prometheus.requests) >= asked + 2)
    keda.api.patch(given, {"spec": {"scalingStrategy": None}})
    eventually(lambda: "Default strategy" in decided())
    jobs = keda.api.path("batch/v1", "Job", keda.namespace)
    assert len(keda.api.list(jobs, labelSelector="scaledjob.keda.sh/name=work")) == 2

    keda.api.delete(given)
    eventually(lambda: keda.api.list(jobs) + keda.made("JobScaler"), [])


def test_a_shared_login_goes_only_where_an_administrator_has_bound_it(keda):
    web = keda.workload()
    keda.create(holder("Secret", "bearertoken-secret", k="shared"), "keda")
    login = keda.api.create(authentication("bearerToken", kind=SHARED))
    keda.load(30)
    given = keda.scaled_object(keda.trigger(uses_login(SHARED), authModes="bearer"), minReplicaCount=1)
    keda.is_not_ready(given, "is bound to no address")
    assert keda.prometheus.requests == []

    def bind(addresses):
        keda.api.patch(login, {"metadata": {"annotations": {"trimtab.dev/addresses": addresses}}})

    bind(keda.prometheus.url.removeprefix("http://"))
    keda.reaches(web, 3)
    assert tokens_sent(keda.prometheus) == {"Bearer shared"}
    assert keda.made("Secret") + keda.made("MetricSource") == []

    with MockPrometheus() as tenants_own:
        elsewhere = keda.trigger(uses_login(SHARED), authModes="bearer", serverAddress=tenants_own.url)
        keda.api.patch(given, {"spec": {"triggers": [elsewhere]}})
        keda.is_not_ready(
            given, "the address is not in the ClusterTriggerAuthentication's annotation trimtab.dev/addresses"
        )
        assert tenants_own.connections == set()

    # The last good settings of a bad edit do not outlast the binding.
    keda.api.patch(given, {"spec": {"triggers": [keda.trigger(uses_login(SHARED), authModes="bearer")]}})
    keda.condition(given, "Ready", "True")
    keda.api.patch(given, {"spec": {"pollingInterval": 0}})
    keda.is_not_ready(given, "last good settings")
    bind(None)
    eventually(lambda: keda.made("MetricSource", "keda"), [])


def test_the_controllers_identity_is_lent_to_no_namespace_by_default(keda):
    keda.workload()
    keda.create(authentication(podIdentity={"provider": "aws"}))
    queue = trigger("aws-sqs-queue", uses_login(), queueURL="jobs", awsRegion="eu-west-1")
    keda.is_not_ready(keda.create(scaled_object(queue)), "keda.identityNamespaces")
    assert keda.made("MetricSource", "trimtab-system") == []
    assert "ScaledObject" in json.loads(keda.trimtab("status", "-o", "json"))["notServed"][0]["object"]


@needs_policies
def test_the_account_can_write_no_secret_but_its_own(keda):
    account = keda.cluster.client(keda.release.token())
    theirs = keda.create(holder("Secret", "database", password="theirs"))
    marks = {"namespace": keda.namespace, "name": "keda-web-login-012345", "labels": {"trimtab.dev/made-for-keda": "x"}}
    token = {"metadata": marks | {"annotations": {"kubernetes.io/service-account.name": "default"}}}
    for attempt in (
        lambda: account.delete(theirs),
        lambda: account.request("PUT", account.path("v1", "Secret", keda.namespace, "database"), theirs | {"data": {}}),
        lambda: account.create(holder("Secret", "") | token | {"type": "kubernetes.io/service-account-token"}),
    ):
        with pytest.raises(RequestError, match="may write only the plain Secrets"):
            attempt()
    with pytest.raises(RequestError, match="403"):
        account.list(theirs)


def test_outside_the_listed_namespaces_nothing_is_served_and_what_was_made_stops_acting(keda):
    web = keda.workload()
    keda.load(30)
    keda.scaled_object()
    keda.reaches(web, 3)
    elsewhere = keda.cluster.create_namespace(f"{keda.namespace}-listed")
    try:
        keda.restart(namespaces=[elsewhere], addresses=["10.0.0.0/8"])
        keda.load(60)
        keda.create(workload(), elsewhere)
        narrowed = keda.create(scaled_object(keda.trigger()), elsewhere)
        keda.is_not_ready(narrowed, "not in the controller's --keda-addresses")
        assert keda.replicas(web) == 3
        keda.api.delete(narrowed)
    finally:
        keda.restart(namespaces=["*"])
    keda.reaches(web, 6)
