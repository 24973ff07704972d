"""Which of a predecessor's stored changes a successor lists as made."""

import pytest

from tests.support.core import NOW
from trimtab.api.status import AutoscalerStatus, DecisionStatus, ScaleChange
from trimtab.decide.history import Change, History, PastProposal
from trimtab.decide.storage import moment, store, unreported_change

INTENT = Change(NOW + 0.0004, 2, 3, certain=False)


def listed(time):
    return ScaleChange(time=moment(time), from_replicas=2, to_replicas=5, message="asks for 5")


def found(change=INTENT, decided_at=INTENT.time, current=2, recent=None, uid="web", replicas=5):
    marks = (PastProposal(5, decided_at),)
    status = AutoscalerStatus(
        current_replicas=current,
        decision=DecisionStatus(time=moment(int(decided_at)), summary="asks for 5", steps=()),
        recent_changes=recent,
        history=store(History("web", decided_at, 10, 10, peaks=marks, troughs=marks, changes=(change,))),
    )
    return unreported_change(status, uid, replicas)


@pytest.mark.parametrize("recent", [None, (listed(NOW - 60),)])
def test_an_intent_that_the_target_shows_was_made(recent):
    assert found(recent=recent) == listed(INTENT.time)


@pytest.mark.parametrize(
    "differences",
    [
        pytest.param({"replicas": 2}, id="never written"),
        pytest.param({"replicas": 4}, id="someone else's count"),
        pytest.param({"uid": "another"}, id="a target made anew"),
        pytest.param({"change": INTENT._replace(certain=True)}, id="confirmed"),
        pytest.param({"recent": (listed(NOW),)}, id="a pin, which stays uncertain once listed"),
        pytest.param({"current": 5}, id="the HPA's, seen by a shadow"),
        pytest.param({"decided_at": NOW + 5}, id="an earlier decision's"),
    ],
)
def test_no_other_is(differences):
    assert found(**differences) is None
