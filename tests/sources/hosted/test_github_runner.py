import pytest
import yaml

from tests.simulation.objects import scaled_job
from tests.sources.hosted.services import TOKEN, GitHub, WorkflowJob, app_key
from tests.sources.hosted.support import URL, keda_login, keda_trigger, metric, on_loopback
from tests.sources.kinds.support import connected, fails
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import EXAMPLES, refs
from trimtab.sources.interface import SecretError

APP = {"id": "42", "installationId": "7", **refs(privateKey="pem")}
LINUX = ("self-hosted", "Linux")


def github_at(url, token=TOKEN, **block):
    return connected("GitHubRunner", {"token": token}, **{"url": url, "owner": "shop", **refs(token="token")} | block)


@pytest.fixture
def github():
    with on_loopback(service := GitHub("web", "api")) as server:
        service.url, service.server = server.url, server
        yield service


def load_setter(world):
    world.service = GitHub("web", "api")
    world.add_secret(token=TOKEN)
    run = world.service.start("api")

    def set_load(waiting, running=0):
        run.jobs = [WorkflowJob(LINUX)] * waiting + [WorkflowJob(LINUX, "in_progress")] * running

    return set_load


def test_a_workload_goes_from_zero_to_n_and_back_and_holds_while_github_is_down(world):
    set_load = load_setter(world)
    source = world.add_source("GitHubRunner", url=URL, owner="shop", **refs(token="token"))
    world.takes_a_workload_from_zero_to_n_and_back(source, metric("GitHubRunner"), set_load)


@pytest.mark.parametrize("is_served", [False, True], ids=["JobScaler", "ScaledJob"])
def test_each_workflow_job_gets_one_runner(world, is_served):
    set_load = load_setter(world)
    if is_served:
        world.api.create(keda_login(personalAccessToken="token"))
        trigger = keda_trigger("github-runner", githubApiURL=URL, owner="shop", runnerScope="org")
        world.api.create(scaled_job("shop", "runner", trigger))
    else:
        source, scaler = yaml.safe_load_all((EXAMPLES / "github-runners.yaml").read_text())
        source["spec"]["githubRunner"]["url"] = URL
        for body in (source, scaler):
            world.api.create(body | {"metadata": body["metadata"] | {"namespace": "shop"}})
    world.starts_one_job_for_each_item(set_load)


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({}, 3),
        ({"labels": ["GPU"]}, 5),
        ({"labels": ["gpu"], "repositories": ["api"]}, 1),
        ({"labels": ["gpu"], "defaultLabels": False}, 2),
        ({"labels": ["gpu"], "includeUnlabeled": False}, 4),
    ],
)
async def test_an_unfinished_job_counts_if_the_runners_have_all_its_labels(github, fields, count):
    github.start("web", WorkflowJob(LINUX), WorkflowJob(LINUX, "in_progress"), WorkflowJob(LINUX, "completed"))
    github.start("web", WorkflowJob(()), WorkflowJob((*LINUX, "gpu")), WorkflowJob(("ubuntu-latest",)))
    github.start("web", WorkflowJob(LINUX, "waiting"))
    github.start("api", WorkflowJob(("gpu",)))
    async with github_at(github.url) as reader:
        assert await reader.read(**fields) == count


def test_every_page_of_repositories_runs_and_jobs_is_read(world):
    github = world.service = GitHub(*(f"r{n}" for n in range(130)))
    github.archived.add("r1")
    github.start("r0", *[WorkflowJob(LINUX)] * 205)
    for _ in range(101):
        github.start("r129", WorkflowJob(LINUX, "in_progress"))

    async def measure():
        async with github_at(URL) as reader:
            return await reader.measure()

    measured = world.finish(measure())
    assert (measured.value, measured.parts, measured.doubt) == (306, (("waiting", 205), ("running", 101)), None)
    assert len(github.times) == 2 + (129 * 2 + 1) + (3 + 101)


async def test_a_missing_repository_is_not_zero_and_hides_no_other_ones_jobs(github):
    github.start("web", WorkflowJob(LINUX))
    async with github_at(github.url) as reader:
        with fails("repository wbe does not exist"):
            await reader.read(repositories=["api", "wbe"])
        measured = await reader.measure(repositories=["web", "wbe"])
    assert (measured.value, "wbe does not exist" in measured.doubt) == (1, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": "hunter2-old"}, "HTTP 401: GitHub refused the login"),
        ({"owner": "ana"}, "check ownerType"),
    ],
)
async def test_what_cannot_be_seen_is_not_zero(github, options, cause):
    async with github_at(github.url, **options) as reader:
        with fails(cause):
            await reader.read()


@pytest.mark.parametrize(
    ("body", "cause"),
    [([], "sees no repository"), ({}, "not that of GitHub"), ([{"name": "../../hunter2"}], "not that of GitHub")],
)
async def test_a_list_without_usable_repositories_is_not_zero(github, body, cause):
    github.server.default = Answer(body)
    async with github_at(github.url) as reader:
        with fails(cause):
            await reader.read()


async def test_a_users_repositories_are_listed_as_a_users(github):
    github.start("web", WorkflowJob(LINUX))
    async with github_at(github.url, owner="ana", ownerType="User") as reader:
        assert await reader.read() == 1


async def test_sources_with_one_app_share_its_token(github):
    github.start("web", WorkflowJob(LINUX))
    for_app = {"url": github.url, "owner": "shop", "app": APP}
    async with (
        connected("GitHubRunner", {"pem": app_key()}, **for_app) as one,
        connected("GitHubRunner", {"pem": app_key()}, **for_app) as other,
    ):
        assert (await one.read(repositories=["web"]), await other.read(repositories=["api"])) == (1, 0)
    assert github.statuses[201] == 1


async def test_an_app_that_cannot_log_in_says_why(github):
    async with connected(
        "GitHubRunner", {"pem": app_key()}, url=github.url, owner="shop", app=APP | {"id": "43"}
    ) as reader:
        with fails("GitHub refused the App"):
            await reader.check()
    async with connected("GitHubRunner", {"pem": "hunter2"}, url=github.url, owner="shop", app=APP) as reader:
        with fails("key pem of Secret login is not an unencrypted RSA key", SecretError):
            await reader.check()
