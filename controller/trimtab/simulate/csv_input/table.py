"""Where the samples are in a file: its separator, its header, and the rows below it."""

import csv
import io
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from trimtab.simulate import SimulationError
from trimtab.simulate.csv_input.cells import Cell, quoted
from trimtab.simulate.csv_input.loads import is_number
from trimtab.simulate.csv_input.times import is_time

# The first wins a tie, and a comma may be a decimal mark.
_DELIMITERS = "\t;|,"
_HEAD_ROWS = 200
MOST_COLUMNS = 1000
_LONGEST_LINE = 2**20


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
