"""The history in memory, and as it is stored."""

import base64
import zlib
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.autoscaler.forecast.rig import DAY, MONDAY, forecasting
from tests.support.core import queue
from trimtab.api.forecast import FORMAT, DemandHistorySpec
from trimtab.decide.forecast.archive import Archive, pack, unpack
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.forecast.series import KEPT_MINUTES, DemandSeries, Snapshot, decode, encode

FIRST = int(MONDAY // 60)


def test_a_history_in_format_1_opens_and_still_belongs_to_its_metric():
    sample = yaml.safe_load((Path(__file__).parent / "format-1.yaml").read_text())
    [series] = DemandHistorySpec.model_validate(sample["spec"]).series
    past = unpack(series)
    assert (sample["spec"]["format"], past.first) == (FORMAT, FIRST)
    assert decode(past.codes) == pytest.approx([0, 1, np.nan, 20_000, 1e15], rel=1e-3, nan_ok=True)
    assert list(Forecaster(forecasting()).learners) == [series.key]


@pytest.mark.parametrize(
    ("key", "metric"), yaml.safe_load((Path(__file__).parent / "format-1-keys.yaml").read_text()).items()
)
def test_each_kind_of_metric_still_finds_what_it_stored(key, metric):
    assert list(Forecaster(forecasting(metric)).learners) == [key]


class Edited:
    """A forecast whose one metric is renamed again and again."""

    def __init__(self):
        self.forecaster, self.archive, self.minute = Forecaster(forecasting()), Archive(), FIRST

    def measure(self, name, minutes):
        """Returns how many readings of that metric it then has."""
        before = self.forecaster.learners
        self.forecaster.follow(forecasting(queue(10, name=name)))
        self.archive.follow(before, self.forecaster.learners, self.minute)
        [learner] = self.forecaster.learners.values()
        for _ in range(minutes):
            self.minute += 1
            learner.learn(self.minute, 1000, None)
        return np.count_nonzero(learner.series.snapshot(self.minute).codes)

    def restart(self):
        contents = self.archive.contents(self.forecaster.learners, self.minute)
        self.forecaster, self.archive = Forecaster(self.forecaster.spec), Archive()
        self.archive.take_in(contents.series + contents.former_series, self.forecaster.learners, self.minute)


@pytest.mark.parametrize("restarts", [False, True])
def test_no_run_of_typing_errors_pushes_out_a_long_history(restarts):
    edited, discarded = Edited(), []
    edited.measure("queue", 500)
    for number in range(1, 7):
        edited.measure(f"typo-{number}", number)
        discarded += edited.archive.take_discarded()
        if restarts:
            edited.restart()
    assert edited.measure("queue", 0) == 500
    assert [message.split()[5] for message in discarded] == ["typo-1", "typo-2"]


def test_the_history_of_a_former_metric_ages_out_and_says_so():
    edited = Edited()
    edited.measure("queue", 10)
    edited.measure("other", 21 * DAY // 60)
    assert len(edited.archive.contents(edited.forecaster.learners, edited.minute).former_series) == 1
    assert not edited.archive.contents(edited.forecaster.learners, edited.minute + DAY // 60).former_series
    assert edited.archive.take_discarded() == [
        "the history of external metric queue is discarded: it has no reading from the last 22 days"
    ]


def test_amounts_keep_their_value_to_a_twentieth_of_a_percent():
    amounts = np.geomspace(1000, 2**63, 1000)
    assert decode(np.array([encode(amount) for amount in amounts], np.uint16)) == pytest.approx(amounts, rel=5e-4)


@pytest.mark.parametrize("count", [0, 1, KEPT_MINUTES])
def test_even_a_history_that_does_not_compress_fits_and_comes_back(count):
    codes = np.random.default_rng(0).integers(0, 2**16, count, np.uint16)
    back = unpack(pack("key", "metric " * 100, Snapshot(FIRST, codes)))
    assert (back.first, back.codes.tolist()) == (FIRST, codes.tolist())


def _text(raw):
    return base64.b64encode(raw).decode()


@pytest.mark.parametrize(
    "minutes",
    ["", "not base64", "é", _text(b"no zlib"), _text(zlib.compress(bytes(100))[:-3])]
    + [_text(zlib.compress(bytes(size))) for size in (3, 2 * KEPT_MINUTES + 2, 50_000_000)],
    ids=lambda minutes: minutes[:12],
)
def test_damaged_minutes_are_refused(minutes):
    whole = pack("key", "metric", Snapshot(FIRST, np.ones(3, np.uint16)))
    with pytest.raises(ValueError, match=r"."):
        unpack(whole.model_copy(update={"minutes": minutes}))


@pytest.mark.parametrize("seed", range(5))
def test_the_ring_holds_exactly_the_latest_minutes(seed):
    rng, series, known, now = np.random.default_rng(seed), DemandSeries(), {}, FIRST
    for _ in range(200):
        now += int(rng.choice([1, 1, 1, 2, -3, 500, 9000, KEPT_MINUTES + 5], p=[0.2] * 4 + [0.06] * 3 + [0.02]))
        code = int(rng.integers(1, 2**16))
        series.put(now, code)
        known = {minute: kept for minute, kept in known.items() if now - KEPT_MINUTES < minute < now} | {now: code}
        past = series.snapshot(now)
        assert {past.first + int(n): past.codes[n] for n in np.flatnonzero(past.codes)} == known


def test_an_older_record_fills_gaps_only_and_none_of_the_future():
    series = DemandSeries()
    series.put(FIRST + 1, 7)
    assert series.fill(Snapshot(FIRST, np.array([1, 2, 3, 4, 5], np.uint16)), now=FIRST + 2) == 2
    assert series.between(FIRST, FIRST + 5).tolist() == [1, 7, 3, 0, 0]
    assert series.fill(Snapshot(FIRST - 2 * KEPT_MINUTES, np.ones(5, np.uint16)), now=FIRST + 2) == 0
