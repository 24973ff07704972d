"""Which queries share a request, and what one bad query costs the others. On a fake clock."""

import asyncio
import time

from tests.support.fake_time import now, on_fake_time
from trimtab.decide.observation import Failure
from trimtab.sources.interface import Requester
from trimtab.sources.metric_sources.batches import DEADLINE_SECONDS, Batches, Query


class Server:
    """A query's answer is its own question, (namespace, number)."""

    def __init__(self):
        self.batches = Batches(self._together, lambda query: asyncio.create_task(self._alone(query)))
        self.requests, self.seconds, self.broken, self.largest = [], {}, set(), 1000

    async def round(self, questions):
        """Asks for all at once. Gives the requests that took, the answers, and the seconds to each."""
        await asyncio.sleep(5)
        self.requests, began = [], now()

        async def ask(question):
            return await self.batches.read(Query(question, Requester(question[0], "web"), None)), now() - began

        answers, waits = zip(*await asyncio.gather(*map(ask, questions)), strict=True)
        return self.requests, list(answers), waits

    async def _alone(self, query):
        self.requests.append([query.question])
        self.batches.forget(query.question)
        await asyncio.sleep(seconds := self.seconds.get(query.question, 0.001))
        if query.question in self.broken:
            return Failure("broken")
        self.batches.note_answer(query.question, seconds)
        return query.question

    async def _together(self, queries):
        questions = [query.question for query in queries]
        self.requests.append(questions)
        seconds = sum(self.seconds.get(question, 0.001) for question in questions)
        await asyncio.sleep(min(seconds, DEADLINE_SECONDS))
        failed = seconds > DEADLINE_SECONDS or self.broken & set(questions) or len(questions) > self.largest
        if failed:
            return Failure("the batch failed")
        self.batches.note_answers(queries, seconds)
        return questions


FLEET = [(namespace, n) for namespace in "abc" for n in range(10)]


@on_fake_time
async def test_queries_share_a_request_once_each_has_been_answered_quickly():
    server = Server()
    server.seconds["a", 0], server.broken = 0.8, {("a", 1)}
    assert len((await server.round(FLEET))[0]) == 30
    requests, answers, _ = await server.round(FLEET)
    assert sorted(requests, key=len) == [[("a", 0)], [("a", 1)], FLEET[2:]]
    assert answers == [("a", 0), Failure("broken"), *FLEET[2:]]


@on_fake_time
async def test_a_query_that_breaks_fails_alone_and_its_namespace_is_then_kept_apart():
    server = Server()
    await server.round(FLEET)
    server.broken = {("a", 0)}
    assert (await server.round(FLEET))[1] == [Failure("broken"), *FLEET[1:]]
    server.broken = set()
    await server.round(FLEET)
    assert (await server.round(FLEET))[0] == [FLEET[:10], FLEET[10:]]


@on_fake_time
async def test_a_query_that_turns_slow_delays_the_others_once_and_by_the_deadline_at_most():
    for seconds in (1.5, 9):
        server = Server()
        await server.round(FLEET)
        server.seconds["a", 0] = seconds
        _, answers, waits = await server.round(FLEET)
        assert answers == FLEET
        assert max(waits[1:]) < DEADLINE_SECONDS + 0.1
        for _ in range(3):
            assert max((await server.round(FLEET))[2][1:]) < 0.1


@on_fake_time
async def test_batches_shrink_to_what_the_server_takes_and_stop_if_it_takes_none():
    server = Server()
    server.largest = 12
    for _ in range(4):
        requests, answers, _ = await server.round(FLEET)
        assert answers == FLEET
    assert len(requests) < 10
    server.largest = 1
    for _ in range(4):
        requests, answers, _ = await server.round(FLEET)
        assert answers == FLEET
    assert requests == [[question] for question in FLEET]


@on_fake_time
async def test_an_outage_keeps_no_namespace_apart():
    server = Server()
    await server.round(FLEET)
    server.broken = set(FLEET)
    await server.round(FLEET)
    server.broken = set()
    await server.round(FLEET)
    assert (await server.round(FLEET))[0] == [FLEET]


@on_fake_time
async def test_batches_come_back_within_a_minute_of_a_passing_overload():
    server = Server()
    server.largest = 1
    for _ in range(6):
        await server.round(FLEET)
    server.largest = 1000
    for _ in range(12):
        requests, _, _ = await server.round(FLEET)
    assert len(requests) <= 2


@on_fake_time
async def test_a_server_that_takes_no_batch_is_tried_ever_more_seldom():
    server, rounds_with_batches = Server(), []
    server.largest = 1
    for _ in range(360):
        requests, _, _ = await server.round(FLEET)
        rounds_with_batches.append(len(requests) > len(FLEET))
    assert 1 <= sum(rounds_with_batches[180:]) <= 2


@on_fake_time
async def test_a_namespace_that_keeps_spoiling_batches_is_kept_apart_ever_longer():
    server, spoilt = Server(), []
    for n in range(360):
        server.broken = {("a", 0)} if n % 2 else set()
        requests, _, _ = await server.round(FLEET)
        spoilt.append([("b", 0)] in requests)
    assert 1 <= sum(spoilt[180:]) <= 2


@on_fake_time
async def test_a_batch_that_fails_while_the_controller_is_busy_is_held_against_no_one(monkeypatch):
    server = Server()
    await server.round(FLEET)
    server.seconds["a", 0] = 9
    with monkeypatch.context() as busy:
        busy.setattr(time, "thread_time", now)
        await server.round(FLEET)
    server.seconds = {}
    await server.round(FLEET)
    assert (await server.round(FLEET))[0] == [FLEET]
