"""Which columns hold the time and the load."""

import re
import unicodedata
from collections.abc import Sequence

from trimtab.simulate import SimulationError
from trimtab.simulate.csv_input.cells import Cell, quoted
from trimtab.simulate.csv_input.dates import CLOCK, DATE
from trimtab.simulate.csv_input.loads import is_number
from trimtab.simulate.csv_input.table import Row, Table
from trimtab.simulate.csv_input.times import is_time

_TIME_NAME = re.compile(r"_?(time ?stamp|time|date|date[ _]?time|epoch|seconds|ts|t)( ?[(\[].*)?", re.IGNORECASE)
_LOAD_NAME = re.compile(r"_?(value|demand|load)", re.IGNORECASE)
_MOST_LISTED = 8


def time_columns(table: Table, wanted: str | None) -> list[int]:
    """One column, or that of the day and that of the clock."""
    first_rows, columns = table.head[:20], range(table.width)
    if wanted:
        found = [_named(table, wanted, "--time-column")]
    else:
        timed = [column for column in columns if any(is_time(row.text(column)) for row in first_rows)]
        # A large load looks like an epoch time, so written dates come first.
        dated = [column for column in timed if any(DATE.fullmatch(row.text(column)) for row in first_rows)]
        named = [column for column in dated or columns if any(map(_TIME_NAME.fullmatch, table.names(column)))]
        found = [column for column in named if column in timed] or dated or named or timed
    if len(found) != 1:
        listed = _listed(table, found or columns)
        raise SimulationError(f"cannot tell which column is the time; pass --time-column with one of {listed}")
    day, clock = first_rows[0].text(found[0]), first_rows[0].text(found[0] + 1)
    split = DATE.fullmatch(day) and ":" not in day and ":" in clock and CLOCK.fullmatch(clock)
    return [found[0], found[0] + 1] if split else found


class LoadColumn:
    """Chosen by the first rows, and checked against all, because a second series may begin late in the file."""

    def __init__(self, table: Table, wanted: str | None, of_time: Sequence[int]) -> None:
        self._table, self._wanted, self._of_time = table, wanted, of_time
        self._numeric: set[int] = set()
        self._header_width = max((len(row.cells) for row in table.header), default=0)
        for row in table.head:
            self.see(row)
        self.index = self._choose()

    def see(self, row: Row) -> None:
        width = self._header_width
        if 0 < width < len(row.cells) and self._table.file.delimiter == "," and _is_digits(row.text(width)):
            cell = Cell(row.line, ",".join(row.cells[width - 1 :]))
            raise cell.fault("runs past the header's columns; put a number that has a comma in quotes")
        for column, text in enumerate(row.cells):
            if column not in self._numeric and column not in self._of_time and is_number(text):
                self._numeric.add(column)

    def finish(self, remarks: list[str]) -> None:
        if self._numeric - {self._choose()} and not self._wanted:
            listed = _listed(self._table, [self.index])
            remarks.append(f"the load is read from column {listed}; pass --column for another")

    def _choose(self) -> int:
        table = self._table
        if self._wanted:
            if (column := _named(table, self._wanted, "--column")) in self._of_time:
                raise SimulationError(f"--column {quoted(self._wanted)} is the column of the time")
            return column
        others = [column for column in range(table.width) if column not in self._of_time]
        named = [column for column in others if any(map(_LOAD_NAME.fullmatch, table.names(column)))]
        found = named if len(named) == 1 else sorted(self._numeric)
        if len(found) != 1:
            listed = _listed(table, found or others)
            raise SimulationError(
                f"cannot tell which column is the total load; pass --column with one of {listed}, or export their sum"
            )
        return found[0]


def _is_digits(text: str) -> bool:
    return text[:1].isdigit() and is_number(text)


def _named(table: Table, wanted: str, option: str) -> int:
    name, columns = unicodedata.normalize("NFKC", wanted).strip().casefold(), range(table.width)
    found = [column for column in columns if name in (each.casefold() for each in table.names(column))]
    found = found or [column for column in columns if name == str(column + 1)]
    if len(found) != 1:
        problem = "names several columns; give a number" if found else "names no column"
        raise SimulationError(f"{option} {quoted(wanted)} {problem}: there are {_listed(table, found or columns)}")
    return found[0]


def _listed(table: Table, columns: Sequence[int]) -> str:
    labels = [
        f"{column + 1} ({quoted(' '.join(table.names(column)) or table.head[0].text(column))})"
        for column in columns[:_MOST_LISTED]
    ]
    return ", ".join(labels) + (f" and {len(columns) - _MOST_LISTED} more" if len(columns) > _MOST_LISTED else "")
