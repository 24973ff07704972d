"""A column of times, as seconds since the epoch."""

import math
import re
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.cells import Cell, CsvOptions, quoted
from trimtab.tools.simulate.trace import Floats

_WRITTEN_DAY = (
    r"\d{1,4}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)\d{1,4}"
    r"|\d\d?\.?[- ][a-z]{3,9}\.?[- ,]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|\d{8}(?=T)"
)
DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_WRITTEN_DAY})"
    r"(?:(?:T|,? +| @ | at )(?P<clock>\d[\d:.,]*+ ?(?:[a-z][a-z. ]*+)?(?:[-+][\d:]+[a-z ]*)?))?",
    re.IGNORECASE,
)
CLOCK = re.compile(
    r"(?P<digits>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\d{6}(?:[.,]\d+)?) ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: UTC)?",
    re.IGNORECASE,
)
_NUMERIC = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_UNMISTAKABLE = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y%m%d")
NOT_A_TIME = "is not a time that can be read; write it like 2027-03-01T09:00:00Z, or as epoch seconds"
_DAY = 86_400
# 1990 to 2100: narrow enough that seconds, milliseconds, microseconds and nanoseconds cannot be confused.
_FIRST_EPOCH, _LAST_EPOCH = 631_152_000, 4_102_444_800
# A spreadsheet's number for 1 January 1970.
_SPREADSHEET_EPOCH = 25_569
_COUNT = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?")
_GROUPED = re.compile(r"\d{1,3}(?:[., ']\d{3}){3,}")
# Finds the cell of a sample by its index, for an error's message.
CellAt = Callable[[int], Cell]


def read_days(days: Sequence[tuple[str, Cell]], order: str | None) -> Sequence[datetime]:
    """Midnight UTC of each day. All of them together say whether the day or the month comes first."""
    # No country writes the month first with dots.
    dotted = all("." in text for text, _ in days)
    readings: dict[str, list[datetime]] = {each: [] for each in ([order] if order else ["dmy"] if dotted else _NUMERIC)}
    for text, cell in days:
        orders = " or ".join(readings)
        for each in list(readings):
            if day := _day(text, each):
                readings[each].append(day)
            else:
                del readings[each]
        if not readings and any(_day(text, each) for each in _NUMERIC):
            raise cell.fault(f"is not a date in the order {orders}; write all dates alike, and check --date-order")
        if not readings:
            raise cell.fault(NOT_A_TIME)
    for (_, cell), *meanings in zip(days, *readings.values(), strict=True):
        if len(set(meanings)) > 1:
            choices = (f"{day:%d %B %Y} (--date-order {each})" for each, day in zip(readings, meanings, strict=True))
            raise cell.fault(f"may be {' or '.join(choices)}; say which")
    return next(iter(readings.values()))


def _day(text: str, order: str) -> datetime | None:
    words = " ".join(re.findall(r"\w+", text))
    for pattern in (*_NUMERIC[order], *_UNMISTAKABLE):
        with suppress(ValueError):
            day = datetime.strptime(words, pattern).replace(tzinfo=UTC)
            return day if 1970 <= day.year < 2200 else None
    return None


def read_clock(text: str) -> time:
    """Naive if it names no zone. Raises ValueError."""
    if not (match := CLOCK.fullmatch(text)):
        raise ValueError(text)
    iso = match["digits"] + (match["offset"] or ("Z" if match["utc"] else ""))
    clock = time.fromisoformat(re.sub(r"(^|[-+])(\d(?::|$|\d\d$))", r"\g<1>0\2", iso))  # 9:00+1 to 09:00+01
    if match["half"] and clock.hour <= 12:
        return clock.replace(hour=clock.hour % 12 + (12 if match["half"] in "pP" else 0))
    return clock


def is_time(text: str) -> bool:
    return DATE.fullmatch(text) is not None or _per_second(_count(text) or 0) is not None


def time_reader(first: Cell, options: CsvOptions, remarks: list[str]) -> "NumericTimes | WrittenTimes":
    return WrittenTimes(options, remarks) if _count(first.text) is None else NumericTimes(first, options, remarks)


class NumericTimes:
    """Epoch times, a spreadsheet's day numbers, or seconds from 0."""

    def __init__(self, first: Cell, options: CsvOptions, remarks: list[str]) -> None:
        self._first, self._options, self._remarks = first, options, remarks
        self._unit = _per_second(_count(first.text) or 0)
        self._counts = array("d")

    def add(self, cell: Cell) -> None:
        count = _count(cell.text)
        if count is None or _per_second(count) != self._unit:
            raise cell.fault(f"is not a time of the same kind as {quoted(self._first.text)}; write all times alike")
        self._counts.append(count)

    def finish(self, cell_at: CellAt) -> Floats:
        counts = np.frombuffer(self._counts)
        if self._unit:
            return counts / self._unit
        if counts.min() == 0 and counts.max() < _FIRST_EPOCH:
            self._remarks.append("times count from 0, and are read as seconds from 1970-01-01 00:00 UTC")
            return counts
        local = np.round((counts - _SPREADSHEET_EPOCH) * _DAY)
        if local.min() < _FIRST_EPOCH or local.max() >= _LAST_EPOCH or not np.any(counts % 1):
            raise self._first.fault(NOT_A_TIME)
        example = f"{self._first.text} is {np.datetime64(int(local[0]), 's')}"
        self._remarks.append(f"times are read as a spreadsheet's day numbers: {example}")
        return _from_local(local, np.full(len(local), np.nan), self._options.time_zone, self._remarks, cell_at)


class WrittenTimes:
    """Written dates. Which day each means is settled at the end."""

    def __init__(self, options: CsvOptions, remarks: list[str]) -> None:
        self._options, self._remarks = options, remarks
        # Each day's text, with its number and the first cell that has it.
        self._days: dict[str, tuple[int, Cell]] = {}
        self._day_numbers, self._seconds, self._offsets = array("i"), array("d"), array("d")

    def add(self, cell: Cell) -> None:
        if not (match := DATE.fullmatch(cell.text)):
            raise cell.fault(NOT_A_TIME)
        day, clock = match.groups("0:00")
        try:
            seconds, offset = _seconds_and_offset(clock)
        except ValueError:
            raise cell.fault(NOT_A_TIME) from None
        self._day_numbers.append(self._days.setdefault(day, (len(self._days), cell))[0])
        self._seconds.append(seconds)
        self._offsets.append(offset)

    def finish(self, cell_at: CellAt) -> Floats:
        days = read_days([(text, cell) for text, (_, cell) in self._days.items()], self._options.date_order)
        local = np.array([day.timestamp() for day in days])[self._day_numbers] + self._seconds
        return _from_local(local, np.frombuffer(self._offsets), self._options.time_zone, self._remarks, cell_at)


@lru_cache(maxsize=2 * _DAY)
def _seconds_and_offset(text: str) -> tuple[float, float]:
    clock = read_clock(text)
    seconds, offset = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6, clock.utcoffset()
    return seconds, math.nan if offset is None else offset.total_seconds()


def _count(text: str) -> float | None:
    if _COUNT.fullmatch(text):
        return float(text.replace(",", "."))
    return float(re.sub(r"\D", "", text)) if _GROUPED.fullmatch(text) else None


def _per_second(count: float) -> int | None:
    for unit in (1, 10**3, 10**6, 10**9):
        if _FIRST_EPOCH <= count / unit < _LAST_EPOCH:
            return unit
    return None


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise SimulationError(f"--time-zone {quoted(name)} is not an IANA zone such as Europe/Berlin") from None


def _from_local(local: Floats, offsets: Floats, name: str | None, remarks: list[str], cell_at: CellAt) -> Floats:
    """`local` has the clock's readings as if they were UTC, and `offsets` is NaN where a cell names no zone."""
    naive = np.isnan(offsets)
    if not naive.any():
        return local - offsets
    if not name:
        if not naive.all():
            raise cell_at(int(naive.argmax())).fault(
                "names no time zone, though other lines do; add one, or pass --time-zone"
            )
        remarks.append("times name no zone, and are read as UTC; pass --time-zone if they are local")
        return local
    zone = zone_named(name)

    def in_zone(reading: float, fold: int = 0) -> float:
        return datetime.fromtimestamp(reading, UTC).replace(tzinfo=zone, fold=fold).timestamp()

    # One offset serves a whole day, unless the clocks change on it.
    day_of = (local // _DAY).astype(np.int32)
    midnights = range(int(day_of.min()) * _DAY, (int(day_of.max()) + 1) * _DAY, _DAY)
    day_of -= day_of.min()
    at_start = np.array([start - in_zone(start) for start in midnights])
    at_end = np.array([start + _DAY - in_zone(start + _DAY, fold=1) for start in midnights])
    times = local - np.where(naive, at_start[day_of], offsets)

    step = -1 if local[0] > local[-1] else 1
    for index in np.flatnonzero(naive & (at_start != at_end)[day_of])[::step]:
        first_pass, second_pass = in_zone(local[index]), in_zone(local[index], fold=1)
        if second_pass < first_pass:
            raise cell_at(int(index)).fault(f"is skipped by a clock change in {name}; check --time-zone")
        # When clocks go back an hour comes twice, and only the order of the rows tells the two apart.
        repeated = 0 <= index - step < len(times) and first_pass <= times[index - step]
        times[index] = second_pass if repeated else first_pass
    return times
