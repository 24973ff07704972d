import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency import budgets
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue

WEB = Key("shop", "web")


@asynccontextmanager
async def running(queue):
    task = asyncio.create_task(queue.run())
    yield queue
    assert not task.done()
    task.cancel()


def taking(seconds, starts):
    async def work(key):
        starts.append((round(now(), 2), key.name))
        await asyncio.sleep(seconds)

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


@pytest.mark.parametrize(("seconds", "waves"), [(0.1, [0, 0.1, 0.2]), (60, [0, 0.5, 1])])
@on_fake_time
async def test_a_wave_begins_when_the_last_has_ended_and_does_not_wait_for_slow_work(seconds, waves):
    starts = []
    async with running(WorkQueue(taking(seconds, starts), wave=3)) as queue:
        for number in range(7):
            queue.add(Key("shop", str(number)))
        await asyncio.sleep(100)
    assert [time for time, _ in starts] == sorted(3 * waves)[:7]


@pytest.mark.parametrize(("seconds", "waves"), [(2, [0, 2, 4]), (60, [0, 3, 6])])
@on_fake_time
async def test_a_process_that_is_busy_gives_each_wave_more_time(monkeypatch, seconds, waves):
    starts = []
    monkeypatch.setattr(budgets, "idle_time", lambda: 0)
    async with running(WorkQueue(taking(seconds, starts), wave=3)) as queue:
        for number in range(7):
            queue.add(Key("shop", str(number)))
        await asyncio.sleep(100)
    assert [time for time, _ in starts] == sorted(3 * waves)[:7]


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
async def test_a_paused_queue_keeps_its_keys_and_its_timers():
    starts, gone, late = [], Key("shop", "gone"), Key("shop", "late")
    async with running(WorkQueue(taking(0, starts), may_work=lambda: now() >= 50)) as queue:
        queue.add(WEB)
        queue.add(gone)
        queue.add_at(late, 10)
        await asyncio.sleep(20)
        queue.keep_only({WEB, late})
        await asyncio.sleep(100)
    assert starts == [(50, "web"), (50, "late")]
