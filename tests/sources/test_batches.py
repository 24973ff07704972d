"""Which queries share a request, and what one bad query costs the others. On a fake clock."""

import asyncio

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
        return Failure("the batch failed") if failed else questions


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
