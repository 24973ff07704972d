"""What goes into and comes out of a DemandHistory, and the series of metrics that the spec no longer has."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from trimtab.api.forecast import MOST_SERIES, StoredSeries
from trimtab.decide.forecast.learner import Learner
from trimtab.decide.forecast.series import DAY, KEPT_MINUTES, DemandSeries, Snapshot
from trimtab.decide.storage import moment

_OUT_OF_DATE = f"it has no reading from the last {KEPT_MINUTES // DAY} days"


def pack(key: str, label: str, past: Snapshot) -> StoredSeries:
    """The low bytes of all codes, then the high bytes, which compress far better apart."""
    planes = past.codes.astype("<u2").view(np.uint8).reshape(-1, 2).T.tobytes()
    minutes = base64.b64encode(zlib.compress(planes, level=1)).decode()
    return StoredSeries(key=key, metric=label[:256], start=moment(past.first * 60), minutes=minutes)


def unpack(stored: StoredSeries) -> Snapshot:
    """Raises ValueError."""
    inflater = zlib.decompressobj()
    try:
        planes = inflater.decompress(base64.b64decode(stored.minutes, validate=True), 2 * KEPT_MINUTES + 1)
    except zlib.error as error:
        raise ValueError(str(error)) from None
    if not inflater.eof or len(planes) % 2:
        raise ValueError("the minutes are cut short, or too many")
    low, high = np.frombuffer(planes, np.uint8).reshape(2, -1).astype(np.uint16)
    return Snapshot(int(stored.start.timestamp() // 60), (low | high << 8).astype(np.uint16))


class _Former(NamedTuple):
    label: str
    series: DemandSeries


class Contents(NamedTuple):
    series: tuple[StoredSeries, ...]
    former_series: tuple[StoredSeries, ...]
    # In all series together.
    readings: int


class Archive:
    """A metric that leaves the spec may come back, as after a typing error. So its series is kept until it ages out."""

    def __init__(self) -> None:
        self._former: dict[str, _Former] = {}
        self._discarded: list[str] = []

    def take_discarded(self) -> list[str]:
        """What was discarded since the last call, and why."""
        discarded, self._discarded = self._discarded, []
        return discarded

    def follow(self, before: Mapping[str, Learner], learners: Mapping[str, Learner], minute: int) -> None:
        for key in learners.keys() & self._former.keys():
            learners[key].remember(self._former.pop(key).series.snapshot(minute), minute)
        for key, learner in before.items():
            if key not in learners and _readings(learner.series.snapshot(minute)):
                self._former[key] = _Former(learner.metric.block.label, learner.series)
        self._prune(minute)

    def take_in(self, stored: Iterable[StoredSeries], learners: Mapping[str, Learner], minute: int) -> int | None:
        """Merge stored series with what is known. Returns the last minute that any of them covers."""
        ends = []
        for each in stored:
            try:
                past = unpack(each)
            except ValueError as error:
                self._discard(each.metric, f"it is damaged ({error})")
                continue
            usable = past.codes[max(minute + 1 - KEPT_MINUTES - past.first, 0) : max(minute + 1 - past.first, 0)]
            if not usable.any():
                if past.codes.any():
                    self._discard(each.metric, _OUT_OF_DATE)
                continue
            if learner := learners.get(each.key):
                learner.remember(past, minute)
            else:
                self._former.setdefault(each.key, _Former(each.metric, DemandSeries())).series.fill(past, minute)
            ends.append(past.end)
        self._prune(minute)
        return max(ends, default=None)

    def contents(self, learners: Mapping[str, Learner], minute: int) -> Contents:
        self._prune(minute)
        present = [(key, each.metric.block.label, each.series.snapshot(minute)) for key, each in learners.items()]
        former = [(key, each.label, each.series.snapshot(minute)) for key, each in self._former.items()]
        return Contents(
            tuple(pack(*each) for each in present),
            tuple(pack(*each) for each in former),
            sum(_readings(past) for _, _, past in present + former),
        )

    def _prune(self, minute: int) -> None:
        """The longest series stay, so that no run of typing errors pushes out weeks of history."""
        readings = {key: _readings(each.series.snapshot(minute)) for key, each in self._former.items()}
        for rank, key in enumerate(sorted(readings, key=readings.__getitem__, reverse=True)):
            if not readings[key]:
                self._discard(self._former.pop(key).label, _OUT_OF_DATE)
            elif rank >= MOST_SERIES:
                why = f"of the metrics that the spec no longer has, only the {MOST_SERIES} longest histories are kept"
                self._discard(self._former.pop(key).label, why)

    def _discard(self, label: str, why: str) -> None:
        self._discarded.append(f"the history of {label} is discarded: {why}")


def _readings(past: Snapshot) -> int:
    return int(np.count_nonzero(past.codes))
