import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.runtime.status_queue import StatusQueue

WEB = Key("shop", "web")


@asynccontextmanager
async def running(queue):
    task = asyncio.create_task(queue.run())
    yield queue
    assert not task.done()
    task.cancel()


def taking(seconds, starts, result=lambda: True):
    async def work(key):
        starts.append((round(now(), 2), key.name))
        await asyncio.sleep(seconds)
        return result()

    return work


@on_fake_time
async def test_a_key_that_is_added_during_its_work_runs_once_more_and_never_twice_at_once():
    starts = []
    async with running(WorkQueue(taking(10, starts))) as queue:
        for _ in range(3):
            queue.add(WEB)
            queue.add(WEB)
            await asyncio.sleep(1)
        await asyncio.sleep(100)
    assert starts == [(0, "web"), (10, "web")]


@on_fake_time
async def test_the_earliest_delayed_add_stands_until_the_work_starts_or_the_key_is_forgotten():
    starts, early, gone = [], Key("shop", "early"), Key("shop", "gone")
    async with running(WorkQueue(taking(0, starts))) as queue:
        for time in (20, 10, 30):
            for key in (WEB, early, gone):
                queue.add_at(key, time)
        queue.add(early)
        queue.forget(gone)
        await asyncio.sleep(100)
    assert starts == [(0, "early"), (10, "web")]


@on_fake_time
async def test_namespaces_take_turns_and_none_takes_every_place():
    starts = []
    async with running(WorkQueue(taking(1, starts), most_active=3, per_namespace=2)) as queue:
        for name in ("a1", "a2", "a3", "a4", "a5", "b1", "c1", "c2"):
            queue.add(Key(name[0], name))
        await asyncio.sleep(100)
    assert [[name for time, name in starts if time == at] for at in range(3)] == [
        ["a1", "b1", "c1"],
        ["a2", "c2", "a3"],
        ["a4", "a5"],
    ]


@on_fake_time
async def test_the_back_off_doubles_up_to_its_limit():
    starts = []

    async def fail(key):
        starts.append(now())
        queue.add_after_failure(key, Backoff(1, 8))

    async with running(WorkQueue(fail)) as queue:
        queue.add(WEB)
        await asyncio.sleep(30)
    assert starts == [0, 1, 2, 4, 8, 16, 24]


@on_fake_time
async def test_an_error_that_escapes_ends_the_queue():
    async def crash(key):
        raise ZeroDivisionError

    queue = WorkQueue(crash)
    queue.add(WEB)
    with pytest.raises(ZeroDivisionError):
        await queue.run()


@on_fake_time
async def test_news_goes_at_once_and_refreshes_keep_to_their_budget_oldest_first():
    starts = []
    async with running(StatusQueue(taking(0, starts), refreshes_per_second=5)) as statuses:
        for age in range(30):
            statuses.add_refresh(Key("shop", str(age)), -age)
        await asyncio.sleep(1)
        statuses.add_news(Key("shop", "0"))
        await asyncio.sleep(100)
    oldest_first = [((29 - age) // 10 * 2, str(age)) for age in range(29, 0, -1)]
    assert starts == [*oldest_first[:10], (1, "0"), *oldest_first[10:]]


@on_fake_time
async def test_a_status_that_is_refused_backs_off_however_often_it_has_news():
    starts = []
    async with running(StatusQueue(taking(0, starts, lambda: now() > 300), refreshes_per_second=5)) as statuses:
        for _ in range(299):
            statuses.add_news(WEB)
            await asyncio.sleep(1)
        await asyncio.sleep(100)
    assert len(starts) < 35 and starts[-1] == (315, "web")
