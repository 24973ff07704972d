"""Whatever a reconciler does, or fails to do, its objects are reconciled again, or say why not."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.api.reasons import Reason
from trimtab.concurrency.work_queue import Key
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import ApiError
from trimtab.runtime.control_loop import (
    LONGEST_RECONCILE,
    RESYNC_SECONDS,
    UNDECIDED_AFTER,
    ControlLoop,
    Due,
    ProblemError,
    Reconciler,
    Runtime,
)
from trimtab.runtime.write_gate import WriteGate

WEB, OTHER = Key("shop", "web"), Key("shop", "other")


class Panic(BaseException):
    pass


class Ticking(Reconciler):
    """Each object is due every `period` seconds. `trouble` is awaited in each reconcile of WEB."""

    kind = "Autoscaler"

    def __init__(self, period=10, trouble=None):
        self.objects, self.period, self.trouble, self.term = {WEB, OTHER}, period, trouble, 1
        self.began = {WEB: [], OTHER: []}
        self.problems, self.forgotten, self.terms = [], [], 0

    def keys(self):
        return sorted(self.objects)

    def has(self, key):
        return key in self.objects

    async def reconcile(self, key):
        self.began[key].append(round(now(), 2))
        return (key == WEB and self.trouble and await self.trouble()) or Due(now() + self.period)

    def fail(self, key, problem):
        self.problems.append((round(now()), *problem))
        return Due(now() + self.period)

    def forget(self, key):
        self.forgotten.append(key)

    def begin_term(self):
        self.terms += 1


@asynccontextmanager
async def running(reconciler):
    crashes, term = [], lambda: reconciler.term
    clock = SimpleNamespace(now=now)
    runtime = Runtime(clock, term, WriteGate(term, None), None, None, None, 5, lambda: crashes.append(now()))
    loop = ControlLoop(runtime, reconciler)
    runtime.start()
    yield SimpleNamespace(loop=loop, runtime=runtime)
    await runtime.stop()
    assert crashes == []


def raising(error):
    async def trouble():
        raise error

    return trouble


@on_fake_time
async def test_the_resync_adds_no_reconcile_to_those_that_are_due():
    async with running(ticking := Ticking(period=RESYNC_SECONDS * 2)):
        await asyncio.sleep(100)
    assert ticking.began[WEB] == [0, 30, 60, 90]


@on_fake_time
async def test_a_lost_timer_and_a_lost_event_are_made_good_by_the_resync():
    ticking = Ticking()
    ticking.objects.remove(OTHER)
    async with running(ticking) as it:
        await asyncio.sleep(1)
        it.loop.queue.cancel_delayed_add(WEB)
        ticking.objects.add(OTHER)
        await asyncio.sleep(29)
    assert ticking.began == {WEB: [0, 15, 25], OTHER: [15, 25]}


@on_fake_time
async def test_an_object_that_goes_without_a_word_is_forgotten_on_a_standby_too():
    async with running(ticking := Ticking()) as it:
        await asyncio.sleep(1)
        ticking.term = 0
        ticking.objects.remove(WEB)
        await asyncio.sleep(60)
        assert (ticking.forgotten, WEB in it.loop.queue) == ([WEB], False)


@on_fake_time
async def test_nothing_is_reconciled_without_the_lease_and_everything_when_it_is_back():
    async with running(ticking := Ticking(period=1000)):
        await asyncio.sleep(5)
        ticking.term = 0
        await asyncio.sleep(20)
        ticking.term = 2
        await asyncio.sleep(20)
    assert (ticking.began[WEB], ticking.terms) == ([0, pytest.approx(25.5, abs=0.5)], 2)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (RecursionError(), Reason.INTERNAL_ERROR),
        (Panic(), Reason.INTERNAL_ERROR),
        (asyncio.CancelledError(), Reason.INTERNAL_ERROR),
        (TimeoutError(), Reason.INTERNAL_ERROR),
        (UnavailableError("cannot watch pods"), Reason.FAILED_WATCH),
        (ProblemError(Reason.INVALID_SPEC, "no"), Reason.INVALID_SPEC),
    ],
)
@on_fake_time
async def test_an_error_shows_on_its_own_object_which_keeps_its_period(error, reason):
    async with running(ticking := Ticking(trouble=raising(error))):
        await asyncio.sleep(25)
    assert ticking.began == {WEB: [0, 10, 20], OTHER: [0, 10, 20]}
    assert [problem[:2] for problem in ticking.problems] == [(0, reason), (10, reason), (20, reason)]


@on_fake_time
async def test_an_object_whose_error_cannot_even_be_reported_is_still_tried_again():
    ticking = Ticking(trouble=raising(KeyError()))
    ticking.fail = lambda key, problem: 1 / 0
    async with running(ticking):
        await asyncio.sleep(40)
    assert ticking.began[WEB] == [0, 15, 30]


async def no_decision():
    return Due(now() + 5, "an answer")


@pytest.mark.parametrize(
    ("trouble", "awaited"),
    [
        (raising(NotReadyError("the watch of pods")), "the watch of pods"),
        (raising(ApiError(409, "conflict")), "the API server (HTTP 409: conflict)"),
        (no_decision, "an answer"),
    ],
)
@on_fake_time
async def test_an_object_that_stays_undecided_says_what_it_waits_for(trouble, awaited):
    async with running(ticking := Ticking(trouble=trouble)) as it:
        await asyncio.sleep(200)
        assert (it.loop.overdue(WEB), it.loop.overdue(OTHER), it.loop.fault(30)) == (200, 0, None)
    assert ticking.problems[0] == (
        UNDECIDED_AFTER,
        "Undecided",
        f"no decision for over 60 s: it is waiting for {awaited}",
    )


@on_fake_time
async def test_a_reconcile_that_hangs_is_cut_short_and_is_no_reason_to_restart():
    async with running(ticking := Ticking(trouble=asyncio.Future)) as it:
        await asyncio.sleep(LONGEST_RECONCILE - 1)
        assert it.loop.fault(10) is None
        await asyncio.sleep(20)
    assert (ticking.began[WEB], ticking.problems[0][:2]) == ([0, 130], (LONGEST_RECONCILE, "Undecided"))


@on_fake_time
async def test_a_loop_that_takes_up_nothing_is_at_fault_unless_it_stands_by():
    async with running(ticking := Ticking()) as it:
        await asyncio.sleep(1)
        it.loop.queue.add = lambda key: None
        await asyncio.sleep(200)
        assert it.loop.fault(90) == "Autoscaler: 2 overdue, and not queued"
        ticking.term = 0
        assert it.loop.fault(90) is None


@on_fake_time
async def test_a_chore_runs_only_on_the_leader_and_outlives_its_errors():
    ran = []

    async def chore():
        ran.append(now())
        raise KeyError

    async with running(ticking := Ticking()) as it:
        it.runtime.every(10, chore)
        await asyncio.sleep(25)
        ticking.term = 0
        await asyncio.sleep(100)
    assert ran == [10, 20]
