"""The triggers of CloudWatch, Datadog and the CI services."""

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

AWS = ("awsAccessKeyID", "awsSecretAccessKey")
BACKLOG = {"namespace": "Shop", "metricName": "Backlog", "dimensionName": "Lane; Shop", "dimensionValue": "mail;eu"}
REQUIRED = {
    "aws-cloudwatch": (AWS, {"awsRegion": "eu-west-1", "targetMetricValue": "2.5", "minMetricValue": "0", **BACKLOG}),
    "datadog": (("apiKey", "appKey"), {"query": "sum:hits{*}", "queryValue": "7"}),
    "github-runner": (("personalAccessToken",), {"owner": "shop", "runnerScope": "org"}),
    "azure-pipelines": (("personalAccessToken",), {"organizationURL": "https://localhost:9/shop", "poolID": "12"}),
    "selenium-grid": ((), {"url": "http://localhost:9/graphql", "browserName": "chrome"}),
    "azure-servicebus": (("connection",), {"queueName": "jobs"}),
}


def convert(kind, *others, login=None, spec=(), for_jobs=False, **metadata):
    parameters, required = REQUIRED[kind]
    body = scaled_object(trigger(kind, uses_login(), **required | metadata), **dict(spec))
    if for_jobs:
        del body["spec"]["scaleTargetRef"]
        body["kind"], body["spec"]["jobTargetRef"] = "ScaledJob", {"template": workload()["spec"]["template"]}
    return Converted(body, login or authentication(*parameters), *others)


def test_the_api_server_takes_what_each_becomes(api):
    for kind in REQUIRED:
        dry_run(api, convert(kind))


@pytest.mark.parametrize(
    ("kind", "spec", "for_jobs", "period"),
    [
        ("github-runner", {}, False, None),
        ("github-runner", {"pollingInterval": 5}, True, 5),
        ("azure-servicebus", {"pollingInterval": 5}, False, 5),
        ("aws-cloudwatch", {"pollingInterval": 300}, False, 15),
        ("datadog", {}, True, None),
    ],
)
def test_no_answer_is_used_for_longer_than_under_keda(kind, spec, for_jobs, period):
    assert convert(kind, spec=spec, for_jobs=for_jobs).source.get("periodSeconds") == period


def test_cloudwatch_keeps_kedas_window_and_its_value_for_no_data():
    assert convert("aws-cloudwatch", metricStat="p99", metricEndTimeOffset="60", minMetricValue="1.50").metric == {
        "metric": {
            "namespace": "Shop",
            "name": "Backlog",
            "dimensions": {"Lane": "mail", "Shop": "eu"},
            "statistic": "p99",
        },
        "resolutionSeconds": 300,
        "windowSeconds": 300,
        "delaySeconds": 60,
        "valueWhenEmpty": "1.5",
        **target("2.5"),
    }


def test_a_cloudwatch_expression_wins_over_a_metric_and_may_fail_on_no_data():
    found = convert("aws-cloudwatch", expression="SELECT 1", ignoreNullValues="false").metric
    assert (found["expression"], found.keys() & {"metric", "valueWhenEmpty"}) == ("SELECT 1", set())


def test_datadogs_site_stays_in_its_secret():
    options = {"queryAggregator": "max", "age": "120", "lastAvailablePointOffset": "1", "metricUnavailableValue": "0"}
    result = convert("datadog", login=authentication("apiKey", "appKey", "datadogSite"), timeout="30s", **options)
    assert result.source["valuesFrom"] == [
        {"field": "url", "keys": [secrets("datadogSite")["datadogSite"]], "format": "https://api.{}"}
    ]
    assert result.one("MetricSource")["spec"]["timeoutSeconds"] == 30
    assert result.metric == {
        "query": "sum:hits{*}",
        "combine": "Max",
        "windowSeconds": 120,
        "skipPoints": 1,
        "valueWhenEmpty": "0",
        **target("7"),
    }


def test_datadogs_cluster_agent_has_its_own_activation_value():
    login = authentication("datadogMetricsService", "datadogNamespace", "authMode", "token")
    names = {"datadogMetricNamespace": "shop", "datadogMetricName": "hits"}
    result = convert("datadog", login=login, useClusterAgentProxy="true", activationTargetValue="2", **names)
    assert result.metric == {"datadogMetric": "shop/hits", **target("7", "2")}
    assert result.source["valuesFrom"][0]["format"] == "https://{}.{}:8443"
    assert secrets(bearerToken="token").items() <= result.source.items()


def test_github_has_work_only_once_the_jobs_reach_the_target():
    switches = {"noDefaultLabels": "true", "matchUnlabeledJobsWithUnlabeledRunners": "true", "enableEtags": "true"}
    result = convert("github-runner", repos="web, api", labels="gpu", targetWorkflowQueueLength="3", **switches)
    assert result.metric == {
        "repositories": ["web", "api"],
        "labels": ["gpu"],
        "defaultLabels": False,
        "includeUnlabeled": False,
        **target("3", "2"),
    }


def test_a_github_apps_ids_may_stay_in_the_workloads_secret():
    pod = workload({"env": [from_secret("APP", "github", "app")]})
    settings = {"runnerScope": "repo", "applicationIDFromEnv": "APP", "installationID": "7"}
    assert convert("github-runner", pod, login=authentication("appKey"), **settings).source == {
        "owner": "shop",
        "ownerType": "User",
        "app": {"installationId": "7", **secrets(privateKey="appKey")},
        "valuesFrom": [{"field": "app.id", "keys": [{"name": "github", "key": "app"}]}],
    }


def test_a_workload_of_azure_agents_counts_running_jobs_and_a_scaled_job_does_not():
    assert "includeRunning" not in convert("azure-pipelines").metric
    (found,) = convert("azure-pipelines", for_jobs=True).one("JobScaler")["spec"]["metrics"]
    assert found["azurePipelines"]["includeRunning"] is False


@pytest.mark.parametrize(
    ("metadata", "fields"),
    [
        ({"parent": "template", "demands": "maven"}, {"parent": "template"}),
        (
            {"demands": "maven,java", "requireAllDemands": "true"},
            {"demands": ["maven", "java"], "demandsMatch": "Exactly"},
        ),
        (
            {
                "demands": "maven",
                "requireAllDemandsAndIgnoreOthers": "true",
                "caseInsensitiveDemandsProcessing": "true",
            },
            {"demands": ["maven"], "demandsMatch": "AtLeast", "ignoreCase": True},
        ),
    ],
)
def test_azure_pipelines_choose_their_jobs(metadata, fields):
    assert convert("azure-pipelines", **metadata).metric == {"poolId": 12, **fields, **target("1")}


def test_azure_pipelines_log_in_as_the_controller_in_its_namespace():
    login = authentication(podIdentity={"provider": "azure-workload"}, metadata={"namespace": "shop"})
    body = scaled_object(
        trigger("azure-pipelines", uses_login(), **REQUIRED["azure-pipelines"][1]), metadata={"namespace": "shop"}
    )
    result = Converted(body, login)
    assert (result.source["azureIdentity"], result.one("MetricSource")["metadata"]["namespace"]) == (
        {},
        "trimtab-system",
    )


def test_a_login_in_a_grids_url_moves_into_a_secret():
    result = convert("selenium-grid", url="http://admin:hunter2@localhost:9/graphql", nodeMaxSessions="4")
    assert (result.source["url"], result.moved(result.source["basicAuth"]["password"])) == (
        "http://localhost:9/graphql",
        "hunter2",
    )
    assert result.metric == {"browserName": "chrome", "sessionsPerNode": 4, **target("1")}
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("kind", "metadata", "words"),
    [
        ("aws-cloudwatch", {"dimensionValue": "mail"}, "one value for each name"),
        ("aws-cloudwatch", {"metricStatPeriod": "45"}, "a multiple of 60"),
        ("datadog", {"age": "-1"}, "age: must be a whole number"),
        ("github-runner", {"runnerScope": "team"}, "must be one of org, ent, repo"),
        ("github-runner", {"repos": "../users"}, "repositories[0]"),
        ("github-runner", {"targetWorkflowQueueLength": "0"}, "above 0"),
        ("azure-pipelines", {"poolID": ""}, "poolID: is required"),
        ("selenium-grid", {"capabilities": "[1]"}, "must be a JSON object"),
    ],
)
def test_a_bad_setting_is_named(kind, metadata, words):
    assert words in convert(kind, **metadata).refusal
