"""From a file to a trace: its separator, header and columns, and then its rows, of which only the numbers are kept."""

import csv
import io
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.cells import Cell, CsvOptions, Loads, is_number, quoted
from trimtab.tools.simulate.csv_input.times import CLOCK, DATE, NOT_A_TIME, CellAt, is_time, time_reader
from trimtab.tools.simulate.trace import Floats, Trace
from trimtab.tools.simulate.words import progress

# The first wins a tie, and a comma may be a decimal mark.
_DELIMITERS = "\t;|,"
_HEAD_ROWS = 200
MOST_COLUMNS = 1000
_LONGEST_LINE = 2**20
_TIME_NAME = re.compile(r"_?(time ?stamp|time|date|date[ _]?time|epoch|seconds|ts|t)( ?[(\[].*)?", re.IGNORECASE)
_LOAD_NAME = re.compile(r"_?(value|demand|load)", re.IGNORECASE)
_MOST_LISTED = 8
MOST_BYTES = 100 * 2**20
_DEFAULTS = CsvOptions()


def read_csv(path: Path, options: CsvOptions = _DEFAULTS, remarks: list[str] | None = None) -> Trace:
    """Whatever had to be assumed or left out is added to `remarks`."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise SimulationError(f"the file is larger than {MOST_BYTES >> 20} MiB; export a longer step, or less time")
        with progress("Reading") as advance:
            return _read(find_table(content, options.encoding), options, [] if remarks is None else remarks, advance)
    except SimulationError as error:
        problem = str(error)
    except OSError as error:
        problem = str(error.strerror)
    except UnicodeError:
        problem = (
            f"the text is not {options.encoding.removesuffix('-sig')}; save it as CSV in UTF-8, or name its encoding, "
            "such as --encoding utf-16 or --encoding cp1252"
        )
    raise SimulationError(f"{path}: {problem}")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def text(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class CsvFile:
    content: bytes
    encoding: str
    delimiter: str

    def rows(self, progress: Callable[[float], None] = lambda share: None, *, strict: bool = True) -> Iterator[Row]:
        """One at a time, without their empty last cells. Blank rows, rules and comments are skipped."""
        reader = csv.reader(self._lines(progress), delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for raw in reader:
                cells = [unicodedata.normalize("NFKC", cell).strip() for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if len(cells) > MOST_COLUMNS:
                    raise SimulationError(f"line {line} has more than {MOST_COLUMNS:,} columns; export one series")
                if "".join(cells).strip("-=_*` ") and not cells[0].startswith("# "):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise SimulationError(f"line {line} is not CSV ({error}); check its quotes") from None

    def _lines(self, progress: Callable[[float], None]) -> Iterator[str]:
        try:
            text, position = io.TextIOWrapper(io.BytesIO(self.content), self.encoding), 0
        except LookupError:
            raise SimulationError(f"--encoding {quoted(self.encoding)} is not a text encoding") from None
        while lines := text.readlines(2**16):
            if len(lines[-1]) > _LONGEST_LINE:
                raise SimulationError(f"a line has more than {_LONGEST_LINE:,} characters; export one series as CSV")
            yield from [line.rstrip(" \n") + "\n" for line in lines]
            progress((text.buffer.tell() - position) / len(self.content))
            position = text.buffer.tell()


@dataclass(frozen=True)
class Table:
    file: CsvFile
    # The one or two rows above the samples: names, and perhaps units or groups.
    header: list[Row]
    first_line: int
    # The first rows from the first with a value on, by which the columns are told apart.
    head: list[Row]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in self.header + self.head)

    def names(self, column: int) -> list[str]:
        return [row.text(column) for row in self.header if row.text(column)]

    def rows(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Row]:
        """Without the repeated headers of joined files."""
        headers = [row.cells for row in self.header]
        return (row for row in self.file.rows(progress) if row.line >= self.first_line and row.cells not in headers)


def find_table(content: bytes, encoding: str) -> Table:
    file = max((CsvFile(content, encoding, delimiter) for delimiter in _DELIMITERS), key=_fit)
    head = _head(file)
    timed = [column for column, cell in enumerate(head[0].cells) if is_time(cell)]
    # Rows just above the head that start like a time are samples too, with no value or a bad one.
    above: deque[Row] = deque(maxlen=3)
    first = None
    for row in takewhile(lambda row: row.line < head[0].line, file.rows()):
        if timed and row.text(timed[0])[:1].isdigit():
            first = first or row
        else:
            above.extend([first, row] if first else [row])
            first = None
    if len(above) > 1 and _is_broken_sample(above[-1].cells, below=above[-2].cells):
        first = above.pop()
    return Table(file, [row for row in list(above)[-2:] if len(row.cells) > 1], (first or head[0]).line, head)


def _fit(file: CsvFile) -> tuple[int, int, int]:
    """How many of the first rows have a time, are samples, and are split at all, with this file's delimiter."""
    try:
        rows = [row.cells for row in islice(file.rows(strict=False), _HEAD_ROWS) if len(row.cells) > 1]
    except SimulationError:
        return 0, 0, 1  # chosen only if no other splits a row, so that its fault is the one reported
    return sum(any(map(is_time, cells)) for cells in rows), sum(map(_is_sample, rows)), len(rows)


def _head(file: CsvFile) -> list[Row]:
    rows, row = file.rows(), None
    for row in rows:
        if _is_sample(row.cells):
            return [row, *islice(rows, _HEAD_ROWS)]
    if row is None:
        raise SimulationError("the file is empty")
    raise Cell(row.line, file.delimiter.join(row.cells)).fault(
        "is the last row, and no row has both a time and a number, like 2027-03-01T09:00:00Z,120"
    )


def _is_broken_sample(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Under a header, a row with a number is a sample with a bad time, and not a second header."""
    has_number = [any(re.fullmatch(r"[\d.,]+", cell) for cell in row) for row in (below, cells)]
    return len(cells) == len(below) and has_number == [False, True]


def _is_sample(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = sum(map(is_number, filled))
    return len(filled) > 1 and (
        numbers == len(filled) or any(is_time(cell) and numbers > is_number(cell) for cell in filled)
    )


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


def _read(table: Table, options: CsvOptions, remarks: list[str], advance: Callable[[float], None]) -> Trace:
    of_time = time_columns(table, options.time_column)
    of_load = LoadColumn(table, options.column, of_time)

    def time_cell(row: Row) -> Cell:
        return Cell(row.line, " ".join(map(row.text, of_time)))

    def cell_at(index: int) -> Cell:
        return time_cell(next(islice(table.rows(), index, None)))

    times, loads = time_reader(cell_at(0), options, remarks), Loads(options.decimal, table.file.delimiter)
    # Rows with no time may be totals or notes, but only at the end.
    footer = None
    for index, row in enumerate(table.rows(advance)):
        of_load.see(row)
        if index and not ((text := row.text(of_time[0]))[:1].isdigit() or is_time(text)):
            footer = footer or row
        elif footer:
            raise time_cell(footer).fault(NOT_A_TIME)
        else:
            times.add(time_cell(row))
            loads.add(Cell(row.line, row.text(of_load.index)))
    of_load.finish(remarks)
    if footer:
        text = quoted(table.file.delimiter.join(footer.cells))
        remarks.append(f"the rows from line {footer.line} ({text}) on have no time, and are left out")
    return _in_order(times.finish(cell_at), loads.finish(), cell_at, remarks)


def _in_order(times: Floats, loads: Floats, cell_at: CellAt, remarks: list[str]) -> Trace:
    """Without empty values, and with each time once."""
    empty = np.isnan(loads)
    if empty.any():
        line = cell_at(int(empty.argmax())).line
        remarks.append(f"rows without a value are left out: {empty.sum():,}, the first on line {line}")
    order = np.argsort(times, kind="stable")
    order = order[~empty[order]]
    times, loads = times[order], loads[order]
    repeats = np.flatnonzero(times[1:] == times[:-1])
    if len(clashes := repeats[loads[repeats] != loads[repeats + 1]]):
        earlier, later = map(cell_at, order[clashes[0] : clashes[0] + 2].tolist())
        raise later.fault(
            f"is also the time of line {earlier.line}, which has another value; export one series with its times in "
            "full, and pass --time-zone if clocks went back then"
        )
    return Trace.of(np.delete(times, repeats), np.delete(loads, repeats))
