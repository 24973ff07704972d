"""The write protocol's state machine."""

import pytest

from trimtab.api.scale import Scale
from trimtab.api.selector import Selector
from trimtab.autoscaler.scale_writes import LONGEST_FLIGHT, ScaleWrites, Write
from trimtab.decide.history import Change

GENERATION = 1


def scale(replicas=10, version="1", uid="a"):
    return Scale("web", "shop", uid, version, replicas, Selector())


def write(replicas, time=0):
    return Write(Change(time, 10, replicas - 10), scale(), "why")


def unanswered(*counts):
    writes = ScaleWrites()
    for count in counts:
        writes = writes.intend(write(count)).lose_reply(GENERATION, "no answer", 0)
    return writes


def deltas(changes):
    return sorted(change.delta for change in changes)


@pytest.mark.parametrize(
    ("end", "intents", "backs_off"),
    [
        (lambda writes: writes, [4], False),
        (ScaleWrites.confirm, [], False),
        (ScaleWrites.withdraw, [], False),
        (lambda writes: writes.refuse(GENERATION, "denied", 0), [], True),
        (lambda writes: writes.lose_reply(GENERATION, "no answer", 0), [4], True),
    ],
)
def test_how_an_intended_write_ends(end, intents, backs_off):
    writes = end(ScaleWrites().intend(write(14)))
    assert (deltas(writes.intents), bool(writes.backing_off(write(14).change, GENERATION, 0.5))) == (intents, backs_off)
    assert not any(intent.certain for intent in writes.intents)


@pytest.mark.parametrize(
    ("sent", "live", "age", "landed", "counted", "still_unknown"),
    [
        pytest.param([14], scale(), 5, None, [], [4], id="may still land"),
        pytest.param([14], scale(), LONGEST_FLIGHT, None, [], [], id="too old to land"),
        pytest.param([14], scale(14, "2"), 5, 14, [4], [], id="landed"),
        pytest.param([14], scale(10, "2"), 5, None, [], [], id="overtaken by a status update"),
        pytest.param([14], scale(14, "2", "b"), 5, None, [], [], id="target replaced"),
        pytest.param([14], scale(20, "3"), 5, None, [4], [], id="someone else wrote too"),
        pytest.param([14, 12], scale(14, "2"), 5, 14, [4], [], id="the earlier of two landed"),
        pytest.param([14, 12, 6], scale(), 5, None, [], [-4, 4], id="the largest each way stands for all"),
    ],
)
def test_a_live_read_settles_unknown_writes(sent, live, age, landed, counted, still_unknown):
    writes, settlement = unanswered(*sent).settle(live, age)
    assert (settlement.landed and settlement.landed.replicas, deltas(settlement.changes)) == (landed, counted)
    assert deltas(writes.intents) == still_unknown


def test_a_confirmed_write_ends_those_against_the_same_version():
    assert unanswered(14, 12).intend(write(13)).confirm().intents == ()


@pytest.mark.parametrize(
    ("count", "generation", "time", "waits"),
    [(12, GENERATION, 59, True), (12, GENERATION, 60, False), (6, GENERATION, 0, False), (12, 2, 0, False)],
)
def test_the_back_off_is_for_one_direction_one_spec_and_a_minute_at_most(count, generation, time, waits):
    assert bool(unanswered(*[14] * 2000).backing_off(write(count).change, generation, time)) is waits
