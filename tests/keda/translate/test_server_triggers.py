"""The triggers for NATS, Temporal and MongoDB."""

from tests.tools.convert.converting import (
    Converted,
    authentication,
    scaled_object,
    secrets,
    target,
    trigger,
    uses_login,
)

METADATA = {
    "nats-jetstream": {"stream": "orders", "consumer": "billing"},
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
