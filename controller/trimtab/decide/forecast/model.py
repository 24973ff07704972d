"""Fits a series of demand to its recent course and its seasons, and scores the fit against merely reacting."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trimtab.decide.forecast.series import DAY, HOUR, WEEK, Floats, Indices, Snapshot, bridged, decode

# The share of minutes in which the forecast should cover the peak ahead.
QUANTILE = 0.9
_RIDGE = 1e-3
_ROUNDS, _FURTHER_ROUNDS = 10, 3
# Errors under this share of a row's scale count as squares, which keeps the rounds stable.
_SOFTNESS = 0.2
_LEVEL, _MOVEMENT, _SURPRISE = range(3)
_MEANS = (
    *((_LEVEL, minutes) for minutes in (3, 10, 30, 120)),
    *((_MOVEMENT, minutes) for minutes in (10, 60, 360)),
    *((_SURPRISE, minutes) for minutes in (10, 60)),
)
_SIGNALS, _SPANS = np.array(_MEANS).T
_IS_LEVEL = _SIGNALS == _LEVEL
_RISES = np.array([_MEANS.index((_LEVEL, minutes)) for minutes in (3, 30)])
_PEAKS = np.array((15, 60)) - 1
_LAST_HOUR = np.arange(60)
# A surprise is how far demand rose above its mean over this many earlier minutes.
_SETTLED = 10
MEMORY = int(_SPANS.max())
COUNT = len(_MEANS) + len(_PEAKS) + len(_RISES)
HOURLY_MOVEMENT = _MEANS.index((_MOVEMENT, 60))
_HOURS = [HOUR * count for count in range(1, 13)]
_DAYS = [DAY * count for count in range(1, 8)]
_WEEKS = [WEEK * count for count in range(1, 4)]
# Half the span of the mean that takes the noise out of a pattern.
_SMOOTHING = 10
# Clocks change at a full quarter of an hour.
_QUARTER = 15
_HEADROOMS = np.geomspace(1, 4, 29)
_CLEAR_MARGIN = 0.05
# Misses under this share of the demand are rounding.
_NEGLIGIBLE = 1e-4
LEAST_HISTORY = 4 * HOUR
# How long after its fit a model can forecast.
LIFETIME = 8 * HOUR
_LEAST_READINGS = 120
# The later half of the history is scored, up to a span that always holds a weekly event.
_MOST_SCORED = WEEK + DAY
# It is scored in stretches, each forecast from all that came before it.
_REFITS = 4
# Demand above this multiple of the second highest day's peak is a one-off, and is learned as no more than that.
_ONE_OFF = 1.5
_LATEST = np.array([MEMORY])


def loss(shortfall: Floats) -> Floats:
    """What a miss costs: demand above the forecast weighs nine times as much as capacity to spare."""
    return np.maximum(QUANTILE * shortfall, (QUANTILE - 1) * shortfall)


def regress(clues: Floats, outcome: Floats, scale: Floats, start: Floats | None = None) -> Floats:
    """The weights with the least `loss` in units of each row's scale, by reweighted least squares."""
    clues, outcome = clues / scale[:, None], outcome / scale
    ridge = np.diag(_RIDGE * (1 - QUANTILE) * np.einsum("ij,ij->j", clues, clues) + 1e-6)
    weights = start
    for _ in range(_ROUNDS if start is None else _FURTHER_ROUNDS):
        if weights is None:
            say = np.full(len(outcome), 0.5)
        else:
            shortfall = outcome - clues @ weights
            say = np.where(shortfall > 0, QUANTILE, 1 - QUANTILE) / np.maximum(np.abs(shortfall), _SOFTNESS)
        weighted = clues.T * say
        weights = np.linalg.solve(weighted @ clues + ridge, weighted @ outcome).astype(np.float64)
    assert weights is not None
    return weights


# What the last few hours say about the next minutes: level, trend and unrest. Every clue is a difference between
# amounts, so that weights hold at levels that the history never saw.


def recent_clues(demand: Floats, rows: Indices) -> Floats:
    """One row of clues per position in `rows`, from the `MEMORY` minutes before it. `demand` has no gaps."""
    sums = np.zeros((3, len(demand)))
    level = demand.cumsum(out=sums[_LEVEL])
    np.abs(demand[1:] - demand[:-1]).cumsum(out=sums[_MOVEMENT, 1:])
    settled = (level[_SETTLED:-1] - level[: -_SETTLED - 1]) / _SETTLED
    np.maximum(demand[_SETTLED + 1 :] - settled, 0).cumsum(out=sums[_SURPRISE, _SETTLED + 1 :])

    at = rows[:, None]
    now = demand[at]
    means = (sums[_SIGNALS, at] - sums[_SIGNALS, at - _SPANS]) / _SPANS - now * _IS_LEVEL
    peaks = np.maximum.accumulate(demand[at - _LAST_HOUR], axis=1)[:, _PEAKS] - now
    # A rise need not go on, or fall back, as a fall does. So rises get weights of their own.
    return np.concatenate((means, peaks, np.minimum(means[:, _RISES], 0)), axis=1)


def seasonal_clues(demand: Floats, first: int, horizon: int, zone: tzinfo) -> Floats:
    """One row of clues per minute, from earlier cycles only. Gaps and the future are NaN in `demand`.

    The last clue is how restless this time of day tends to be. The others are rises that tend to come.
    """
    local = _local_positions(first, len(demand), zone)
    hours = [lag for lag in _HOURS if lag > horizon + 2 * _SMOOTHING]
    hourly, daily = _usual(demand, np.arange(len(demand)), hours), _usual(demand, local, _DAYS)
    weekly = _usual(demand, local, _WEEKS)
    columns = []
    # Where no earlier week is known, the days stand in. Else those rows would teach that every day is alike.
    for usual in (hourly, daily, np.where(np.isnan(weekly), daily, weekly)):
        peak = peak_ahead(usual, horizon)
        smooth = _shifted(_mean(usual, 2 * _SMOOTHING + 1), -horizon - _SMOOTHING)
        columns += [peak - usual, peak - _mean(usual, 10), smooth - _mean(usual, 30)]
    movement = _shifted(_mean(np.abs(demand - _shifted(demand, 1)), HOUR + 1), -HOUR // 2)
    columns.append(_usual(movement, local, _DAYS))
    return np.nan_to_num(np.column_stack(columns), copy=False)


def peak_ahead(demand: Floats, horizon: int) -> Floats:
    """The most in the `horizon` minutes after each one."""
    peak = _shifted(demand, -1)
    for minutes in range(2, horizon + 1):
        np.maximum(peak, _shifted(demand, -minutes), out=peak)
    return peak


def _usual(demand: Floats, positions: Indices, lags: Sequence[int]) -> Floats:
    """The median at the same time on the clock in earlier cycles. Of two middle values, the lower: once is no habit."""
    by_clock = np.full(positions.max() + 1, np.nan, np.float32)
    by_clock[positions] = demand
    earlier = np.full((len(by_clock), len(lags)), np.nan, np.float32)
    known = np.zeros(len(by_clock), np.intp)
    for column, lag in enumerate(lags):
        earlier[lag:, column] = by_clock[:-lag]
        known[lag:] += ~np.isnan(by_clock[:-lag])
    earlier.sort(axis=1)
    return np.asarray(earlier[positions, np.maximum(known[positions] - 1, 0) // 2], np.float64)


def _local_positions(first: int, count: int, zone: tzinfo) -> Indices:
    """Each minute's place on the local clock, from 0."""
    quarters = (first + np.arange(count)) // _QUARTER
    offsets = [
        datetime.fromtimestamp(quarter * _QUARTER * 60, zone).utcoffset() or timedelta()
        for quarter in range(quarters[0], quarters[-1] + 1)
    ]
    minutes = np.array([int(offset.total_seconds()) // 60 for offset in offsets])
    local: Indices = np.arange(count) + minutes[quarters - quarters[0]]
    return local - int(local.min())


def _shifted(values: Floats, minutes: int) -> Floats:
    moved = np.roll(values, minutes)
    moved[slice(minutes) if minutes >= 0 else slice(minutes, None)] = np.nan
    return moved


def _mean(values: Floats, minutes: int) -> Floats:
    """Over the `minutes` up to each one."""
    return np.convolve(values, np.full(minutes, 1 / minutes))[: len(values)]


class Reacting(NamedTuple):
    """How the Autoscaler follows demand without a forecast."""

    up_tolerance: float
    down_tolerance: float
    window_minutes: int


class Backtest(NamedTuple):
    """The share of the loss that the forecast would have saved. Negative where it would have added to it."""

    over_reacting: float
    # Against reacting with the fixed headroom that turned out best, which a lower target would have given.
    over_headroom: float
    minutes: int

    @property
    def beats_reacting(self) -> bool:
        return self.over_reacting > _CLEAR_MARGIN

    @property
    def is_good(self) -> bool:
        # A draw with hindsight's best headroom is a pass. Else chance would switch the forecast on and off.
        return self.beats_reacting and self.over_headroom > -_CLEAR_MARGIN


def score(
    demand: Floats, rows: Indices, forecast: Floats, outcome: Floats, scale: Floats, reacting: Reacting
) -> Backtest:
    followed = _followed(demand[rows], reacting)
    alone = _held(followed, rows, reacting.window_minutes)
    helped = _held(np.maximum(followed, forecast), rows, reacting.window_minutes)
    rounding = _NEGLIGIBLE * float((outcome / scale).mean()) + 1e-9

    def loss_of(capacity: Floats) -> float:
        return float(loss((outcome - capacity) / scale).mean()) + rounding

    ours, theirs = loss_of(helped), [loss_of(headroom * alone) for headroom in _HEADROOMS]
    return Backtest(1 - ours / theirs[0], 1 - ours / min(theirs), int(rows[-1] - rows[0]) + 1)


def _followed(demand: Floats, reacting: Reacting) -> Floats:
    least, most = 1 - reacting.down_tolerance, 1 + reacting.up_tolerance
    capacity, capacities = 0.0, []
    for amount in demand.tolist():
        if not least * capacity <= amount <= most * capacity:
            capacity = amount
        capacities.append(capacity)
    return np.array(capacities)


def _held(capacity: Floats, rows: Indices, minutes: int) -> Floats:
    places = rows - rows[0]
    by_minute = np.zeros(places[-1] + minutes)
    by_minute[places + minutes - 1] = capacity
    held: Floats = sliding_window_view(by_minute, minutes).max(axis=1)[places]
    return held


class Setting(NamedTuple):
    """All that a fit depends on, besides the demand. Spans are in minutes."""

    horizon: int
    # The longest time between two readings that is no gap.
    stride: int
    zone: tzinfo
    reacting: Reacting
    # The first minute to learn from.
    since: int = 0


@dataclass(frozen=True, slots=True)
class DemandModel:
    # The minute of the fit, and for it and each one after, the rise that patterns bring and the usual margin.
    first: int
    rises: Floats
    margins: Floats
    # Of the clues from the last few hours.
    weights: Floats
    ceiling: float
    # How it did on the latest minutes, when fitted to those before them.
    score: Backtest

    def predict(self, demand: Floats, minute: int) -> tuple[float, float]:
        """The upper quantile of the peak ahead, and the patterns' part in it. `demand` ends with `minute`."""
        now, rise = float(demand[-1]), float(self.rises[minute - self.first])
        ordinary = np.minimum(bridged(demand), max(self.ceiling, _ONE_OFF * now))
        margin = float(self.margins[minute - self.first] + recent_clues(ordinary, _LATEST)[0] @ self.weights)
        return max(now + rise + margin, 0.0), rise


def fit(past: Snapshot, setting: Setting) -> DemandModel | None:
    """A model for the last minute of `past` and those after it. None if there is too little to learn from."""
    if len(past.codes) < LEAST_HISTORY:
        return None
    first, now = past.first - MEMORY, past.end - 1
    future = np.full(LIFETIME + HOUR + setting.horizon, np.nan)
    readings = np.concatenate((np.full(MEMORY, np.nan), decode(past.codes), future))
    ceiling = _ceiling(np.nan_to_num(decode(past.codes)))
    demand = bridged(np.minimum(readings, ceiling), setting.stride)
    peaks = peak_ahead(demand, setting.horizon)
    known = ~np.isnan(demand + peaks)
    rows = np.flatnonzero(known & ~np.isnan(readings))
    if known.sum() < LEAST_HISTORY or len(rows) < _LEAST_READINGS:
        return None

    patterns = seasonal_clues(demand, first, setting.horizon, setting.zone)
    clues = np.column_stack((recent_clues(bridged(demand), rows), patterns[rows], np.ones(len(rows))))
    rise = peaks[rows] - demand[rows]
    movement = clues[:, HOURLY_MOVEMENT]
    # Calm hours count as much as wild ones.
    scale = movement + 0.2 * movement.mean() + 1e-4 * ceiling + 1e-6

    split = max(len(rows) // 2, int(np.searchsorted(rows, rows[-1] - _MOST_SCORED)))
    weights, foreseen = regress(clues[:split], rise[:split], scale[:split]), []
    for start, end in pairwise(np.linspace(split, len(rows), _REFITS + 1).astype(int)):
        foreseen.append(clues[start:end] @ weights)
        weights = regress(clues[:end], rise[:end], scale[:end], start=weights)
    later = rows[split:]
    forecast = demand[later] + np.concatenate(foreseen)
    result = score(demand, later, forecast, peaks[later], scale[split:], setting.reacting)

    coming = patterns[now - first :][:LIFETIME] * weights[COUNT:-1]
    rises, margins = coming[:, :-1].sum(axis=1), coming[:, -1] + weights[-1]
    return DemandModel(now, rises, margins, weights[:COUNT], ceiling, result)


def _ceiling(demand: Floats) -> float:
    # A history of under four days is judged by its quarters.
    span = min(DAY, len(demand) // 4)
    peaks = np.maximum.reduceat(demand, np.arange(0, len(demand), span))
    return _ONE_OFF * float(np.sort(peaks)[-2])
