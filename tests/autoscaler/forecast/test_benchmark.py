"""The benchmark's arithmetic, and its command on a small folder."""

import math

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.forecast import REACTIVE_TARGETS, Result, main, unserved_at
from tests.autoscaler.forecast.rig import DAY, HOUR, MONDAY, bursts
from trimtab.tools.simulate.trace import ReplayScore


def reactive(window, target):
    return ReplayScore(100 + 1000 / target, target**2, 0, 0)


@pytest.mark.parametrize("hours", [110, 110.1, 113, 120, 133, 500])
def test_the_reference_is_what_all_the_replays_would_give(hours):
    every = [reactive(5, target) for target in REACTIVE_TARGETS]
    expected = np.interp(hours, [each.replica_hours for each in every], [each.unserved for each in every])
    assert unserved_at(hours, 5, reactive) == pytest.approx(expected)


def test_a_window_that_always_costs_more_is_no_reference():
    assert unserved_at(109, 60, reactive) == math.inf


@pytest.mark.parametrize(("ours", "reference", "ratio"), [(1, 2, 0.5), (0, 2, 0.1), (0, 0, 1), (1, 0, math.inf)])
def test_ratios(ours, reference, ratio):
    assert Result(90, 20, ours, reference).ratio == ratio


def write_trace(folder, days):
    load = bursts(DAY, 9 * HOUR, 2 * HOUR)
    times = range(int(MONDAY), int(MONDAY + days * DAY), 600)
    (folder / "office.csv").write_text("timestamp,value\n" + "".join(f"{time},{load(time)}\n" for time in times))


@pytest.mark.slow
def test_the_forecast_wins_on_a_daily_rise(tmp_path):
    write_trace(tmp_path, 9)
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert result.output.count("| office |") == 2
    assert "Geometric mean 0.100, worst 0.10" in result.output


def test_a_trace_that_is_too_short_is_named(tmp_path):
    write_trace(tmp_path, 3)
    assert "office.csv: it needs some load, and at least 9 days" in CliRunner().invoke(main, [str(tmp_path)]).output
