"""Overloaded and silent servers, on a fake clock and under the default settings."""

import asyncio
from collections import Counter, defaultdict
from contextlib import asynccontextmanager
from itertools import pairwise

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.api.kinds import KINDS
from trimtab.decide.observation import Failure
from trimtab.sources.call_queue import CallQueue
from trimtab.sources.metric_sources.live_source import FIRST_LIMIT
from trimtab.sources.metrics_apis.adapter_metrics import MOST_REQUESTS_PER_API
from trimtab.sources.replies import NoAnswerError

TIMEOUT, PERIOD, FOR_EVER = 10, 5, 1e9


class Server:
    """Works on `capacity` calls at once, and keeps the rest waiting, as Prometheus does."""

    def __init__(self, seconds, capacity=100_000):
        self.seconds, self._workers = seconds, asyncio.Semaphore(capacity)
        self.calls = self.given_up = self.open = self.most_open = 0

    async def answer(self, question):
        self.calls += 1
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            async with asyncio.timeout(TIMEOUT), self._workers:
                await asyncio.sleep(self.seconds(question))
        except TimeoutError:
            self.given_up += 1
            raise NoAnswerError(TIMEOUT) from None
        finally:
            self.open -= 1
        return question


def prometheus_queue(most=KINDS["Prometheus"].concurrency):
    return CallQueue(most, TIMEOUT, "", first_limit=FIRST_LIMIT)


@asynccontextmanager
async def reading(queue, server, questions):
    """Asks each (tenant, name) every period, one call at a time. Gives the times of answers, and of failures."""
    answered, failed = defaultdict(list), defaultdict(list)

    async def keep_asking(question, phase):
        await asyncio.sleep(phase)
        while True:
            due = now() + PERIOD
            result = await queue.submit(question[0], question, lambda: server.answer(question))
            (failed if isinstance(result, Failure) else answered)[question].append(now())
            await asyncio.sleep(due - now())

    tasks = [asyncio.create_task(keep_asking(each, PERIOD * n / len(questions))) for n, each in enumerate(questions)]
    yield answered, failed
    for task in tasks:
        task.cancel()


def longest_gap(times, start=0):
    times = [start, *(time for time in times if time > start), now()]
    return max(after - before for before, after in pairwise(times))


@pytest.mark.parametrize("namespaces", [1, 20, 1000])
@pytest.mark.parametrize("seconds", [0.5, 2])
@on_fake_time
async def test_a_thousand_slow_queries_are_all_answered_within_a_minute_and_none_is_wasted(namespaces, seconds):
    queue, server = prometheus_queue(), Server(lambda _: seconds)
    questions = [(n % namespaces, n) for n in range(1000)]
    async with reading(queue, server, questions) as (answered, failed):
        await asyncio.sleep(70 if seconds == 2 else 20)
        assert max(longest_gap(answered[each]) for each in questions) < 40
    assert (failed, server.given_up) == ({}, 0)
    counts = [len(answered[each]) for each in questions]
    assert max(counts) - min(counts) <= 2
    assert queue.overloaded or seconds < 2


@on_fake_time
async def test_the_limit_also_rises_for_queries_that_are_slow_by_nature():
    questions = [("a", n) for n in range(1000)]
    async with reading(prometheus_queue(), Server(lambda _: 4), questions) as (answered, _):
        await asyncio.sleep(150)
        assert max(longest_gap(answered[each], start=75) for each in questions) < 40


@pytest.mark.parametrize("capacity", [8, 20])
@on_fake_time
async def test_a_server_that_queues_is_sent_no_more_than_it_can_answer_in_time(capacity):
    queue, server = prometheus_queue(), Server(lambda _: 2, capacity)
    async with reading(queue, server, [(n % 50, n) for n in range(500)]) as (_, failed):
        await asyncio.sleep(200)
    assert (failed, server.given_up) == ({}, 0)
    assert server.calls > 0.9 * capacity * 200 / 2


@on_fake_time
async def test_a_server_that_slows_down_suddenly_is_soon_answering_in_time_again():
    queue, server = prometheus_queue(), Server(lambda _: 0.2 if now() < 30 else 3, capacity=20)
    async with reading(queue, server, [(n % 50, n) for n in range(1000)]):
        await asyncio.sleep(90)
        given_up, calls = server.given_up, server.calls
        await asyncio.sleep(120)
    assert server.given_up == given_up
    assert server.calls - calls > 0.9 * 20 * 120 / 3


@on_fake_time
async def test_the_limit_can_be_set_and_overload_shows_only_while_it_lasts():
    queue, server = prometheus_queue(most=6), Server(lambda _: 1)
    async with reading(queue, server, [(n, n) for n in range(100)]):
        await asyncio.sleep(30)
        assert (server.most_open, queue.overloaded) == (6, True)
        server.seconds = lambda _: 0.01
        await asyncio.sleep(90)
        assert not queue.overloaded


@pytest.mark.parametrize("namespaces", [1, 1000])
@on_fake_time
async def test_a_server_that_answers_nothing_fails_all_its_readers_promptly_and_they_recover(namespaces):
    queue, server = prometheus_queue(), Server(lambda _: FOR_EVER)
    questions = [(n % namespaces, n) for n in range(1000)]
    async with reading(queue, server, questions) as (answered, failed):
        await asyncio.sleep(60)
        assert max(failed[each][0] for each in questions) <= TIMEOUT + PERIOD
        assert max(longest_gap(failed[each]) for each in questions) <= 2 * TIMEOUT + PERIOD
        server.seconds = lambda _: 0.01
        await asyncio.sleep(TIMEOUT + PERIOD + 1)
        assert all(answered[each] for each in questions)


@pytest.mark.parametrize("bad_namespaces", [1, 4])
@on_fake_time
async def test_thousands_of_metrics_that_hang_use_few_sockets_and_delay_no_other_namespace(bad_namespaces):
    queue = CallQueue(MOST_REQUESTS_PER_API, TIMEOUT, "")
    server = Server(lambda question: 0.05 if question[0] == "good" else FOR_EVER)
    good = [("good", n) for n in range(50)]
    async with reading(queue, server, [(n % bad_namespaces, n) for n in range(200 * 32)]):
        await asyncio.sleep(2)
        async with reading(queue, server, good) as (answered, failed):
            await asyncio.sleep(40)
            assert max(longest_gap(answered[each], start=2) for each in good) < PERIOD + 1
    assert not failed
    assert server.most_open <= MOST_REQUESTS_PER_API


@on_fake_time
async def test_once_they_have_timed_out_even_hundreds_of_namespaces_that_hang_delay_no_other():
    queue = CallQueue(MOST_REQUESTS_PER_API, TIMEOUT, "")
    server = Server(lambda question: 0.05 if question[0] == "good" else FOR_EVER)
    async with reading(queue, server, [("good", 0), *((n % 200, n) for n in range(1000))]) as (answered, _):
        await asyncio.sleep(120)
        assert longest_gap(answered["good", 0], start=50) < PERIOD + 1


@on_fake_time
async def test_a_namespaces_queries_that_hang_do_not_starve_its_healthy_one():
    queue, server = prometheus_queue(), Server(lambda question: FOR_EVER if question[1] else 0.05)
    async with reading(queue, server, [("a", n) for n in range(300)]) as (answered, _):
        await asyncio.sleep(60)
        assert longest_gap(answered["a", 0], start=2 * TIMEOUT) < PERIOD + 1


@on_fake_time
async def test_a_namespace_whose_queries_nearly_time_out_delays_no_other():
    queue, server = prometheus_queue(), Server(lambda question: 0.05 if question[0] == "good" else 9)
    async with reading(queue, server, [("good", 0), *(("slow", n) for n in range(300))]) as (answered, failed):
        await asyncio.sleep(60)
        assert longest_gap(answered["good", 0]) < PERIOD + 0.1
    assert not failed


@on_fake_time
async def test_a_read_that_is_cancelled_while_it_waits_is_never_sent():
    queue, asked = CallQueue(1, TIMEOUT, ""), Counter()

    def submit(name):
        async def fetch():
            asked[name] += 1
            await asyncio.sleep(1)
            return name

        return queue.submit("a", name, fetch)

    first, sharer, cancelled, last = map(submit, ["first", "first", "cancelled", "last"])
    first.cancel()
    cancelled.cancel()
    assert await asyncio.gather(sharer, last) == ["first", "last"]
    assert asked == {"first": 1, "last": 1}
