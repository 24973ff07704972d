"""Written days and clock times."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time

from trimtab.simulate.csv_input.cells import Cell

_DAY = (
    r"\d{1,4}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)\d{1,4}"
    r"|\d\d?\.?[- ][a-z]{3,9}\.?[- ,]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|\d{8}(?=T)"
)
DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_DAY})"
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
