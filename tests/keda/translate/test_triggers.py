"""Triggers for databases, web pages, clouds and external scalers, and the logins of clouds."""

import pytest

from tests.tools.convert.converting import (
    Converted,
    authentication,
    dry_run,
    from_secret,
    scaled_object,
    secrets,
    target,
    trigger,
    uses_login,
    workload,
)

QUERY = "SELECT count(*) FROM jobs"
ROLE = "arn:aws:iam::000000000000:role/reader"
CLIENT = "00000000-0000-0000-0000-000000000000"
METADATA = {
    "postgresql": {"query": QUERY, "targetQueryValue": "1.5"},
    "mysql": {"query": QUERY, "queryValue": "4"},
    "metrics-api": {"url": "https://localhost:9/stats", "valueLocation": "jobs.0.count", "targetValue": "3"},
    "azure-servicebus": {},
    "azure-queue": {"queueName": "jobs"},
    "gcp-pubsub": {"subscriptionName": "jobs"},
    "external": {"scalerAddress": "localhost:9"},
    "external-push": {"scalerAddress": "localhost:9"},
    "aws-sqs-queue": {"queueURL": "jobs", "awsRegion": "eu-west-1"},
    "prometheus": {"query": "up", "threshold": "1", "ignoreNullValues": "false"},
    "kafka": {"bootstrapServers": "localhost:9", "topic": "jobs", "consumerGroup": "g"},
}


def converted(kind, metadata, login, *documents):
    given = scaled_object(trigger(kind, uses_login(), **METADATA[kind] | metadata))
    return Converted(given, login, *documents, args=["-n", "shop"])


def identity(provider, **fields):
    return authentication(podIdentity={"provider": provider, **fields})


SQS = {"region": "eu-west-1", "useControllerIdentity": True}
QUEUE = {"queue": "jobs", **target("5")}
UP = {"query": "up", **target("1")}
AMAZON = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-0"
AZURE = "https://example.westeurope.prometheus.monitor.azure.com"
AZURE_DATABASE = "example.postgres.database.azure.com"
GOOGLE = "https://monitoring.googleapis.com/v1/projects/example/location/global/prometheus"
OAUTH = {
    "type": "clientCredentials",
    "clientId": "me",
    "clientSecret": {"valueFrom": {"secretKeyRef": {"name": "oauth", "key": "k"}}},
    "tokenUrl": "https://localhost:9/token",
    "scopes": ["read"],
    "tokenUrlParams": {"audience": "a b"},
}
CASES = [
    (
        "postgresql",
        {"activationTargetQueryValue": "1"},
        authentication("connection"),
        {"engine": "PostgreSQL", **secrets(connectionString="connection")},
        {"query": QUERY, **target("1.5", "1")},
    ),
    (
        "postgresql",
        {"host": "db.shop", "port": "5433", "userName": "me", "dbName": "app", "sslmode": "require"},
        authentication("password"),
        {"engine": "PostgreSQL", "host": "db.shop", "port": 5433, "database": "app", "username": "me"}
        | {"tls": {"insecureSkipVerify": True}, **secrets("password")},
        {"query": QUERY, **target("1.5")},
    ),
    (
        "postgresql",
        {"host": "db.shop", "userName": "me", "dbName": "app", "sslmode": "verify-full"},
        authentication(),
        {"engine": "PostgreSQL", "host": "db.shop", "database": "app", "username": "me", "tls": {}},
        {"query": QUERY, **target("1.5")},
    ),
    (
        "postgresql",
        {"host": AZURE_DATABASE, "userName": "me", "dbName": "app", "sslmode": "require"},
        identity("azure-workload"),
        {"engine": "PostgreSQL", "host": AZURE_DATABASE, "database": "app", "username": "me", "azureIdentity": {}},
        {"query": QUERY, **target("1.5")},
    ),
    (
        "metrics-api",
        {"authMode": "apiKey", "method": "query"},
        authentication("apiKey"),
        {"url": "https://localhost:9/stats", "queryParameters": [{"name": "api_key", **secrets(valueFrom="apiKey")}]},
        {"json": "jobs.0.count", **target("3")},
    ),
    (
        "metrics-api",
        {"authMode": "apiKey"},
        authentication("apiKey", "keyParamName"),
        {"url": "https://localhost:9/stats", "secretHeader": secrets(name="keyParamName", value="apiKey")},
        {"json": "jobs.0.count", **target("3")},
    ),
    (
        "mysql",
        {"host": "db.shop", "dbName": "app"},
        authentication("username", "password"),
        {"engine": "MySQL", "host": "db.shop", "database": "app", **secrets("password")}
        | {"valuesFrom": [{"field": "username", "keys": [*secrets("username").values()]}]},
        {"query": QUERY, **target("4")},
    ),
    (
        "metrics-api",
        {"authMode": "apiKey", "keyParamName": "X-Key", "url": "https://localhost:9/stats?queue=a"},
        authentication("apiKey"),
        {"url": "https://localhost:9/stats", "headers": [{"name": "X-Key", **secrets(valueFrom="apiKey")}]},
        {"path": "?queue=a", "json": "jobs.0.count", **target("3")},
    ),
    (
        "metrics-api",
        {"authMode": "bearer", "format": "prometheus", "valueLocation": 'jobs{queue="a"}'},
        authentication("token"),
        {"url": "https://localhost:9/stats", **secrets(bearerToken="token")},
        {"series": 'jobs{queue="a"}', **target("3")},
    ),
    (
        "azure-servicebus",
        {"topicName": "orders", "subscriptionName": "billing", "messageCount": "7"},
        authentication("connection"),
        secrets(connectionString="connection"),
        {"topic": "orders", "subscription": "billing", **target("7")},
    ),
    (
        "azure-servicebus",
        {"queueName": "jobs", "namespace": "example", "cloud": "AzureChinaCloud"},
        identity("azure-workload", identityId=CLIENT),
        {"host": "example.servicebus.chinacloudapi.cn", "azureIdentity": {"clientId": CLIENT}},
        QUEUE,
    ),
    (
        "azure-servicebus",
        {"topicName": "orders", "subscriptionName": "a.*", "useRegex": "true", "operation": "max"},
        authentication("connection"),
        secrets(connectionString="connection"),
        {"topic": "orders", "queues": {"regex": "a.*", "operation": "Max", "whenEmpty": "Zero"}, **target("5")},
    ),
    (
        "azure-queue",
        {"accountName": "example", "queueLengthStrategy": "visibleonly"},
        identity("azure-workload"),
        {"host": "example.queue.core.windows.net", "azureIdentity": {}},
        QUEUE | {"includeInFlight": False},
    ),
    (
        "gcp-pubsub",
        {"mode": "OldestUnackedMessageAge", "value": "60", "valueIfNull": "0"},
        authentication("GoogleApplicationCredentials"),
        {"googleLogin": secrets(serviceAccountKey="GoogleApplicationCredentials")},
        {"subscription": "jobs", "measure": "OldestUnackedMessageAge", "whenEmpty": "Zero", **target("60")},
    ),
    (
        "gcp-pubsub",
        {"subscriptionSize": "4"},
        identity("gcp"),
        {"googleLogin": {"useControllerIdentity": True}},
        {"subscription": "jobs", **target("4")},
    ),
    (
        "external-push",
        {"queue": "a"},
        authentication("caCert"),
        {"address": "localhost:9", "tls": {**secrets(ca="caCert"), "keepSystemAuthorities": True}},
        {"scaledObjectName": "web", "metadata": {"scalerAddress": "localhost:9", "queue": "a"}, "push": True}
        | target("1"),
    ),
    ("aws-sqs-queue", {"identityOwner": "operator"}, authentication(), SQS, QUEUE),
    ("aws-sqs-queue", {}, identity("aws", roleArn=ROLE), SQS | {"roleArn": ROLE, "webIdentity": True}, QUEUE),
    (
        "aws-sqs-queue",
        {},
        identity("aws", roleArn=ROLE, externalID="ours"),
        SQS | {"roleArn": ROLE, "externalId": "ours"},
        QUEUE,
    ),
    (
        "kafka",
        {"sasl": "oauthbearer", "saslTokenProvider": "aws_msk_iam", "awsRegion": "eu-west-1", "tls": "enable"},
        authentication("awsAccessKeyID", "awsSecretAccessKey"),
        {
            "bootstrapServers": ["localhost:9"],
            "awsIam": {"region": "eu-west-1", "accessKey": secrets(id="awsAccessKeyID", secret="awsSecretAccessKey")},
            "tls": {},
        },
        {"topic": "jobs", "group": "g", "offsetReset": "Latest", "allowMissingGroup": True, **target("10")},
    ),
    (
        "prometheus",
        {"serverAddress": AMAZON, "awsRegion": "eu-west-1"},
        identity("aws"),
        {"url": AMAZON, "sigv4": SQS},
        UP,
    ),
    ("prometheus", {"serverAddress": AZURE}, identity("azure-workload"), {"url": AZURE, "azureIdentity": {}}, UP),
    (
        "prometheus",
        {"serverAddress": GOOGLE},
        identity("gcp"),
        {"url": GOOGLE, "googleLogin": {"useControllerIdentity": True}},
        UP,
    ),
    (
        "prometheus",
        {"serverAddress": "https://localhost:9", "authModes": "oauth"},
        authentication(oauth2=OAUTH),
        {
            "url": "https://localhost:9",
            "oauth2": {
                "tokenUrl": "https://localhost:9/token",
                "clientId": "me",
                "clientSecret": {"name": "oauth", "key": "k"},
                "scopes": ["read"],
                "parameters": {"audience": "a b"},
            },
        },
        UP,
    ),
]


@pytest.mark.parametrize(("kind", "metadata", "login", "source", "metric"), CASES)
def test_a_trigger_becomes_a_metric_and_its_source(kind, metadata, login, source, metric):
    result = converted(kind, metadata, login)
    assert (result.source, result.metric) == (source, metric)
    assert "passed over" not in result.stderr


def test_the_api_server_accepts_what_is_written(api):
    for kind, metadata, login, *_ in CASES:
        dry_run(api, converted(kind, metadata, login))


def test_the_controllers_identity_is_lent_from_its_namespace_to_one_other():
    result = converted("aws-sqs-queue", {}, identity("aws"))
    source = result.one("MetricSource")
    assert (source["metadata"]["namespace"], source["spec"]["allowedNamespaces"]) == ("trimtab-system", ["shop"])
    assert result.spec["metrics"][0]["sqs"]["sourceRef"] == source["metadata"]
    assert "Applying it lends that to namespace shop" in result.stderr


def test_a_secret_that_must_be_copied_cannot_stand_for_one_of_the_controllers_own():
    result = converted("aws-sqs-queue", {}, authentication("awsRoleArn"))
    assert result.source["valuesFrom"] == [
        {"field": "roleArn", "keys": [{"name": "shop.awsrolearn-secret", "key": "k"}]}
    ]
    assert "to a Secret named shop.awsrolearn-secret in namespace trimtab-system" in result.stderr


def test_the_workloads_own_role_comes_from_its_service_account():
    metadata = {"name": "worker", "annotations": {"eks.amazonaws.com/role-arn": ROLE}}
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
    given = ("aws-sqs-queue", {}, identity("aws-eks"), workload(serviceAccountName="worker"))
    assert converted(*given, account).source == SQS | {"roleArn": ROLE}
    assert "ServiceAccount worker is not in the input" in converted(*given).refusal


def test_a_connection_string_built_from_variables_is_taken_apart():
    env = [
        from_secret("P", "db", "p"),
        {"name": "URL", "value": "postgresql://me:$(P)@db.shop:5433/app?sslmode=disable"},
    ]
    result = converted("postgresql", {"connectionFromEnv": "URL"}, authentication(), workload({"env": env}))
    parts = {"host": "db.shop", "port": 5433, "database": "app", "username": "me"}
    assert result.source == {"engine": "PostgreSQL", **parts, "password": {"name": "db", "key": "p"}}


def test_a_query_that_the_source_will_refuse_gets_a_note():
    result = converted("postgresql", {"query": "SELECT id FROM jobs FOR UPDATE"}, authentication("connection"))
    assert "query: will fail, and hold the count" in result.stderr
    assert "will fail" not in converted("postgresql", {}, authentication("connection")).stderr


@pytest.mark.parametrize(
    ("kind", "metadata"),
    [
        ("metrics-api", {"url": "http://localhost/?queue=a&api_key=hunter2"}),
        ("prometheus", {"serverAddress": "http://localhost", "queryParameters": "queue=a,api_key=hunter2"}),
    ],
)
def test_a_credential_in_a_url_moves_into_a_secret(kind, metadata):
    result = converted(kind, metadata, authentication())
    plain, key = result.source["queryParameters"]
    assert (plain, key["name"], result.moved(key["valueFrom"])) == (
        {"name": "queue", "value": "a"},
        "api_key",
        "hunter2",
    )
    assert "hunter2" not in result.stdout + result.stderr


def test_an_external_scaler_without_a_port_is_at_grpcs():
    assert converted("external", {"scalerAddress": "localhost"}, authentication()).source["address"] == "localhost:443"


def test_an_external_scalers_credentials_stay_out_of_the_autoscaler():
    metadata = {"passwordFromEnv": "P", "apiToken": "hunter2"}
    result = converted("external", metadata, authentication(), workload({"env": [from_secret("P", "login", "p")]}))
    from_env, written = result.source["metadata"]
    assert from_env == {"name": "passwordFromEnv", "valueFrom": {"name": "login", "key": "p"}}
    assert (written["name"], result.moved(written["valueFrom"])) == ("apiToken", "hunter2")
    assert result.metric["metadata"] == {"scalerAddress": "localhost:9"}


def test_an_http_scaled_object_asks_the_add_ons_scaler(api):
    spec = {"scaleTargetRef": {"name": "web", "service": "web", "port": 80}, "replicas": {"max": 5}, "hosts": ["a"]}
    given = {"apiVersion": "http.keda.sh/v1alpha1", "kind": "HTTPScaledObject", "metadata": {"name": "web"}}
    result = Converted(given | {"spec": spec | {"scaledownPeriod": 600}})
    assert result.source == {"address": "keda-add-ons-http-external-scaler.keda:9090"}
    assert (result.metric["push"], result.metric["metadata"]["httpScaledObject"]) == (True, "web")
    assert (result.spec["minReplicas"], result.spec["maxReplicas"]) == (0, 5)
    assert result.spec["idle"]["afterSeconds"] == 600
    assert "skip-scaledobject-creation" in result.stderr
    dry_run(api, result)
    assert "prometheus" in Converted(given | {"spec": spec}, scaled_object()).spec["metrics"][0]


@pytest.mark.parametrize(
    ("kind", "metadata", "login", "reason"),
    [
        ("postgresql", {}, identity("gcp"), "uses podIdentity gcp"),
        ("postgresql", {"host": "db", "userName": "a", "dbName": "a"}, identity("azure-workload"), "a host of Azure's"),
        ("mysql", {}, authentication(), "host: is required"),
        ("metrics-api", {"format": "xml"}, authentication(), "format: must be one of json, prometheus"),
        ("azure-queue", {}, authentication(), "connection: is required"),
        ("gcp-pubsub", {"topicName": "a"}, identity("gcp"), "a subscription's backlog"),
        ("gcp-pubsub", {"credentialsFromEnvFile": "KEY_FILE"}, authentication(), "names a file in KEDA's pod"),
        ("aws-sqs-queue", {"awsEndpoint": "http://localhost:9"}, identity("aws"), "AWS's own endpoints"),
    ],
)
def test_what_cannot_be_converted_is_left_out_with_the_reason(kind, metadata, login, reason):
    refusal = converted(kind, metadata, login).refusal
    assert reason in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize(("timeout", "seconds"), [("20000", 20), ("1m30.5s", 91), ("3000", None), ("1h", 300)])
def test_a_timeout_longer_than_the_default_goes_to_the_source(timeout, seconds):
    given = trigger("prometheus", serverAddress="http://localhost:9", timeout=timeout, **METADATA["prometheus"])
    assert Converted(scaled_object(given)).one("MetricSource")["spec"].get("timeoutSeconds") == seconds


def test_a_custom_headers_name_stays_in_its_secret():
    metadata = {"serverAddress": "http://localhost:9", "authModes": "custom"}
    result = converted("prometheus", metadata, authentication("customAuthHeader", "customAuthValue"))
    assert result.source["secretHeader"] == secrets(name="customAuthHeader", value="customAuthValue")


@pytest.mark.parametrize(
    ("kind", "allowed"), [("TriggerAuthentication", ["*"]), ("ClusterTriggerAuthentication", None)]
)
def test_sql_may_call_any_function_only_with_the_tenants_own_login(kind, allowed):
    given = trigger("postgresql", uses_login(kind), query="SELECT items FROM q.depth('mail')", targetQueryValue="1")
    result = Converted(scaled_object(given), authentication("connection", kind=kind), args=["-n", "shop"])
    assert result.source.get("allowedFunctions") == allowed
