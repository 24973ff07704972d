import copy
import random
from datetime import UTC, datetime

import pytest

from tests.tools.convert.converting import (
    SAMPLES,
    TARGET,
    Converted,
    authentication,
    cpu,
    cron,
    prometheus,
    scaled_object,
    secrets,
    trigger,
    uses_login,
)
from trimtab.api.schedule import CronWindow
from trimtab.decide.schedules import cron_window_at
from trimtab.manifests.documents import to_yaml
from trimtab.manifests.draft import Options
from trimtab.manifests.files import read_manifests
from trimtab.manifests.manifest import Manifest
from trimtab.tools.convert.conversion import convert, report


def query(result):
    return result.spec["metrics"][0]["prometheus"]


def annotated(**annotations):
    return {
        "annotations": {f"autoscaling.keda.sh/{key.replace('_', '-')}": value for key, value in annotations.items()}
    }


def test_kedas_defaults_are_written_out():
    result = Converted(scaled_object())
    source = result.one("MetricSource")
    block = {
        "sourceRef": {"name": source["metadata"]["name"]},
        "query": "up",
        "target": {"type": "AverageValue", "averageValue": "10"},
        "whenEmpty": "Zero",
    }
    metrics = [{"type": "Prometheus", "prometheus": block}]
    assert result.spec == {
        "scaleTargetRef": TARGET,
        "minReplicas": 0,
        "maxReplicas": 100,
        "idle": {"afterSeconds": 300, "initialDelaySeconds": 0, "syncPeriodSeconds": 30},
        "whenSetToZero": "Resume",
        "metrics": metrics,
        "risesToPeak": True,
    }
    assert source["spec"] == {"type": "Prometheus", "prometheus": {"url": "https://localhost:9"}}
    assert "an empty result counts as 0" in result.stderr
    assert not result.all("Role")


def test_prometheus_settings():
    settings = {"threshold": "0.2509", "activationThreshold": "1e3", "ignoreNullValues": "false", "cortexOrgID": "a"}
    result = Converted(scaled_object(prometheus({"metricType": "Value"}, customHeaders="X-A = b", **settings)))
    assert query(result)["target"] == {"type": "Value", "value": "0.25"}
    assert query(result)["activationThreshold"] == "1000"
    assert "whenEmpty" not in query(result)
    headers = [{"name": "X-A", "value": "b"}, {"name": "X-Scope-OrgID", "value": "a"}]
    assert result.one("MetricSource")["spec"]["prometheus"]["headers"] == headers


@pytest.mark.parametrize(
    ("least", "stated", "when_empty"), [(2, {}, None), (2, {"ignoreNullValues": "true"}, "Zero"), (0, {}, "Zero")]
)
def test_a_vanished_series_holds_the_count_unless_0_was_asked_for_or_needed(least, stated, when_empty):
    result = Converted(scaled_object(prometheus(**stated), minReplicaCount=least))
    assert query(result).get("whenEmpty") == when_empty
    assert "metadata.ignoreNullValues: " in result.stderr


def test_the_namespace_and_other_parameters_go_with_each_query():
    source = Converted(scaled_object(prometheus(namespace="shop", queryParameters="dedup=true, a=b&c"))).source
    assert [tuple(each.values()) for each in source["queryParameters"]] == [
        ("namespace", "shop"),
        ("dedup", "true"),
        ("a", "b&c"),
    ]


def test_an_authority_is_trusted_beside_the_systems():
    result = Converted(scaled_object(prometheus(uses_login())), authentication("ca"))
    assert result.source["tls"] == {**secrets("ca"), "keepSystemAuthorities": True}


def test_unsafe_ssl_skips_verification_and_says_so():
    result = Converted(scaled_object(prometheus(uses_login(), unsafeSsl="true")), authentication("ca"))
    assert result.source["tls"] == {"insecureSkipVerify": True}
    assert "unsafeSsl: accepts any certificate" in result.stderr


@pytest.mark.parametrize(
    ("kind", "spec", "whose"),
    [
        ("ClusterTriggerAuthentication", {}, "a shared login"),
        ("TriggerAuthentication", {"podIdentity": {"provider": "gcp"}}, "the controller's identity"),
    ],
)
def test_unsafe_ssl_never_puts_anothers_login_at_risk(kind, spec, whose):
    unsafe = scaled_object(prometheus(uses_login(kind), unsafeSsl="true"), metadata={"namespace": "shop"})
    assert f"always verified with {whose}" in Converted(unsafe, authentication(kind=kind, **spec)).refusal
    result = Converted(unsafe, authentication("ca", kind=kind, **spec))
    assert result.source["tls"].keys() == {"ca", "keepSystemAuthorities"}
    assert "unsafeSsl: dropped" in result.stderr


def test_a_misspelt_key_is_passed_over_as_keda_does_with_a_note():
    result = Converted(scaled_object(prometheus(activationTreshold="5")))
    assert "activationThreshold" not in query(result)
    assert "activationTreshold: passed over, since KEDA does not use it here either; did you mean act" in result.stderr


@pytest.mark.parametrize(("host", "noted"), [("prometheus", True), ("prometheus.monitoring", False)])
def test_a_short_host_gets_a_note_on_where_it_is_looked_up(host, noted):
    result = Converted(scaled_object(prometheus(serverAddress=f"http://{host}:9090")))
    assert result.source["url"] == f"http://{host}:9090"
    assert ("is looked up in the MetricSource's namespace" in result.stderr) == noted


def test_cpu_and_memory_alone_never_reach_zero():
    memory = trigger("memory", type="AverageValue", value="1Gi", containerName="app")
    spec = Converted(scaled_object(cpu(), memory)).spec
    assert spec["minReplicas"] == 1
    assert spec["metrics"][0]["resource"] == {
        "name": "cpu",
        "target": {"type": "Utilization", "averageUtilization": 60},
    }
    target = {"type": "AverageValue", "averageValue": "1Gi"}
    assert spec["metrics"][1]["containerResource"] == {"name": "memory", "container": "app", "target": target}


def test_an_idle_count_of_0_below_a_minimum_of_1_is_a_minimum_of_0():
    assert Converted(scaled_object(idleReplicaCount=0, minReplicaCount=1)).spec["minReplicas"] == 0


@pytest.mark.parametrize("idle", [0, 1])
def test_an_idle_count_below_a_higher_minimum_skips_the_counts_between(idle):
    spec = Converted(scaled_object(idleReplicaCount=idle, minReplicaCount=3)).spec
    assert (spec["minReplicas"], spec["minActiveReplicas"]) == (idle, 3)


def test_the_cooldowns_leave_the_users_windows_as_written():
    behavior = {"scaleUp": {"stabilizationWindowSeconds": 60}, "scaleDown": {"stabilizationWindowSeconds": 30}}
    spec = Converted(scaled_object(behavior=behavior, cooldownPeriod=1800, initialCooldownPeriod=90)).spec
    assert (spec["behavior"], spec.get("risesToPeak")) == (behavior, None)
    assert spec["idle"] == {"afterSeconds": 1800, "initialDelaySeconds": 90, "syncPeriodSeconds": 30}


def test_restoring_the_count_gets_a_warning():
    result = Converted(scaled_object(advanced={"restoreToOriginalReplicaCount": True}))
    assert "Turn this off before you delete" in result.stderr


@pytest.mark.parametrize(("polling", "awake", "asleep"), [(None, None, 30), (2, 1, 2), (10, 5, 10), (120, 15, 120)])
@pytest.mark.parametrize("cached", [False, True])
def test_sources_are_asked_as_often_as_under_keda(polling, cached, awake, asleep):
    result = Converted(scaled_object(prometheus({"useCachedMetrics": cached}), pollingInterval=polling))
    assert (result.spec.get("syncPeriodSeconds"), result.spec["idle"]["syncPeriodSeconds"]) == (awake, asleep)
    assert query(result).get("cacheSeconds") == (asleep if cached else None)


@pytest.mark.parametrize(
    ("fallback", "polling", "replicas", "seconds"),
    [
        ({}, 30, 6, 30),
        ({}, 5, 6, 10),
        ({"failureThreshold": 0}, 30, 6, 0),
        ({"failureThreshold": 2**31 - 1}, 30, 6, 7 * 24 * 3600),
        ({"behavior": "currentReplicasIfHigher"}, 30, 6, 30),
        ({"behavior": "currentReplicas"}, 30, 1, 30),
        ({"behavior": "currentReplicasIfLower"}, 30, 1, 30),
        ({"replicas": 0}, 30, 1, 30),
    ],
)
def test_fallback(fallback, polling, replicas, seconds):
    fallback = {"failureThreshold": 3, "replicas": 6} | fallback
    result = Converted(scaled_object(prometheus(), cpu(), fallback=fallback, pollingInterval=polling))
    assert query(result)["fallback"] == {"replicas": replicas, "failureDurationSeconds": seconds}


IDLE = {"afterSeconds": 300, "initialDelaySeconds": 0, "syncPeriodSeconds": 30}


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({"paused": "true"}, {"mode": "Paused"}),
        ({"paused": "anything"}, {"mode": "Paused"}),
        ({"paused": "false"}, {"mode": "Shadow"}),
        ({"paused": "true", "paused_replicas": "0"}, {"mode": "Shadow", "pinnedReplicas": 0}),
        ({"paused_scale_in": "true"}, {"behavior": {"scaleDown": {"selectPolicy": "Disabled"}}}),
        ({"paused_scale_out": "true"}, {"behavior": {"scaleUp": {"selectPolicy": "Disabled"}}}),
        ({"paused_scale_in": "true", "paused_scale_out": "true"}, {"idle": IDLE | {"sleeps": False, "wakes": False}}),
        ({"force_activation": "true"}, {"idle": IDLE | {"alwaysActive": True}}),
        ({"paused_by": "ops"}, {"mode": "Shadow"}),
    ],
)
def test_pause_annotations_move_into_the_spec(annotations, expected):
    result = Converted(scaled_object(metadata=annotated(**annotations)), args=["--shadow"])
    assert {key: result.spec[key] for key in expected} == expected
    assert "annotations" not in result.one()["metadata"]


def test_cron_triggers_share_one_metric():
    result = Converted(scaled_object(cron({"name": "day"}), cron({"name": "Night Shift"}, start="0 22 ? * *")))
    day = {"timeZone": "UTC", "start": "0 8 * * *", "end": "0 18 * * *", "value": 3}
    block = {"windows": [day, day | {"start": "0 22 * * *"}], "target": {"type": "AverageValue", "averageValue": "1"}}
    assert result.spec["metrics"] == [{"type": "Cron", "cron": block}]


def open_at(times, **settings):
    (window,) = Converted(scaled_object(cron(**settings))).spec["metrics"][0]["cron"]["windows"]
    return [time for time in times if cron_window_at(CronWindow(**window), time.timestamp()).is_open]


def test_a_window_that_starts_on_weekdays_and_ends_every_day_is_open_on_a_saturday():
    saturday, monday_night = datetime(2024, 1, 6, 12, tzinfo=UTC), datetime(2024, 1, 8, 22, tzinfo=UTC)
    assert open_at([saturday, monday_night], start="0 6 * * 1-5", end="0 20 * * *") == [saturday]


@pytest.mark.parametrize(("days", "open_on"), [("*/10 * 2", [1, 2, 9, 11]), ("* * 1/2", [1, 3, 5, 8, 10])])
def test_cron_days_are_kedas(days, open_on):
    noons = [datetime(2024, 1, day, 12, tzinfo=UTC) for day in range(1, 12)]
    assert [noon.day for noon in open_at(noons, start=f"0 8 {days}", end=f"0 18 {days}")] == open_on


def test_the_role_names_only_the_secrets_in_use():
    login = authentication("username", "password", "ca", "cert", "key", "unused")
    given = scaled_object(prometheus(uses_login(), authModes="tls, basic"))
    result = Converted(given, login, args=["-n", "shop", "--service-account", "ops/scaler"])
    names = ["ca-secret", "cert-secret", "key-secret", "password-secret", "username-secret"]
    assert result.one("Role")["rules"] == [
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": names, "verbs": ["get"]}
    ]
    assert result.one("RoleBinding")["subjects"] == [{"kind": "ServiceAccount", "namespace": "ops", "name": "scaler"}]
    assert result.one("MetricSource")["spec"]["prometheus"]["basicAuth"]["password"] == {
        "name": "password-secret",
        "key": "k",
    }
    assert {each["metadata"]["namespace"] for each in result.objects} == {"shop"}
    assert f"kubectl label secret -n shop {' '.join(names)} trimtab.dev/credentials=true" in result.stderr


def test_shared_credentials_stay_in_kedas_namespace_and_open_to_one_other():
    kind = "ClusterTriggerAuthentication"
    given = (scaled_object(prometheus(uses_login(kind), authModes="bearer")), authentication("bearerToken", kind=kind))
    shop, mail = (Converted(*given, args=["-n", name]) for name in ("shop", "mail"))
    source = shop.one("MetricSource")
    assert query(shop)["sourceRef"] == source["metadata"] != mail.one("MetricSource")["metadata"]
    assert (source["metadata"]["namespace"], source["spec"]["allowedNamespaces"]) == ("keda", ["shop"])
    assert shop.one("Role")["metadata"]["namespace"] == "keda"
    assert "give it with -n" in Converted(*given).refusal


def test_equal_sources_are_one_and_different_ones_never_share_a_name():
    result = Converted(
        scaled_object(prometheus(), prometheus(query="other")),
        scaled_object(prometheus(), prometheus(cortexOrgID="b"), metadata={"name": "second"}),
    )
    names = [each["metadata"]["name"] for each in result.all("MetricSource")]
    assert len(names) == len(set(names)) == 2


def test_another_namespaces_authentication_is_not_borrowed():
    given = scaled_object(prometheus(uses_login(), authModes="bearer"), metadata={"namespace": "a"})
    assert "is not in the input" in Converted(given, authentication("bearerToken", metadata={"namespace": "b"})).refusal


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (scaled_object(trigger("solr")), "solr triggers cannot be converted"),
        (scaled_object(trigger("promethues")), "did you mean prometheus?"),
        (scaled_object(prometheus(threshold="", treshold="1")), "threshold: is required; is treshold meant to be it?"),
        (scaled_object(prometheus(threshold="NaN")), "threshold: must be a plain number"),
        (scaled_object(prometheus(threshold="0.0001")), "threshold: must be at least 0.001"),
        (scaled_object(prometheus(query=" ")), "query: is required"),
        (scaled_object(prometheus(query='up{app="{{ .Name }}"}')), "query: this is an unrendered template"),
        (scaled_object(prometheus(serverAddress="https://me:1/hunter2@localhost")), "must be scheme://"),
        (scaled_object(prometheus(authModes="bearer")), "needs the parameter bearerToken"),
        (scaled_object(prometheus(authModes="hunter2")), "must be among apiKey, basic"),
        (scaled_object(trigger("cpu", value="5")), "metricType: must be Utilization or AverageValue"),
        (scaled_object(cron(timezone="Mars/Olympus")), "metadata.timezone: 'Mars/Olympus' is not an IANA zone"),
        (scaled_object(cron(start="0 25 * * *")), "metadata.start: '0 25 * * *' is not a cron expression"),
        (scaled_object(cron(start="0 18 * * *")), "names the same times as start"),
        (scaled_object(cron(desiredReplicas="0")), "desiredReplicas: must be a whole number above 0"),
        (scaled_object(idleReplicaCount=3, minReplicaCount=3), "idleReplicaCount: must be less than"),
        (scaled_object(minReplicaCount=101), "maxReplicaCount: must not be less"),
        (scaled_object(minReplicas=1), "did you mean minReplicaCount?"),
        (scaled_object(metadata=annotated(pasued="true")), "did you mean paused?"),
    ],
)
def test_what_cannot_be_converted_faithfully_is_left_out(given, reason):
    refusal = Converted(given).refusal
    assert reason in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize(
    ("store", "reason"),
    [
        ({"podIdentity": {"provider": "azure"}}, "uses podIdentity azure"),
        ({"hashiCorpVault": {"credential": {"token": "hunter2"}}}, "uses hashiCorpVault"),
    ],
)
def test_credentials_from_elsewhere_are_refused(store, reason):
    refusal = Converted(scaled_object(prometheus(uses_login())), authentication(**store)).refusal
    assert reason in refusal
    assert "hunter2" not in refusal


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.slow
def test_any_value_in_any_field_converts_or_is_left_out_with_its_place():
    chance = random.Random(1)
    originals = [each.body for each in read_manifests([SAMPLES])]
    wrong = [None, "", "x", "\ud83d", -1, 0, 0.5, 10**30, True, [], [None], ["x"], {}, {"x": {}}, "* * * * *", "[1]"]
    for _ in range(600):
        bodies = copy.deepcopy(originals)
        holder, key = chance.choice([place for body in bodies for place in places(body)])
        holder[key] = chance.choice(wrong)
        result = convert([Manifest(body, "in") for body in bodies], Options())
        assert result.converted >= 4
        assert not [
            line for line in report(result) if line.startswith("left out") and not line.startswith("left out: in:")
        ]
        assert all(to_yaml(each) for each in result.objects)
