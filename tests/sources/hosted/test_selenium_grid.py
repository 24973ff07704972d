import asyncio
import base64

import pytest

from tests.simulation.objects import scaled_job
from tests.sources.hosted.services import Grid, browser, node
from tests.sources.hosted.support import URL, keda_login, keda_trigger, metric, on_loopback
from tests.sources.kinds.support import connected, fails
from tests.sources.queues.support import refs
from trimtab.sources.interface import SecretError

CHROME = {"browserName": "chrome", "platformName": "linux"}
BASIC = "Basic " + base64.b64encode(b"admin:hunter2/@").decode()
DOWNLOADS = {"se:downloadsEnabled": True}


@pytest.fixture
def grid():
    with on_loopback(service := Grid()) as server:
        service.url = f"{server.url}/graphql"
        yield service


def load_setter(world, authorization=None):
    grid = world.service = Grid(authorization=authorization)

    def set_load(waiting, running=0):
        grid.queue, grid.nodes = [browser()] * waiting, [node(browser(), sessions=1) for _ in range(running)]

    return set_load


def test_a_workload_goes_from_zero_to_n_and_back_and_holds_while_the_grid_is_down(world):
    set_load, source = load_setter(world), world.add_source("SeleniumGrid", url=f"{URL}/graphql")
    world.takes_a_workload_from_zero_to_n_and_back(source, metric("SeleniumGrid", **CHROME), set_load)


def test_a_job_scaler_starts_one_node_for_each_session(world):
    world.add_source("SeleniumGrid", url=f"{URL}/graphql")
    world.add_job_scaler(metric("SeleniumGrid", **CHROME))
    world.starts_one_job_for_each_item(load_setter(world))


@pytest.mark.parametrize("login", [{}, {"user": "admin", "password": "hunter2/@"}], ids=["empty login", "login"])
def test_a_scaled_job_like_that_of_seleniums_chart_starts_one_node_for_each_session(world, login):
    world.add_secret(url=f"{URL}/graphql", **login)
    world.api.create(keda_login(url="url", username="user", password="password"))
    settings = {"sessionBrowserName": "chrome", "browserVersion": "", "nodeMaxSessions": "1", "unsafeSsl": "true"}
    trigger = keda_trigger("selenium-grid", browserName="chrome", platformName="Linux", **settings)
    world.api.create(scaled_job("shop", "runner", trigger, pollingInterval=20))
    world.starts_one_job_for_each_item(load_setter(world, BASIC if login else None))


@pytest.mark.parametrize(
    ("fields", "asked", "matches"),
    [
        ({}, browser("Chrome", "LINUX", **{"goog:chromeOptions": {"args": []}}), True),
        ({}, browser("firefox"), False),
        ({}, {"browserName": "chrome"}, False),
        ({"platformName": ""}, browser(platform="ANY"), True),
        ({"platformName": "Windows 11"}, browser(platform="win10"), True),
        ({"platformName": "Windows 11"}, browser(platform="windows"), False),
        ({"platformName": "macOS"}, browser(platform="darwin"), True),
        ({}, browser(browserVersion="131"), False),
        ({"browserVersion": "131.0"}, browser(browserVersion="131"), True),
        ({"browserVersion": "131.0"}, browser(), False),
        ({}, browser(**DOWNLOADS), True),
        ({"managedDownloads": False}, browser(**DOWNLOADS), False),
        ({"capabilities": '{"team:gpu": true, "se:name": "a"}'}, browser(**{"team:gpu": True}), True),
        ({"capabilities": '{"team:gpu": true}'}, browser(), False),
        ({"browserName": "MicrosoftEdge", "sessionBrowserName": "msedge"}, browser("msedge"), False),
    ],
)
async def test_a_request_counts_if_these_nodes_are_what_it_asks_for(grid, fields, asked, matches):
    grid.queue = [asked]
    async with connected("SeleniumGrid", url=grid.url) as reader:
        assert await reader.read(**CHROME | fields) == matches


@pytest.mark.parametrize(
    ("nodes", "fields", "value"),
    [
        ([], {}, 5),
        ([], {"sessionsPerNode": 2}, 3),
        ([node(browser(), slots=4, sessions=1)], {}, 2 + 1),
        ([node(browser(), slots=4, sessions=1, status="DRAINING")], {}, 5 + 1),
        ([node(browser("firefox"), slots=4, sessions=1)], {}, 5),
        ([node(browser("chromium"), slots=9, sessions=2)], {"sessionBrowserName": "chromium"}, 0 + 2),
    ],
)
async def test_the_value_is_the_nodes_to_add_and_the_running_sessions(grid, nodes, fields, value):
    grid.queue, grid.nodes = [browser()] * 5, nodes
    async with connected("SeleniumGrid", url=grid.url) as reader:
        assert await reader.read(**CHROME | fields) == value


async def test_kinds_of_node_that_are_due_together_share_a_request(grid):
    async with connected("SeleniumGrid", url=grid.url) as reader:
        await asyncio.gather(*(reader.read(browserVersion=str(version)) for version in range(100, 130)))
    assert len(grid.times) == 1


async def test_an_error_under_http_200_is_not_zero(grid):
    grid.errors = [{"message": "hunter2"}]
    async with connected("SeleniumGrid", url=grid.url) as reader:
        with fails("could not list its nodes"):
            await reader.read()


async def test_the_login_may_be_in_the_secrets_url_or_a_token(grid):
    grid.authorization, url = BASIC, grid.url.replace("//", "//admin:hunter2%2F@@")
    async with connected("SeleniumGrid", {"url": url}, **refs(urlFrom="url")) as reader:
        await reader.check()
    grid.authorization = "OAuth2 hunter2"
    block = {"url": grid.url, "tokenType": "OAuth2", **refs(token="token")}
    async with connected("SeleniumGrid", {"token": "hunter2"}, **block) as reader:
        await reader.check()


@pytest.mark.parametrize("url", ["hunter2", "http://admin:hunter2/x@grid/graphql", "http://grid/graphql?hunter2"])
async def test_a_url_that_cannot_be_used_is_not_repeated(url):
    with fails("key url of Secret login must be", SecretError):
        async with connected("SeleniumGrid", {"url": url}, **refs(urlFrom="url")):
            pass
