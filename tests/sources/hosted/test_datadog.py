import asyncio
import time

import pytest

from tests.sources.hosted.services import TOKEN, Datadog
from tests.sources.hosted.support import URL, metric, on_loopback
from tests.sources.kinds.support import connected, fails
from tests.sources.queues.support import refs
from trimtab.sources.replies import ReadError

KEYS, SECRETS = refs(apiKey="api", appKey="app"), {"api": TOKEN, "app": f"{TOKEN}-app"}
HITS = "sum:hits{env:a&b,service:web}.rollup(sum, 60) + 1"


@pytest.fixture
def datadog():
    with on_loopback(service := Datadog()) as server:
        service.url, service.requests = server.url, server.requests
        yield service


def datadog_at(url, **secrets):
    return connected("Datadog", SECRETS | secrets, url=url, **KEYS)


def test_a_workload_goes_from_zero_to_n_and_back_and_holds_while_datadog_is_down(world):
    world.service = Datadog()
    world.add_secret(**SECRETS)
    world.takes_a_workload_from_zero_to_n_and_back(
        world.add_source("Datadog", url=URL, **KEYS),
        metric("Datadog", query=HITS),
        lambda load: world.service.series.update({HITS: [[9, load]]}),
    )


@pytest.mark.parametrize(
    ("series", "fields", "expected"),
    [
        ([[1, 2, 3.5, None]], {}, 3.5),
        ([[1, 2, 3.5, None]], {"skipPoints": 1}, 2),
        ([[1, 2]], {"skipPoints": 2, "valueWhenEmpty": 0}, "no more points than skipPoints"),
        ([[2], [6]], {}, "2 series"),
        ([[2], [6]], {"combine": "Max"}, 6),
        ([[2], [6]], {"combine": "Average"}, 4),
        ([[None], [6]], {"combine": "Max"}, "no data"),
        ([[None], [6]], {"combine": "Max", "valueWhenEmpty": 0}, 6),
        ([], {}, "no data"),
        ([], {"valueWhenEmpty": "1.5"}, 1.5),
        ("bad", {"valueWhenEmpty": 0}, "refused the query"),
    ],
)
async def test_the_value_is_the_latest_point(datadog, series, fields, expected):
    datadog.series[HITS] = series
    async with datadog_at(datadog.url) as reader:
        if isinstance(expected, str):
            with fails(expected):
                await reader.read(query=HITS, **fields)
        else:
            assert await reader.read(query=HITS, **fields) == expected


async def test_the_window_ends_its_delay_ago(datadog):
    began = int(time.time())
    async with datadog_at(datadog.url) as reader:
        await reader.read(query=HITS, windowSeconds=120, delaySeconds=30, valueWhenEmpty=0)
    start, end = (int(datadog.requests[0].parameters[name]) for name in ("from", "to"))
    assert (end - start, began <= end + 30 <= time.time()) == (120, True)


async def test_the_check_proves_both_keys(datadog):
    async with datadog_at(datadog.url) as good, datadog_at(datadog.url, app="hunter2-old") as bad:
        await good.check()
        with fails("refused the login"):
            await bad.check()


async def test_the_cluster_agent_gives_a_datadog_metrics_value(datadog):
    datadog.agents_values["shop/datadogmetric@shop:hits"] = "2500m"
    async with connected("Datadog", SECRETS, url=datadog.url, **refs(bearerToken="api")) as reader:
        await reader.check()
        assert await reader.read(datadogMetric="shop/hits") == 2.5
        assert await reader.read(datadogMetric="shop/misses", valueWhenEmpty=4) == 4
        with fails("no data"):
            await reader.read(datadogMetric="shop/misses")
        with fails("needs a source with apiKey"):
            await reader.read(query=HITS)


def rounds(world, queries, count, after_first=lambda: None):
    """Reads them all every 30 s. Gives the last values or failures, and the requests of each round."""

    async def read_all():
        async with datadog_at(URL) as reader:
            sent = []
            for _ in range(count):
                before, reads = len(world.service.times), (reader.read(query=each, combine="Max") for each in queries)
                values, _ = await asyncio.gather(asyncio.gather(*reads, return_exceptions=True), asyncio.sleep(30))
                sent.append(len(world.service.times) - before)
                after_first()
            return values, sent

    return world.finish(read_all())


def test_200_queries_take_6_requests_once_each_has_been_answered(world):
    world.service = Datadog({f"sum:hits{{app:{n},env:prod}}": [[n]] for n in range(200)})
    assert rounds(world, world.service.series, 3) == (list(range(200)), [200, 6, 6])


def test_a_query_that_turns_bad_fails_alone_and_spoils_one_batch(world):
    world.service = Datadog({f"sum:hits{{app:{n}}}": [[n]] for n in range(10)})
    values, sent = rounds(
        world, world.service.series, 3, lambda: world.service.series.update({"sum:hits{app:0}": "bad"})
    )
    assert (isinstance(values[0], ReadError), values[1:], sent) == (True, list(range(1, 10)), [10, 1 + 10, 2])


def test_a_list_of_queries_cannot_shift_its_neighbours_answers(world):
    world.service = Datadog({"a{*}": [[1]], "b{*}": [[2]], "c{*}": [[3]], "d{*}": [[4]]})
    assert rounds(world, ["d{*},a{*}", "b{*}", "c{*}"], 2) == ([4, 2, 3], [3, 2])
