"""The questions that Celery's workers get over time, and what is made of their answers."""

import datetime
import json
import pickle
import time
from collections import Counter, OrderedDict
from contextlib import nullcontext, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trimtab.sources import celery_control
from trimtab.sources.celery_control import JSON, Inspector, Reply, plain_data_in
from trimtab.sources.interface import Setup, Tally


class Worker:
    """A mailbox with one worker behind it, which logs an error for each question that it has no answer to."""

    address = "replies", "key"

    def __init__(self, **answers):
        self.answers, self.questions, self.errors, self.replies = answers, Counter(), 0, []

    async def publish(self, body):
        question = json.loads(body)
        self.questions[question["method"]] += 1
        if question["method"] in self.answers:
            answer = json.dumps({"celery@web-1": self.answers[question["method"]]}).encode()
            self.replies.append(Reply(question["ticket"], JSON, answer))
        else:
            self.errors += 1
        return 1


class Clock:
    time = staticmethod(time.time)
    now = 0.0

    def monotonic(self):
        self.now += 0.001
        return self.now


@pytest.fixture
def read_for(monkeypatch):
    """The last of a reading every 15 s."""
    clock = Clock()
    monkeypatch.setattr(celery_control, "time", clock)

    async def read_for(minutes, worker):
        inspector = Inspector(lambda: nullcontext(worker), Setup(6))

        async def receive(seconds):
            replies, worker.replies = worker.replies, []
            clock.now += 0 if replies else seconds
            return replies

        worker.receive = receive
        for _ in range(4 * minutes):
            clock.now += 15
            survey, tally = await inspector.survey({"mail": None}), Tally()
        later = survey.count(["mail"], tally, survey.listeners - len(survey.workers), time.time())
        return tally, later

    return read_for


QUEUES = [{"name": "mail"}]


async def test_a_worker_that_refuses_json_logs_only_a_few_errors_and_is_in_doubt(read_for):
    worker = Worker()
    tally, _ = await read_for(60, worker)
    assert worker.errors <= 9
    assert tally.workers.doubt


async def test_a_worker_that_cannot_encode_its_tasks_arguments_logs_only_a_few_errors_and_is_still_read(read_for):
    worker = Worker(active_queues=QUEUES, scheduled=[], active=[{"id": "a"}])
    tally, _ = await read_for(50, worker)
    assert worker.errors == 3
    assert (tally.running, tally.workers.busy) == (1, {"celery@web-1"})


@pytest.mark.parametrize(("count", "listings"), [(100, 20), (5000, 1)])
async def test_a_long_list_of_delayed_tasks_is_not_fetched_at_every_reading(read_for, count, listings):
    delayed = [{"eta": "2999-01-01T00:00:00", "request": {"id": str(n)}} for n in range(count)]
    worker = Worker(active_queues=QUEUES, scheduled=delayed, reserved=[], active=[])
    tally, later = await read_for(5, worker)
    assert (worker.questions["scheduled"], later, tally.waiting) == (listings, count, 0)


@pytest.mark.parametrize("answer", [{"error": "KeyError()"}, [{"id": 7}], [{"id": "a"}] * 10_001])
async def test_an_answer_that_cannot_be_decoded_is_doubt(read_for, answer):
    tally, _ = await read_for(1, Worker(active_queues=QUEUES, scheduled=[], reserved=[], active=answer))
    assert tally.workers.silent == {"celery@web-1"}


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@settings(max_examples=25, deadline=None)
@given(PLAIN, st.integers(2, 5))
def test_plain_data_is_read_from_a_pickle(data, protocol):
    assert plain_data_in(pickle.dumps([data, data], protocol)) == [data, data]


@given(st.binary())
def test_any_bytes_are_read_or_refused(pickled):
    with suppress(ValueError, LookupError):
        plain_data_in(b"\x80\x04" + pickled)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_no_object_in_a_pickle_is_built(tmp_path, protocol):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    arguments = (Writes(), datetime.date(2027, 1, 1), OrderedDict(a=1), 7)
    read = plain_data_in(pickle.dumps({"args": arguments, "id": "a"}, protocol))
    assert read == {"args": [None, None, None, 7], "id": "a"}
    assert list(tmp_path.iterdir()) == []
