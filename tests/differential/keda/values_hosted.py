"""moto and the stand-ins. KEDA cannot be pointed at one for Datadog's API, but only for its Cluster Agent."""

from datetime import UTC, datetime, timedelta

from moto.cloudwatch.models import cloudwatch_backends
from moto.core import DEFAULT_ACCOUNT_ID
from moto.server import ThreadedMotoServer

from tests.differential.keda.values import State
from tests.sources.hosted import services
from tests.sources.hosted.services import TOKEN, WorkflowJob, browser, node, pipeline_job
from tests.sources.hosted.support import on_loopback
from tests.sources.queues.support import server_context
from trimtab.tools.sandbox.ports import LOOPBACK


async def states(place):
    for of_one_service in (_github, _azure_pipelines, _selenium_grid, _datadog, _cloud_watch):
        for state in of_one_service():
            state.name = f"{state.type}: {state.name}"
            yield state


def _github():
    # Asked as often as it is here, KEDA would pass GitHub's limits within seconds.
    github = services.GitHub("web", "api", *(f"r{n}" for n in range(33)), hourly=10**6, per_minute=None)
    linux = ("self-hosted", "Linux")
    github.start("web", WorkflowJob(linux), WorkflowJob(linux, "in_progress"), WorkflowJob(linux, "completed"))
    github.start("web", WorkflowJob(()), WorkflowJob((*linux, "gpu")), WorkflowJob(("ubuntu-latest",)))
    github.start("api", WorkflowJob(linux, "waiting"), WorkflowJob(("GPU",)))
    github.start("r32", WorkflowJob(("x64",)))
    few = {"repos": "web,api", "labels": "gpu"}
    with on_loopback(github) as server:

        def state(name, login=None, **metadata):
            given = {"githubApiURL": server.url, "owner": "shop", "runnerScope": "org"}
            return State(name, "github-runner", given | metadata, login or {"personalAccessToken": TOKEN})

        yield state("all repositories", enableEtags="false")
        yield state("a user's", owner="ana", runnerScope="repo", labels="gpu")
        yield state("no default labels", **few, noDefaultLabels="true")
        yield state("unlabeled jobs apart", **few, matchUnlabeledJobsWithUnlabeledRunners="true")
        yield state("at the target", **few, targetWorkflowQueueLength="5")
        yield state("below the target", **few, targetWorkflowQueueLength="6")
        yield state("as an App", {"appKey": services.app_key()}, **few, applicationID="42", installationID="7")
        yield state("a wrong token", {"personalAccessToken": "other"}, **few)


def _azure_pipelines():
    devops = services.AzureDevOps(
        pipeline_job(),
        pipeline_job("maven", agents=["template"]),
        pipeline_job("Maven"),
        pipeline_job("maven", "java", agents=["other"]),
        pipeline_job("maven", "java", "gpu"),
        pipeline_job("maven", state="finished", agents=["template"]),
    )
    with on_loopback(devops) as server:

        def state(name, unseen=0, **metadata):
            given = {"organizationURL": f"{server.url}/shop", "poolID": "12"}
            return State(name, "azure-pipelines", given | metadata, {"personalAccessToken": TOKEN}, unseen)

        yield state("by name, at the activation value", poolName=devops.pool, activationTargetPipelinesQueueLength="5")
        yield state("a parent", parent="template")
        yield state("demands", demands="maven,java")
        yield state("demands in any case", demands="maven,java", caseInsensitiveDemandsProcessing="true")
        yield state("exactly these demands", demands="maven,java", requireAllDemands="true")
        yield state("at least these demands", demands="maven,java", requireAllDemandsAndIgnoreOthers="true")
        yield state("no such pool", poolName="other")
        devops.jobs.append(pipeline_job(state="running"))
        yield state("a running job", unseen=1, fetchUnfinishedJobsOnly="true")


def _selenium_grid():
    edge, special = browser("MicrosoftEdge", "Windows 11"), browser(browserVersion="131", **{"team:gpu": True})
    queue = [*[browser()] * 6, browser(**{"se:downloadsEnabled": True}), {"browserName": "chrome"}, *[special] * 2]
    queue += [
        browser(browserVersion="131.0"),
        edge,
        edge,
        edge | {"platformName": "win10"},
        edge | {"platformName": "windows"},
    ]
    nodes = [node(browser(), 3, 1), node(browser(), 2, 1, "DRAINING"), node(browser("msedge", "Windows 11"), 2, 2)]
    with on_loopback(services.Grid(queue, nodes, f"Bearer {TOKEN}")) as server:

        def state(name, **metadata):
            login = {"url": f"{server.url}/graphql", "authType": "Bearer", "accessToken": TOKEN}
            return State(name, "selenium-grid", {"browserName": "chrome", "platformName": "Linux"} | metadata, login)

        yield state("free slots and a draining node")
        yield state("two sessions on a node", nodeMaxSessions="2", activationThreshold="5")
        yield state("no downloads", enableManagedDownloads="false")
        yield state("no platform", platformName="")
        yield state("a version", browserVersion="131.0")
        yield state("a capability", browserVersion="131.0", capabilities='{"team:gpu": true, "se:name": "a"}')
        yield state("Edge", browserName="MicrosoftEdge", sessionBrowserName="msedge", platformName="Windows 11")


def _datadog():
    datadog = services.Datadog()
    datadog.agents_values["shop/datadogmetric@shop:hits"] = "2500m"
    with on_loopback(datadog, server_context()) as server:

        def state(name, **metadata):
            # KEDA joins these two with a dot.
            service, _, namespace = LOOPBACK.rpartition(".")
            login = {"datadogMetricsService": service, "datadogNamespace": namespace, "unsafeSsl": "true"}
            login |= {"datadogMetricsServicePort": str(server.server_port), "authMode": "bearer", "token": TOKEN}
            given = {"useClusterAgentProxy": "true", "datadogMetricNamespace": "shop", "targetValue": "1"}
            return State(name, "datadog", given | metadata, login)

        yield state("at the activation value", datadogMetricName="hits", activationTargetValue="2.5")
        yield state("no value", datadogMetricName="misses")
        yield state("a value to fill in", datadogMetricName="misses", metricUnavailableValue="4")


def _cloud_watch():
    server, metrics = (
        ThreadedMotoServer(LOOPBACK, 0, verbose=False),
        cloudwatch_backends[DEFAULT_ACCOUNT_ID]["us-east-2"],
    )
    point = {"MetricName": "Backlog", "Dimensions": [{"Name": "Lane", "Value": "mail"}], "Unit": "Count"}
    # Every minute is alike, so that no answer depends on when it is asked for.
    times = [datetime.now(UTC).replace(second=30, tzinfo=None) + timedelta(minutes=n) for n in range(-15, 15)]
    for at in times:
        metrics.put_metric_data("Shop", [point | {"Timestamp": at, "Value": value} for value in (4, 9)])
    server.start()
    try:

        def state(name, **metadata):
            given = {"awsRegion": "us-east-2", "awsEndpoint": "http://{}:{}".format(*server.get_host_and_port())}
            given |= {"namespace": "Shop", "metricName": "Backlog", "dimensionName": "Lane", "dimensionValue": "mail"}
            given |= {"targetMetricValue": "1", "minMetricValue": "1.5"}
            return State(
                name, "aws-cloudwatch", given | metadata, {"awsAccessKeyID": "dummy", "awsSecretAccessKey": "dummy"}
            )

        yield state("the average")
        yield state("the sum of five minutes", metricStat="Sum", metricUnit="Count", metricEndTimeOffset="60")
        yield state("the sum of a minute", metricStat="Sum", metricStatPeriod="60", activationTargetMetricValue="13")
        yield state("no point", dimensionValue="sms")
        yield state("no point, as a failure", dimensionValue="sms", ignoreNullValues="false")
    finally:
        server.stop()
        metrics.metric_data.clear()
