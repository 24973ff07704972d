"""Settings that KEDA takes from the workload's environment, and logins that the input spells out."""

import pytest

from tests.tools.convert.converting import (
    Converted,
    authentication,
    dry_run,
    from_secret,
    holder,
    prometheus,
    scaled_object,
    trigger,
    uses_login,
    workload,
)
from trimtab.manifests.draft import Options
from trimtab.manifests.inputs import ObjectKey
from trimtab.manifests.manifest import Manifest
from trimtab.tools.convert.conversion import convert

IMPORTS = {"envFrom": [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "login"}}]}


def redis(fields=(), **metadata):
    return scaled_object(trigger("redis", fields, **{"address": "cache.shop:6379", "listName": "jobs"} | metadata))


def rabbitmq(**metadata):
    return trigger("rabbitmq", queueName="jobs", **metadata)


def password(*documents):
    return Converted(redis(passwordFromEnv="PASSWORD"), *documents)


def test_a_variable_from_a_secret_is_referred_to():
    result = password(
        workload({"env": [from_secret("PASSWORD", "login", "p")]}), holder("Secret", "login", p="hunter2")
    )
    assert result.source["password"] == {"name": "login", "key": "p"}
    assert "hunter2" not in result.stdout + result.stderr
    assert not result.all("Secret")


def test_the_named_container_is_used_and_otherwise_the_first():
    given = workload(*({"env": [from_secret("PASSWORD", name, "p")]} for name in ("first", "second")))
    assert password(given).source["password"]["name"] == "first"
    named = redis(passwordFromEnv="PASSWORD")
    named["spec"]["scaleTargetRef"]["envSourceContainerName"] = "c1"
    assert Converted(named, given).source["password"]["name"] == "second"
    assert "Deployment web has no container c1" in Converted(named, workload()).refusal


@pytest.mark.parametrize(
    ("container", "holders", "reference"),
    [
        (IMPORTS, [holder("ConfigMap", "settings", OTHER="a")], {"name": "login", "key": "PASSWORD"}),
        (
            IMPORTS,
            [holder("ConfigMap", "settings", PASSWORD="a"), holder("Secret", "login", PASSWORD="b")],
            {"name": "login", "key": "PASSWORD"},
        ),
        (
            IMPORTS,
            [holder("ConfigMap", "settings", PASSWORD="a"), holder("Secret", "login", OTHER="b")],
            {"kind": "ConfigMap", "name": "settings", "key": "PASSWORD"},
        ),
        (IMPORTS | {"env": [from_secret("PASSWORD", "own", "p")]}, [], {"name": "own", "key": "p"}),
        ({"envFrom": [{"prefix": "PASS", "secretRef": {"name": "login"}}]}, [], {"name": "login", "key": "WORD"}),
        ({"env": [from_secret("PASSWORD", "login", "p", optional=True)]}, [holder("Secret", "login", q="")], None),
        ({"env": [{"name": "PASSWORD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}, [], None),
        ({}, [], None),
    ],
)
def test_the_definition_that_the_container_would_see_wins(container, holders, reference):
    result = password(workload(container), *holders)
    assert result.source.get("password") == reference
    assert ("does not set PASSWORD" in result.stderr) == (reference is None)


def test_a_variable_with_two_possible_homes_is_not_guessed():
    assert "PASSWORD may come from Secret login or ConfigMap settings" in password(workload(IMPORTS)).refusal


def test_what_is_missing_is_named_for_a_caller_that_can_fetch_it():
    def missing(*bodies):
        return convert([Manifest(body, "in") for body in bodies], Options(namespace="shop")).missing

    given = redis(passwordFromEnv="PASSWORD")
    assert missing(given) == {ObjectKey("apps", "Deployment", "shop", "web")}
    assert {key.name for key in missing(given, workload(IMPORTS))} == {"settings", "login"}
    assert missing(given, workload({"env": [from_secret("PASSWORD", "login", "p")]})) == set()


def test_an_address_in_a_configmap_is_followed_with_the_right_to_read_it(api):
    given = (redis(address="", addressFromEnv="A"), workload(IMPORTS), holder("ConfigMap", "settings", A="cache:1"))
    result = Converted(*given)
    key = {"kind": "ConfigMap", "name": "settings", "key": "A"}
    assert result.source == {"valuesFrom": [{"field": "url", "keys": [key], "format": "redis://{}/0"}]}
    assert [(rule["resources"], rule["resourceNames"]) for rule in result.one("Role")["rules"]] == [
        (["configmaps"], ["settings"])
    ]
    assert "kubectl label configmap settings trimtab.dev/credentials=true" in result.stderr
    dry_run(api, result)


def test_a_metrics_own_setting_is_copied_from_a_configmap_and_never_from_a_secret():
    given = scaled_object(trigger("kafka", bootstrapServers="k.shop:9092", consumerGroup="g", topicFromEnv="TOPIC"))
    copied = Converted(given, workload(IMPORTS), holder("ConfigMap", "settings", TOPIC="orders"))
    assert copied.metric["topic"] == "orders"
    assert "a later edit there has no effect" in copied.stderr
    refusal = Converted(given, workload(IMPORTS), holder("Secret", "login", TOPIC="hunter2")).refusal
    assert "topicFromEnv: is in key TOPIC of Secret login, whose values are never printed" in refusal
    assert "hunter2" not in refusal


def test_an_address_built_from_other_variables_is_taken_apart():
    env = [
        from_secret("PASSWORD", "login", "p"),
        {"name": "HOST", "value": "mq.shop"},
        {"name": "URL", "value": "amqp://a$$b:$(PASSWORD)@$(HOST):5672/orders"},
    ]
    result = Converted(scaled_object(rabbitmq(hostFromEnv="URL")), workload({"env": env}))
    assert (result.source["url"], result.source["vhost"]) == ("amqp://mq.shop:5672", "orders")
    assert (result.moved(result.source["username"]), result.source["password"]) == (
        "a$b",
        {"name": "login", "key": "p"},
    )


def test_variables_that_multiply_are_refused_quickly():
    env = [{"name": "PASSWORD", "value": "x"}] + [{"name": "PASSWORD", "value": "$(PASSWORD)$(PASSWORD)"}] * 60
    assert "is built from more than 100 other variables" in password(workload({"env": env})).refusal


def test_an_authentication_reads_variables_and_configmaps():
    login = authentication(
        env=[{"parameter": "password", "name": "PASSWORD", "containerName": "c1"}],
        configMapTargetRef=[{"parameter": "username", "name": "settings", "key": "user"}],
    )
    source = Converted(
        redis(uses_login()), login, workload({}, {"env": [from_secret("PASSWORD", "login", "p")]})
    ).source
    assert source["username"] == {"kind": "ConfigMap", "name": "settings", "key": "user"}
    assert source["password"] == {"name": "login", "key": "p"}


@pytest.mark.parametrize(
    ("documents", "find"),
    [
        ([redis(password="hunter2/é")], lambda source: source["password"]),
        (
            [redis(passwordFromEnv="P"), workload({"env": [{"name": "P", "value": "hunter2/é"}]})],
            lambda source: source["password"],
        ),
        ([scaled_object(rabbitmq(host="amqp://u:hunter2%2F%C3%A9@mq"))], lambda source: source["password"]),
        (
            [scaled_object(prometheus(serverAddress="https://u:hunter2%2Fé@localhost"))],
            lambda source: source["basicAuth"]["password"],
        ),
        (
            [scaled_object(prometheus(customHeaders="X-Api-Key=hunter2/é"))],
            lambda source: source["headers"][0]["valueFrom"],
        ),
    ],
)
def test_a_login_that_is_spelt_out_moves_into_a_labelled_secret(api, documents, find):
    result = Converted(*documents)
    assert result.moved(find(result.source)) == "hunter2/é"
    secret = result.one("Secret")["metadata"]
    assert secret["labels"] == {"trimtab.dev/credentials": "true"}
    assert result.one("Role")["rules"][0]["resourceNames"] == [secret["name"]]
    assert "hunter2" not in result.stdout + result.stderr
    assert "keep that Secret out of Git" in result.stderr
    dry_run(api, result)


def test_no_name_in_the_output_depends_on_a_password():
    first, second = (Converted(redis(password=each)) for each in "ab")
    assert [each["metadata"] for each in first.objects] == [each["metadata"] for each in second.objects]


def test_triggers_share_a_moved_login_only_if_it_is_the_same():
    result = Converted(scaled_object(*(rabbitmq(host=f"amqp://u:{each}@mq") for each in "aab")))
    assert [result.moved(each["spec"]["rabbitmq"]["password"]) for each in result.all("MetricSource")] == ["a", "b"]


def test_a_template_in_a_variable_is_not_taken_for_a_password():
    assert "unrendered template" in password(workload({"env": [{"name": "PASSWORD", "value": "${PASSWORD}"}]})).refusal
