"""The triggers for NATS, Temporal and MongoDB."""

import pytest

from tests.simulation.objects import scaled_job
from tests.tools.convert.converting import (
    Converted,
    authentication,
    scaled_object,
    secrets,
    target,
    trigger,
    uses_login,
    workload,
)

METADATA = {
    "nats-jetstream": {"stream": "orders", "consumer": "billing"},
    "temporal": {"endpoint": "temporal.temporal:7233", "taskQueue": "orders"},
}


def converted(kind, *parameters, documents=(), **metadata):
    """The parameters are in Secrets."""
    given = scaled_object(trigger(kind, uses_login(), **METADATA[kind] | metadata))
    return Converted(given, authentication(*parameters), *documents)


def taken_from(*parameters):
    return list(secrets(*parameters).values())


def test_nats_prefers_the_accounts_id_to_its_name():
    given = {"natsServerMonitoringEndpoint": "nats.nats:8222", "useHttps": "true", "activationLagThreshold": "3"}
    result = converted("nats-jetstream", account="shop", accountID="ABC", **given)
    assert result.source == {"url": "https://nats.nats:8222", "account": "ABC"}
    assert result.metric == {"stream": "orders", "consumer": "billing", **target("10", "3")}
    assert "passed over" not in result.stderr


def test_nats_takes_its_address_and_account_from_secrets():
    result = converted("nats-jetstream", "natsServerMonitoringEndpoint", "account")
    assert result.source["valuesFrom"] == [
        {"field": "url", "keys": taken_from("natsServerMonitoringEndpoint"), "format": "http://{}"},
        {"field": "account", "keys": taken_from("account")},
    ]


@pytest.mark.parametrize(
    ("metadata", "fields"),
    [
        ({"minConnectTimeout": "9"}, {}),
        ({"queueTypes": "activity, nexus,activity"}, {"taskTypes": ["Activity", "Nexus"]}),
        (
            {"workerDeploymentName": "shop", "workerDeploymentBuildId": "7"},
            {"version": {"deploymentName": "shop", "buildId": "7"}},
        ),
        ({"buildId": "7"}, {"legacyVersions": {"buildId": "7"}}),
        ({"selectAllActive": "true"}, {"legacyVersions": {"unversioned": True, "allActive": True}}),
    ],
)
def test_temporal_selects_tasks(metadata, fields):
    result = converted("temporal", **metadata)
    assert result.source == {"address": "temporal.temporal:7233"}
    assert result.metric == {"taskQueue": "orders", **fields, **target("5")}
    assert "passed over" not in result.stderr


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"queueTypes": "activities"}, "must be among"),
        ({"workerDeploymentName": "shop"}, "together with"),
        ({"workerDeploymentName": "shop", "workerDeploymentBuildId": "7", "buildId": "7"}, "legacyVersions"),
    ],
)
def test_temporal_settings_that_disagree_are_refused(metadata, cause):
    assert cause in converted("temporal", **metadata).refusal


def test_temporal_takes_its_login_and_the_workloads_variables():
    app = workload({"env": [{"name": "SPACE", "value": "shop.a1"}, {"name": "QUEUE", "value": "mail"}]})
    metadata = {"namespaceFromEnv": "SPACE", "taskQueue": "", "taskQueueFromEnv": "QUEUE", "tlsServerName": "shop.test"}
    result = converted("temporal", "apiKey", "cert", "key", documents=[app], **metadata)
    login = {**secrets("apiKey"), "tls": secrets("cert", "key"), "serverName": "shop.test"}
    assert result.source == {"address": "temporal.temporal:7233", "namespace": "shop.a1", **login}
    assert result.metric["taskQueue"] == "mail"


def test_a_scaled_job_counts_only_temporals_backlog():
    result = Converted(scaled_job("shop", "work", trigger("temporal", **METADATA["temporal"])))
    assert result.one("JobScaler")["spec"]["metrics"][0]["temporal"]["includeRunning"] is False
