"""Fitting a series of demand, and what comes of it."""

from dataclasses import dataclass
from datetime import tzinfo
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trimtab.decide.forecast import recent, seasons
from trimtab.decide.forecast.regression import regress
from trimtab.decide.forecast.scoring import Reacting, Score, score
from trimtab.decide.forecast.series import DAY, HOUR, WEEK, Floats, Snapshot, bridged, decode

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
_LATEST = np.array([recent.MEMORY])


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
class Model:
    # The minute of the fit, and for it and each one after, the rise that patterns bring and the usual margin.
    first: int
    rises: Floats
    margins: Floats
    # Of the clues from the last few hours.
    weights: Floats
    ceiling: float
    # How it did on the latest minutes, when fitted to those before them.
    score: Score

    def predict(self, demand: Floats, minute: int) -> tuple[float, float]:
        """The upper quantile of the peak ahead, and the patterns' part in it. `demand` ends with `minute`."""
        now, rise = float(demand[-1]), float(self.rises[minute - self.first])
        ordinary = np.minimum(bridged(demand), max(self.ceiling, _ONE_OFF * now))
        margin = float(self.margins[minute - self.first] + recent.clues(ordinary, _LATEST)[0] @ self.weights)
        return max(now + rise + margin, 0.0), rise


def fit(past: Snapshot, setting: Setting) -> Model | None:
    """A model for the last minute of `past` and those after it. None if there is too little to learn from."""
    if len(past.codes) < LEAST_HISTORY:
        return None
    first, now = past.first - recent.MEMORY, past.end - 1
    future = np.full(LIFETIME + HOUR + setting.horizon, np.nan)
    readings = np.concatenate((np.full(recent.MEMORY, np.nan), decode(past.codes), future))
    ceiling = _ceiling(np.nan_to_num(decode(past.codes)))
    demand = bridged(np.minimum(readings, ceiling), setting.stride)
    peaks = seasons.peak_ahead(demand, setting.horizon)
    known = ~np.isnan(demand + peaks)
    rows = np.flatnonzero(known & ~np.isnan(readings))
    if known.sum() < LEAST_HISTORY or len(rows) < _LEAST_READINGS:
        return None

    patterns = seasons.clues(demand, first, setting.horizon, setting.zone)
    clues = np.column_stack((recent.clues(bridged(demand), rows), patterns[rows], np.ones(len(rows))))
    rise = peaks[rows] - demand[rows]
    movement = clues[:, recent.HOURLY_MOVEMENT]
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

    coming = patterns[now - first :][:LIFETIME] * weights[recent.COUNT : -1]
    rises, margins = coming[:, :-1].sum(axis=1), coming[:, -1] + weights[-1]
    return Model(now, rises, margins, weights[: recent.COUNT], ceiling, result)


def _ceiling(demand: Floats) -> float:
    # A history of under four days is judged by its quarters.
    span = min(DAY, len(demand) // 4)
    peaks = np.maximum.reduceat(demand, np.arange(0, len(demand), span))
    return _ONE_OFF * float(np.sort(peaks)[-2])
