"""Whether a schedule's window is open, and when that next changes."""

import math
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from heapq import nlargest
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from trimtab.api.schedule import CronWindow, Schedule

# Five Mondays in February come every 28 years, or 40 across the turn of a century.
_LONGEST_GAP_YEARS = 41


class ScheduleError(ValueError):
    """An expression or zone that cannot work."""


class Window(NamedTuple):
    is_open: bool
    # When an open window closes, or a closed one opens.
    until: float


class _Gap(NamedTuple):
    """The time from one firing to the next."""

    last: float
    next: float


class Firings(CronSim):
    """CronSim tries each day of up to 50 years. This passes over the months in which the expression cannot fire."""

    def __init__(self, expression: str, start: datetime, *, reverse: bool = False) -> None:
        super().__init__(expression, start, reverse)
        # A month's first weekday and its length settle whether any of its days match.
        self._fires_in_shape: dict[tuple[int, int], bool] = {}

    def advance_month(self) -> None:
        if month := self._month_to_skip_to(1):
            self.dt = datetime(*month, 1, tzinfo=self.dt.tzinfo)

    def reverse_month(self) -> None:
        if month := self._month_to_skip_to(-1):
            self.dt = datetime(*month, monthrange(*month)[1], 23, 59, 59, tzinfo=self.dt.tzinfo)

    def _month_to_skip_to(self, direction: int) -> tuple[int, int] | None:
        if self.dt.month in self.months and self.match_day(self.dt.date()):
            return None
        for months in range(_LONGEST_GAP_YEARS * 12):
            year, index = divmod(self.dt.year * 12 + self.dt.month - 1 + direction * months, 12)
            if index + 1 in self.months and self._fires_in(year, index + 1):
                return (year, index + 1) if months else None
        raise StopIteration

    def _fires_in(self, year: int, month: int) -> bool:
        shape = monthrange(year, month)
        if shape not in self._fires_in_shape:
            self._fires_in_shape[shape] = any(self.match_day(date(year, month, day + 1)) for day in range(shape[1]))
        return self._fires_in_shape[shape]


class _Cron:
    """An expression in a zone, with the gaps that were last asked about."""

    def __init__(self, expression: str, zone: tzinfo) -> None:
        self._expression, self._zone = expression, zone
        self._gaps: list[_Gap] = []
        self.fault: str | None = None

    def knows(self, now: float) -> bool:
        return self.fault is not None or any(gap.last <= now < gap.next for gap in self._gaps)

    def gap_at(self, now: float, field: str) -> _Gap:
        for gap in self._gaps:
            if gap.last <= now < gap.next:
                return gap
        try:
            if self.fault is None:
                # Each decision also asks about the time of the one before it, which must not push out the present.
                self._gaps = [self._search(now), *nlargest(2, self._gaps)]
                return self._gaps[0]
        except CronSimError as error:
            self.fault = f"is not a cron expression ({str(error).lower()})"
        except StopIteration:
            self.fault = "never fires"
        raise ScheduleError(f"{field}: {self._expression!r} {self.fault}")

    def _search(self, now: float) -> _Gap:
        # CronSim takes a sixth field for seconds, and splits on more characters than the CRD's pattern does.
        if len(self._expression.split()) != 5:
            raise CronSimError("wrong number of fields")
        first = next(Firings(self._expression, datetime.fromtimestamp(now, self._zone), reverse=True))
        # Searching backwards from inside a repeated hour misses the later firings of its first pass.
        last, following = first.timestamp(), Firings(self._expression, first)
        while (firing := next(following).timestamp()) <= now:
            last = firing
        return _Gap(last, firing)


# These last as long as a spec has the schedule. With a bounded cache, one tenant could push out the others' answers.
_crons: WeakValueDictionary[tuple[str, str], _Cron] = WeakValueDictionary()
_starts_and_ends: WeakKeyDictionary[Schedule | CronWindow, tuple[_Cron, _Cron] | str] = WeakKeyDictionary()


def window_at(schedule: Schedule, now: float) -> Window:
    if schedule.from_ and schedule.until:
        opens, closes = schedule.from_.timestamp(), schedule.until.timestamp()
        return Window(opens <= now < closes, opens if now < opens else closes if now < closes else math.inf)
    start, end = _gaps_at(schedule, now)
    return Window(True, end.next) if start.last > end.last else Window(False, start.next)


def cron_window_at(window: CronWindow, now: float) -> Window:
    """By KEDA's rule, which looks ahead. It differs from a schedule's if starts and ends do not take turns."""
    start, end = _gaps_at(window, now)
    return Window(end.next <= start.next, min(start.next, end.next))


def _gaps_at(schedule: Schedule | CronWindow, now: float) -> tuple[_Gap, _Gap]:
    crons = _crons_of(schedule)
    if isinstance(crons, str):
        raise ScheduleError(crons)
    return crons[0].gap_at(now, "start"), crons[1].gap_at(now, "end")


def next_change(schedules: Iterable[Schedule], now: float) -> float:
    """When one of them next opens or closes. One that cannot be read never does."""
    soonest = math.inf
    for schedule in schedules:
        with suppress(ScheduleError):
            soonest = min(soonest, window_at(schedule, now).until)
    return soonest


def needs_search(schedule: Schedule | CronWindow, now: float) -> bool:
    """Whether `window_at` has to search the calendar, which can take a millisecond or two."""
    crons = _crons_of(schedule) if schedule.start else ()
    if isinstance(crons, str) or not crons:
        return False
    start, end = crons
    return not (start.fault or (start.knows(now) and end.knows(now)))


def _crons_of(schedule: Schedule | CronWindow) -> tuple[_Cron, _Cron] | str:
    """The schedule's start and end, or what is wrong with them."""
    return _starts_and_ends.get(schedule) or _starts_and_ends.setdefault(schedule, _parse(schedule))


def _parse(schedule: Schedule | CronWindow) -> tuple[_Cron, _Cron] | str:
    assert schedule.start and schedule.end
    name = schedule.time_zone or "UTC"
    try:
        zone = ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return f"timeZone: {name!r} is not an IANA zone such as Europe/Berlin"
    if (fields := _fields(schedule.start)) and fields == _fields(schedule.end):
        return "end: names the same times as start, so the window never opens"
    start, end = (_crons.setdefault((text, name), _Cron(text, zone)) for text in (schedule.start, schedule.end))
    return start, end


def _fields(expression: str) -> tuple[object, ...] | None:
    try:
        cron = CronSim(expression, datetime.fromtimestamp(0, UTC))
    except CronSimError:
        return None
    return cron.minutes, cron.hours, cron.days, cron.months, cron.weekdays, cron.day_and
