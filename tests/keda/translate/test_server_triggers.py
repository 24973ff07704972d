"""The triggers for NATS, Temporal and MongoDB."""

import pytest

from tests.simulation.objects import scaled_job
from tests.tools.convert.converting import (
    Converted,
    authentication,
    from_secret,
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
    "mongodb": {"dbName": "shop", "collection": "jobs", "query": '{"state": "queued"}', "queryValue": "0.5"},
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


def test_mongodb_keeps_a_connection_string_in_its_secret():
    result = converted("mongodb", "connectionString", activationQueryValue="2")
    assert result.source == {**secrets("connectionString"), "database": "shop"}
    counted = {"collection": "jobs", "query": '{"state": "queued"}', "whenMissing": "Zero"}
    assert result.metric == counted | target("0.5", "2")


def test_a_mongodb_connection_string_in_the_trigger_moves_into_a_secret():
    result = converted("mongodb", connectionString="mongodb://app:hunter2@db.shop")
    assert result.moved(result.source["connectionString"]) == "mongodb://app:hunter2@db.shop"
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("metadata", "url"),
    [
        ({"host": "db.shop", "port": "27018"}, "mongodb://db.shop:27018/shop"),
        ({"host": "::1", "port": "1", "dbName": "a?tls=false"}, "mongodb://[::1]:1/a%3Ftls%3Dfalse"),
        ({"scheme": "mongodb+srv", "host": "db.shop.test", "port": "27017"}, "mongodb+srv://db.shop.test/shop"),
    ],
)
def test_mongodbs_address_is_put_together_from_its_parts(metadata, url):
    source = converted("mongodb", "username", "password", "tls", "ca", **metadata).source
    assert source.pop("tls") == secrets("ca") | {"keepSystemAuthorities": True}
    assert source == {"url": url, "database": metadata.get("dbName", "shop"), **secrets("username", "password")}


def test_a_mongodb_connection_string_that_the_workload_builds_is_taken_apart():
    url = {"name": "URL", "value": "mongodb://app:$(PASSWORD)@a.shop,b.shop/shop?replicaSet=rs"}
    app = workload({"env": [from_secret("PASSWORD", "password-secret", "k"), url]})
    result = converted("mongodb", documents=[app], connectionStringFromEnv="URL")
    assert result.source["url"] == "mongodb://a.shop,b.shop/shop?replicaSet=rs"
    assert (result.moved(result.source["username"]), [result.source["password"]]) == ("app", taken_from("password"))


def test_a_mongodb_query_that_will_be_refused_is_pointed_out():
    assert "may not run JavaScript" in converted("mongodb", "connectionString", query='{"$where": "true"}').stderr


@pytest.mark.parametrize(
    "given",
    [
        trigger("mongodb", connectionString="mongodb://db.shop", **METADATA["mongodb"]),
        trigger("kubernetes-workload", podSelector="app=web", value="1"),
    ],
)
def test_a_scaled_jobs_count_is_taken_to_include_the_work_of_its_jobs(given):
    assert Converted(scaled_job("shop", "work", given)).one("JobScaler")["spec"]["workInHand"] == "Included"
