"""A framework's queue under steady load: which rises are chance, and which add pods."""

import pytest

from tests.sources.queues.support import metric_spec
from tests.support.core import Run, spec
from trimtab.decide import narrate
from trimtab.decide.observation import Sample
from trimtab.decide.storage import stored_is_enough
from trimtab.decide.workers import Shutdown, Workers

ONE_A_POD = {"type": "AverageValue", "averageValue": 1}
FRAMEWORK = Workers(shutdown=Shutdown())


def step(scaler, running, waiting=0, workers=FRAMEWORK):
    parts = (("waiting", 1000 * waiting), ("running", 1000 * running))
    return scaler.step(Sample(1000 * (running + waiting), scaler.now, parts=parts, workers=workers))


def steady(values=(2, 3, 1, 2), workers=FRAMEWORK, metric=None):
    """Three pods, after a minute of these values."""
    scaler = Run(spec(metric or metric_spec("Redis", list="jobs", target=ONE_A_POD), high=100), 3)
    for value in values * (12 // len(values)):
        assert step(scaler, value, workers=workers) == 3
    return scaler


def test_a_chance_peak_adds_no_pod_and_explain_says_why():
    scaler = steady()
    assert step(scaler, 3, waiting=1) == 3
    assert narrate.steps(scaler.decision)[0].message == (
        "list jobs at 4 (1 waiting, 3 running; target 1 per pod): beside the recent values that is a chance"
        " peak, which counts as 2.3; 2.3 / 1 rounds up to 3"
    )


def test_chance_peaks_do_not_keep_the_scale_down_window_open():
    scaler = steady()
    scaler.replicas = 6
    scaler.history = None
    for value in (2, 3, 1, 2, 4, 2) * 12:
        step(scaler, value)
    assert scaler.replicas == 3


def test_a_minute_that_is_busier_by_chance_adds_no_pod():
    scaler = steady()
    assert {step(scaler, value) for value in (3, 3, 4, 3, 2, 3, 3, 4, 3, 2, 3, 3)} == {3}


def test_a_load_that_stays_higher_gets_its_pod():
    scaler = steady()
    assert [step(scaler, value) for value in (3, 4, 3, 4, 2, 4) * 4][-1] == 4


@pytest.mark.parametrize(("line", "counts"), [((1, 1, 1, 1), [3, 3, 3, 4]), ((1, 2), [3, 5])])
def test_a_line_of_jobs_counts_in_full_once_it_has_lasted_15_seconds_or_grown(line, counts):
    scaler = steady()
    assert [step(scaler, 3, waiting) for waiting in line] == counts


@pytest.mark.parametrize("waiting", [4, 5, 50])
def test_it_asks_at_once_for_no_fewer_than_the_list_alone_would(waiting):
    scaler = steady()
    step(scaler, 3, waiting)
    assert waiting <= scaler.decision.largest <= waiting + 3


@pytest.mark.parametrize(
    "options",
    [{"values": (3,)}, {"workers": None}, {"metric": metric_spec("RabbitMQ", queue="jobs", target=ONE_A_POD)}],
    ids=["jobs are long", "it is a plain list", "KEDA counts work in hand too"],
)
def test_one_more_job_gets_a_pod_at_once_where(options):
    assert step(steady(**options), 3, waiting=1, workers=options.get("workers", FRAMEWORK)) == 4


@pytest.mark.parametrize(("prefetched", "pods"), [((6, 0, 0), 3), ((3, 3, 0), 5), ((2, 2, 2), 9)])
def test_prefetched_jobs_count_for_less_the_more_workers_have_none(prefetched, pods):
    scaler = steady()
    for running in (2, 3, 1, 2) * 3:
        step(scaler, running, waiting=6, workers=FRAMEWORK._replace(prefetched=prefetched))
    assert scaler.replicas == pods


def test_a_new_reading_in_the_log_is_no_reason_to_write_the_status():
    scaler = steady((3,))
    stored = scaler.history
    step(scaler, 3)
    assert stored_is_enough(stored, scaler.history, scaler.spec, 3)
