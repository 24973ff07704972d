import asyncio
from collections import Counter
from dataclasses import dataclass

from tests.concurrency.test_work_queue import WEB, running
from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency.work_queue import Key
from trimtab.kube.client import ApiError
from trimtab.runtime.status_writer import Staleness, StatusWriter
from trimtab.runtime.write_gate import WriteGate


@dataclass
class Status:
    name: str
    tries: list
    staleness: Staleness = Staleness.NEWS
    written_at: float = 0.0
    fails_until: float = 0.0
    error: Exception | None = None

    async def write(self):
        self.tries.append((round(now(), 2), self.name))
        if now() < self.fails_until:
            raise self.error or ApiError(403, "refused")
        self.staleness = Staleness.CURRENT


def writer_of(statuses, leading=lambda: True):
    return StatusWriter("Autoscaler", statuses.get, WriteGate(lambda: 1, None), leading, refreshes_per_second=5)


@on_fake_time
async def test_news_goes_at_once_and_refreshes_keep_to_their_budget_oldest_first():
    tries = []
    statuses = {Key("shop", str(age)): Status(str(age), tries, Staleness.VALUES, -age) for age in range(30)}
    async with running(writer_of(statuses)) as writer:
        for key in statuses:
            writer.update(key)
        await asyncio.sleep(1)
        statuses["shop", "0"].staleness = Staleness.NEWS
        writer.update(Key("shop", "0"))
        await asyncio.sleep(100)
    oldest_first = [((29 - age) // 10 * 2, str(age)) for age in range(29, 0, -1)]
    assert tries == [*oldest_first[:10], (1, "0"), *oldest_first[10:]]


@on_fake_time
async def test_slight_changes_get_two_fifths_of_the_budget_and_only_what_the_others_leave():
    tries = []
    slight = {Key("shop", f"s{n}"): Status("slight", tries, Staleness.SLIGHT, -1000) for n in range(12)}
    statuses = slight | {Key("shop", f"m{n}"): Status("moved", tries, Staleness.VALUES) for n in range(18)}
    async with running(writer_of(statuses)) as writer:
        for key in statuses:
            writer.update(key)
        await asyncio.sleep(100)
    moved = {(0, "moved"): 10, (2, "moved"): 8}
    assert Counter(tries) == moved | {(2, "slight"): 2, (4, "slight"): 4, (6, "slight"): 4, (8, "slight"): 2}


@on_fake_time
async def test_a_value_that_comes_while_news_is_being_written_is_written_too():
    tries = []
    others = {Key("shop", str(n)): Status("other", [], Staleness.VALUES, -1) for n in range(10)}
    status = Status("web", tries, Staleness.VALUES)

    async def write():
        await Status.write(status)
        if len(tries) == 1:
            status.staleness = Staleness.VALUES
            writer.update_values(WEB, Staleness.VALUES)

    status.write = write
    async with running(writer_of(others | {WEB: status})) as writer:
        for key in (*others, WEB):
            writer.update(key)
        await asyncio.sleep(1)
        status.staleness = Staleness.NEWS
        writer.update(WEB)
        await asyncio.sleep(100)
    assert tries == [(1, "web"), (2, "web")]


@on_fake_time
async def test_a_status_that_is_refused_backs_off_however_often_it_has_news():
    tries = []
    async with running(writer_of({WEB: Status("web", tries, fails_until=300.5)})) as writer:
        for _ in range(299):
            writer.update(WEB)
            await asyncio.sleep(1)
        await asyncio.sleep(100)
    assert len(tries) < 35 and tries[-1] == (315, "web")


@on_fake_time
async def test_a_status_that_cannot_be_rendered_holds_up_no_other():
    tries, other = [], Key("shop", "other")
    statuses = {WEB: Status("web", [], fails_until=1000, error=RecursionError()), other: Status("other", tries)}
    async with running(writer_of(statuses)) as writer:
        writer.update(WEB)
        writer.update(other)
        await asyncio.sleep(100)
    assert tries == [(0, "other")]


@on_fake_time
async def test_news_is_kept_while_the_lease_is_not_held():
    tries = []
    async with running(writer_of({WEB: Status("web", tries)}, leading=lambda: now() >= 12)) as writer:
        writer.update(WEB)
        await asyncio.sleep(100)
    assert tries == [(12, "web")]
