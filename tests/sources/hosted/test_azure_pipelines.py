import pytest

from tests.simulation.objects import scaled_job
from tests.sources.hosted.services import TOKEN, AzureDevOps, pipeline_job
from tests.sources.hosted.support import URL, keda_login, keda_trigger, metric, on_loopback
from tests.sources.kinds.support import connected, fails
from tests.sources.queues.support import refs
from trimtab.sources.interface import ForbiddenError

JOBS = [
    pipeline_job(),
    pipeline_job("maven", agents=["template"]),
    pipeline_job("Maven"),
    pipeline_job("maven", "java", agents=["other"]),
    pipeline_job("maven", "java", "gpu"),
    pipeline_job("maven", state="running", agents=["other", "template"]),
    pipeline_job("maven", state="finished", agents=["template"]),
]


@pytest.fixture
def devops():
    with on_loopback(service := AzureDevOps(*JOBS)) as server:
        service.url = f"{server.url}/shop"
        yield service


def devops_at(url, token=TOKEN):
    return connected("AzurePipelines", {"token": f"{token}\n"}, url=url, **refs(token="token"))


def load_setter(world):
    world.service = AzureDevOps()
    world.add_secret(token=TOKEN)

    def set_load(waiting, running=0):
        world.service.jobs = [pipeline_job()] * waiting + [pipeline_job(state="running")] * running

    return set_load


def test_a_workload_goes_from_zero_to_n_and_back_and_holds_while_azure_is_down(world):
    set_load = load_setter(world)
    source = world.add_source("AzurePipelines", url=f"{URL}/shop", **refs(token="token"))
    world.takes_a_workload_from_zero_to_n_and_back(source, metric("AzurePipelines", poolId=12), set_load)


@pytest.mark.parametrize("strategy", [None, "default", "accurate"])
def test_each_pipeline_job_gets_one_agent_however_many_are_busy(world, strategy):
    set_load = load_setter(world)
    if strategy:
        world.api.create(keda_login(personalAccessToken="token"))
        trigger = keda_trigger("azure-pipelines", organizationURL=f"{URL}/shop", poolName=AzureDevOps.pool)
        world.api.create(scaled_job("shop", "runner", trigger, scalingStrategy={"strategy": strategy}))
    else:
        world.add_source("AzurePipelines", url=f"{URL}/shop", **refs(token="token"))
        world.add_job_scaler(metric("AzurePipelines", pool=AzureDevOps.pool))
    world.starts_one_job_for_each_item(set_load)


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({}, 6),
        ({"includeRunning": False}, 5),
        ({"parent": "template"}, 2),
        ({"demands": []}, 1),
        ({"demands": ["maven", "java"]}, 4),
        ({"demands": ["maven", "java"], "ignoreCase": True}, 5),
        ({"demands": ["maven", "java", "Agent.Version -gtVersion 1"], "demandsMatch": "Exactly"}, 1),
        ({"demands": ["maven", "java"], "demandsMatch": "AtLeast"}, 2),
    ],
)
async def test_the_jobs_that_count_are_found_on_every_page(devops, fields, count):
    devops.page_size = 4
    async with devops_at(devops.url) as reader:
        measured = await reader.measure(pool=devops.pool, **fields)
    assert (measured.value, measured.includes_work_in_hand) == (count, fields.get("includeRunning", True))


@pytest.mark.parametrize(
    ("token", "fields", "cause"),
    [
        ("hunter2-old", {"poolId": 12}, "may have expired"),
        (TOKEN, {"poolId": 13}, "the agent pool does not exist"),
        (TOKEN, {"pool": "Linux"}, "0 agent pools of that name"),
    ],
)
async def test_a_pool_that_cannot_be_seen_is_not_empty(devops, token, fields, cause):
    async with devops_at(devops.url, token) as reader:
        with fails(cause):
            await reader.read(**fields)


@pytest.mark.parametrize(
    ("url", "beside_controller", "cause"),
    [
        ("https://dev.azure.com.example/shop", True, "only at the cloud's own addresses"),
        ("http://dev.azure.com/shop", True, "only at the cloud's own addresses"),
        ("https://dev.azure.com/shop", False, "in the controller's namespace"),
    ],
)
async def test_the_controllers_identity_is_refused_before_anything_is_sent(url, beside_controller, cause):
    with fails(cause, ForbiddenError):
        async with connected("AzurePipelines", beside_controller=beside_controller, url=url, azureIdentity={}):
            pass
