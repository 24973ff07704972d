"""What all rationed services share, on the fake clock. The stand-ins enforce the services' published limits."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from email.utils import formatdate

import pytest

from tests.simulation.objects import scaled_job
from tests.sources.hosted.services import TOKEN, AzureDevOps, Datadog, GitHub, WorkflowJob
from tests.sources.hosted.support import URL, keda_login, keda_trigger, metric
from tests.sources.kinds.support import connected, fails, setup_for, source_block
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import refs
from tests.support.builders import autoscaler, condition, deployment, no_windows, replicas
from trimtab.api.addresses import Addresses
from trimtab.concurrency.budgets import charged_to
from trimtab.sources.interface import load
from trimtab.sources.network import rationing
from trimtab.sources.network.address_guard import AddressGuard
from trimtab.sources.replies import ReadError

POOLS = 200
GITHUB = {"url": URL, "owner": "shop", **refs(token="token")}

DATADOG, DATADOG_KEYS = {"url": URL, **refs(apiKey="api", appKey="app")}, {"api": TOKEN, "app": f"{TOKEN}-app"}


def github(token=TOKEN, **block):
    return connected("GitHubRunner", {"token": token}, timeout=10, **GITHUB | block)


def busy_github(repositories, runs, minutes):
    """Each run's page changes between any two readings. The hour ends in so many minutes, with its share left."""
    service = GitHub(*(f"r{n}" for n in range(repositories)))
    service.hour.used, service.hour.ends_at = 5000 - 5000 * minutes // 60, int(time.time()) + 60 * minutes
    for n in range(runs):
        service.start(f"r{n % repositories}", WorkflowJob(("elsewhere",), "in_progress", step_seconds=1))
    return service


def test_200_pools_fit_in_one_tokens_allowance_and_new_jobs_are_seen_at_once(world, minutes=10):
    """To ask for each run at each period would take three times the allowance."""
    service = world.service = busy_github(repositories=10, runs=60, minutes=minutes)

    async def watch():
        async with github() as reader:
            for turn in range(4 * minutes):
                next_turn = asyncio.create_task(asyncio.sleep(15))
                run = service.start(f"r{max(turn % 10, 6)}", WorkflowJob((f"pool-{turn % POOLS}",)))
                # Each pool is read once a minute, and the one with a new job now.
                pools = {turn % POOLS, *range(turn % 4, POOLS, 4)}
                found = await asyncio.gather(*(reader.measure(labels=[f"pool-{n}"]) for n in pools))
                assert (
                    dict(zip(pools, found, strict=True))[turn % POOLS].value,
                    any(each.doubt for each in found),
                ) == (
                    1,
                    False,
                )
                run.jobs[0].status = "completed"
                await next_turn

    before = service.hour.remaining
    world.finish(watch())
    assert set(service.statuses) == {200, 304}
    assert 0.8 * before < service.statuses[200] <= before


@pytest.mark.slow
def test_200_scaled_jobs_with_copies_of_one_token_cost_what_one_does(world):
    service = world.service = busy_github(repositories=20, runs=10, minutes=60)
    for n in range(POOLS):
        namespace = f"team-{n % 20}"
        if n < 20:
            world.add_namespace(namespace)
            world.add_secret(namespace, token=TOKEN + "\n" * (n % 2))
            world.api.create(keda_login(namespace, personalAccessToken="token"))
        trigger = keda_trigger("github-runner", githubApiURL=URL, owner="shop", runnerScope="org", labels=f"pool-{n}")
        world.api.create(scaled_job(namespace, f"pool-{n}", trigger))
    world.start_controller()
    world.run(45)
    paid, sent = service.statuses[200], len(service.times)
    service.start("r3", WorkflowJob(("pool-7",)), WorkflowJob(("pool-199",)))
    world.workloads.habits["team-7", "pool-7"].work_seconds = world.workloads.habits[
        "team-19", "pool-199"
    ].work_seconds = 99
    world.run(30)
    assert sorted(job["metadata"]["namespace"] for job in world.jobs()) == ["team-19", "team-7"]
    world.run(30)
    assert set(service.statuses) == {200, 304}
    # In a minute, two rounds of 40 lists and 11 runs, and the list of repositories.
    assert (service.statuses[200] - paid, len(service.times) - sent) == (2 * 10 + 2, 2 * 51 + 1)


def test_a_large_organization_stays_under_the_limit_on_a_minute(world):
    service = world.service = busy_github(repositories=500, runs=0, minutes=60)

    async def watch():
        async with github() as reader:
            with fails("requests are spaced out"):
                await reader.read()
            await asyncio.sleep(70)
            assert await reader.read() == 0
            service.start("r499", WorkflowJob(("linux",)))
            for seconds in range(0, 95, 5):
                if await reader.read():
                    return seconds
                await asyncio.sleep(5)
        return None

    assert world.finish(watch()) is not None
    assert set(service.statuses) == {200, 304}


@pytest.mark.parametrize(
    ("status", "headers", "body", "seconds"),
    [
        (429, lambda: {"Retry-After": "100"}, b"", 100),
        (503, lambda: {"Retry-After": formatdate(time.time() + 100, usegmt=True)}, b"", 100),
        (403, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(time.time() + 200)}, b"", 200),
        (429, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "200"}, b"", 200),
        (200, lambda: {"Retry-After": "100"}, b'{"value": []}', 100),
        (403, dict, b"a secondary rate limit", 60),
        (429, lambda: {"Retry-After": "nan"}, b"", 60),
        (429, lambda: {"Retry-After": "1e8"}, b"", 3600),
    ],
)
def test_nothing_is_sent_until_the_service_allows_it_and_the_metric_fails_meanwhile(
    world, status, headers, body, seconds
):
    service = world.service = AzureDevOps()
    service.answer = lambda request: Answer(body, status, headers().items())

    async def watch():
        async with connected("AzurePipelines", {"token": TOKEN}, url=f"{URL}/shop", **refs(token="token")) as reader:
            await asyncio.gather(reader.read(poolId=12), return_exceptions=True)
            del service.answer
            await asyncio.sleep(seconds - 2)
            for pool in (12, 13):
                with fails("the service is limiting our requests"):
                    await reader.read(poolId=pool)
            assert len(service.times) == 1
            await asyncio.sleep(3)
            assert await reader.read(poolId=12) == 0

    world.finish(watch())


def test_a_small_allowance_lasts_its_hour_and_no_reading_fails(world):
    service = world.service = Datadog({"a{*}": [[1]]}, limit=40)

    async def watch():
        secrets = {"api": TOKEN, "app": f"{TOKEN}-app"}
        async with connected("Datadog", secrets, url=URL, **refs(apiKey="api", appKey="app")) as reader:
            for _ in range(240):
                assert time.time() - (await reader.measure(query="a{*}")).measured_at < 180
                await asyncio.sleep(15)

    world.finish(watch())
    assert set(service.statuses) == {200}


def test_an_answer_is_shared_for_a_period_but_only_with_the_same_login_and_address_guard(world):
    service = world.service = GitHub("web")
    source = source_block("GitHubRunner", **GITHUB)
    guard = AddressGuard([("the list", Addresses.parse(["other.test"]))])

    async def watch():
        async with AsyncExitStack() as stack:
            one, twin, other = [await stack.enter_async_context(github(each)) for each in (TOKEN, TOKEN, "hunter2-old")]
            guarded = (await load("GitHubRunner"))(source, setup_for(source, {"token": TOKEN}, 10, guard=guard))
            stack.push_async_callback(guarded.close)
            await one.check()
            await asyncio.sleep(10)
            await twin.check()
            assert len(service.times) == 1
            with fails("refused the login"):
                await other.check()
            with fails("the address is not in the list"):
                await guarded.check()
            await asyncio.sleep(5)
            await twin.check()
            assert service.statuses[200] == 2

    world.finish(watch())


def test_a_source_that_closes_leaves_its_questions_to_the_others(world):
    world.service = GitHub("web")

    async def watch():
        async with github() as stays:
            async with github() as goes:
                reading = asyncio.create_task(goes.read(repositories=["web"]))
                await asyncio.sleep(0.1)
            await asyncio.gather(reading, return_exceptions=True)
            return await stays.read(repositories=["web"])

    assert world.finish(watch()) == 0


def test_what_is_kept_has_a_limit_and_is_forgotten(world, monkeypatch):
    monkeypatch.setattr(rationing, "_MOST_KEPT_BYTES", 2**20)
    service = world.service = GitHub("web", "api")
    for _ in range(3):
        service.start("web", *[WorkflowJob(tuple(f"{n}{'x' * 200}" for n in range(25)))] * 100)

    async def watch():
        async with github() as reader:
            with pytest.raises(ReadError, match="take more than 1 MiB"):
                await reader.read()
            service.runs["web"] = [service.start("api", *service.runs["web"][0].jobs)]
            await asyncio.sleep(700)
            return await reader.read(repositories=["api"])

    assert world.finish(watch()) == 0


def test_an_overdue_answer_removes_no_replicas_and_the_status_says_why(world):
    """The load falls, and is back before the window has passed. The allowance leaves one answer in five minutes."""
    service = world.service = Datadog({"a{*}": [[3]]})
    world.add_secret(**DATADOG_KEYS)
    world.add_source("Datadog", **DATADOG)
    web, behavior = world.api.create(deployment("shop")), no_windows()
    behavior["scaleDown"]["stabilizationWindowSeconds"] = 150
    scaler = world.api.create(autoscaler(web, metric("Datadog", query="a{*}"), behavior=behavior))
    world.start_controller()
    world.run(60)
    service.hour.used = service.hour.limit - 14
    world.run(400)
    sent, service.series["a{*}"] = len(service.times), [[1]]
    world.run_until(lambda: len(service.times) > sent, within=400, step=1)
    service.series["a{*}"] = [[3]]
    world.run(200)
    assert (len(service.times), replicas(world.api, web)) == (sent + 1, 3)
    ready = condition(world.api, scaler, "Ready")
    assert (ready["status"], "the answer is old" in ready["message"]) == ("False", True)


@pytest.mark.parametrize("skew", [3600, -3600])
def test_a_kept_answer_starts_no_second_job_for_an_item_whatever_the_nodes_clock(world, skew):
    service = world.service = GitHub("web")
    run = service.start("web", WorkflowJob(("linux",)))
    world.add_secret(token=TOKEN)
    world.add_source("GitHubRunner", periodSeconds=120, **GITHUB)
    world.add_job_scaler(metric("GitHubRunner"))
    world.workloads.habits["shop", "runner"].work_seconds = 10
    world.start_controller().skew = skew
    world.run_until(world.jobs)
    run.jobs[0].status = "completed"
    world.run(150)
    assert [job["status"].get("succeeded") for job in world.jobs()] == [1]


def test_a_job_scaler_is_not_ready_while_it_may_be_missing_work(world):
    world.service = GitHub("web")
    world.service.start("web", WorkflowJob(("linux",)))
    world.add_secret(token=TOKEN)
    world.add_source("GitHubRunner", **GITHUB)
    scaler = world.add_job_scaler(metric("GitHubRunner", repositories=["web", "wbe"]))
    world.workloads.habits["shop", "runner"].work_seconds = 99
    world.start_controller()
    world.run(40)
    ready = condition(world.api, scaler, "Ready")
    assert (len(world.jobs()), ready["status"], "wbe does not exist" in ready["message"]) == (1, "False", True)


def test_pages_that_are_overdue_put_a_count_of_jobs_in_doubt(world):
    world.service = busy_github(repositories=1, runs=200, minutes=60)
    world.service.hour.used = 2000

    async def watch():
        doubts = []
        async with github() as reader:
            for _ in range(14):
                doubts.append((await reader.measure()).doubt)
                await asyncio.sleep(15)
        return doubts

    doubts = world.finish(watch())
    assert (doubts[0], "the answer is old" in doubts[-1]) == (None, True)


@pytest.mark.parametrize("read", [lambda each: each.read(repositories=["web"]), lambda each: each.check()])
def test_a_reader_that_waits_for_a_closing_sources_request_asks_for_itself(world, read):
    world.service = GitHub("web")

    async def watch():
        async with github() as stays:
            async with github() as goes:
                given_up, waiting = asyncio.create_task(read(goes)), asyncio.create_task(read(stays))
                await asyncio.sleep(0.1)
                given_up.cancel()
            return await waiting

    assert not world.finish(watch())


def test_a_pause_holds_for_all_sources_with_the_login_and_for_no_other(world):
    service = world.service = GitHub("web")
    service.hour.used, service.hour.ends_at = 5000, time.time() + 600

    async def watch():
        async with (
            github() as one,
            connected("GitHubRunner", {"token": TOKEN}, timeout=20, **GITHUB) as patient,
            github("hunter2-old") as other,
        ):
            for reader in (one, patient):
                with fails("limiting our requests"):
                    await reader.read()
            assert len(service.times) == 1
            with fails("refused the login"):
                await other.read()

    world.finish(watch())


async def bad_neighbour(read, questions, at_once):
    """Reads them all, over and over."""

    async def one(question):
        with suppress(ReadError), charged_to("greedy"):
            await read(question)

    while True:
        for first in range(0, len(questions), at_once):
            await asyncio.gather(*map(one, questions[first : first + at_once]))
        await asyncio.sleep(60)


@pytest.mark.parametrize("query", ["own{*}", "q999{*}"], ids=["its own", "one that the neighbour asks too"])
def test_a_namespace_with_a_thousand_queries_leaves_another_its_share_of_the_hour(world, query):
    """The other comes late, and stays into the next hour."""
    service = world.service = Datadog({query: [[1]]}, limit=600)
    service.hour.ends_at = int(time.time()) + 900

    async def watch():
        async with connected("Datadog", DATADOG_KEYS, **DATADOG) as reader:
            # The quote keeps each out of a batch.
            flood = [*(f'q"{n}"' for n in range(999)), "q999{*}"]
            neighbour = asyncio.create_task(bad_neighbour(lambda each: reader.read(query=each), flood, 16))
            await asyncio.sleep(120)
            with charged_to("shop"):
                for _ in range(32):
                    assert time.time() - (await reader.measure(query=query)).measured_at < 31
                    await asyncio.sleep(30)
            neighbour.cancel()

    world.finish(watch())
    assert set(service.statuses) == {200}
    assert service.statuses[200] > 500


def test_a_namespace_with_thousands_of_pages_leaves_another_its_share_of_the_minute(world):
    service = world.service = GitHub("web", *(f"r{n}" for n in range(1000)))

    async def watch():
        async with github() as reader:
            flood = [[f"r{n}" for n in range(first, first + 50)] for first in range(0, 1000, 50)]
            neighbour = asyncio.create_task(bad_neighbour(lambda names: reader.read(repositories=names), flood, 16))
            with charged_to("shop"):
                await reader.read(repositories=["web"])
                await asyncio.sleep(65)
                for count in range(1, 11):
                    service.start("web", WorkflowJob(("linux",)))
                    assert await reader.read(repositories=["web"]) == count
                    await asyncio.sleep(15)
            neighbour.cancel()

    world.finish(watch())
    assert set(service.statuses) == {200, 304}


def test_a_namespace_that_fills_its_room_for_answers_takes_none_of_anothers(world, monkeypatch):
    monkeypatch.setattr(rationing, "_MOST_KEPT_BYTES", 2**13)
    service = world.service = Datadog({"own{*}": [[1]], "shared{*}": [[2]]})

    async def watch():
        async with connected("Datadog", DATADOG_KEYS, **DATADOG) as reader:
            with charged_to("greedy"), fails("kept for this namespace"):
                for query in ("shared{*}", *(f"q{n}{{*}}" for n in range(99))):
                    await reader.read(query=query, valueWhenEmpty=0)
            service.series["shared{*}"] = [[3]] * 100
            await asyncio.sleep(30)
            with charged_to("shop"):
                return [await reader.read(query=query, combine="Max") for query in ("own{*}", "shared{*}")]

    assert world.finish(watch()) == [1, 3]
