"""Cells, and a column of numbers. The column as a whole says whether its decimal mark is a point or a comma."""

import math
import re
from array import array
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.trace import LARGEST_LOAD, Floats

_REMEDY = "correct it, or empty the cell to leave a gap"
_NO_VALUE = {"", "-", "nan", "null", "none", "undefined", "n/a", "na", "#n/a", "no data"}
# Units that say nothing of magnitude, unlike K or MiB.
_UNIT = re.compile(r"(.*\d) ?((?:req|requests?|ops|msg|messages|events|c)(?:/(?:s|sec|m|min))?|rps|rpm|qps|cores?)")
_GRAMMARS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_NUMBER_LIKE = re.compile(r"[-+(\u2212~<>$]? ?[.,]?\d[\d., ']*+(?:[eE][-+]?\d+)?[^\d]*")


@dataclass(frozen=True)
class CsvOptions:
    """Settles what is ambiguous in a file. A column is given by its name, or its number from 1."""

    column: str | None = None
    time_column: str | None = None
    time_zone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"


class Cell(NamedTuple):
    line: int
    text: str

    def fault(self, problem: str) -> SimulationError:
        return SimulationError(f"line {self.line}: {quoted(self.text)} {problem}")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def is_number(text: str) -> bool:
    """Whether a number is meant, readable or not."""
    return _NUMBER_LIKE.fullmatch(text) is not None


class Loads:
    """Reads each cell with both decimal marks, until a cell that fits only one settles the matter."""

    def __init__(self, decimal: str | None, delimiter: str) -> None:
        self._by_mark = {mark: array("d") for mark in decimal or ".,"}
        self._delimiter = delimiter
        self._unit: str | None = None
        self._proof: Cell | None = None
        self._doubtful: Cell | None = None

    def add(self, cell: Cell) -> None:
        if cell.text.lower() in _NO_VALUE:
            for loads in self._by_mark.values():
                loads.append(math.nan)
            return
        numeral = self._without_unit(cell)
        marks = [mark for mark in self._by_mark if _GRAMMARS[mark].fullmatch(numeral)]
        if not marks:
            raise self._unreadable(cell, numeral)
        if len(marks) < len(self._by_mark):
            self._proof, self._by_mark = cell, {marks[0]: self._by_mark[marks[0]]}
        # Where commas part the columns, a point is a decimal point.
        elif "," in numeral or ("." in numeral and self._delimiter != ","):
            self._doubtful = self._doubtful or cell
        for mark, loads in self._by_mark.items():
            loads.append(load := float(numeral.translate(_TO_PYTHON[mark])))
            if not 0 <= load <= LARGEST_LOAD:
                raise cell.fault(f"is not a load between 0 and {LARGEST_LOAD:g}; {_REMEDY}")

    def finish(self) -> Floats:
        """NaN where a cell has no value."""
        if self._doubtful and len(self._by_mark) > 1:
            raise self._doubtful.fault(
                "may have decimals or thousands; name the decimal mark with --decimal . or --decimal ,"
            )
        return np.frombuffer(next(iter(self._by_mark.values())))

    def _without_unit(self, cell: Cell) -> str:
        if cell.text[-1].isdigit() or not (match := _UNIT.fullmatch(cell.text)):
            return cell.text
        self._unit = self._unit or match[2]
        if match[2] != self._unit:
            raise cell.fault(f"is not in {self._unit}, as earlier values are; give all values one unit")
        return match[1]

    def _unreadable(self, cell: Cell, numeral: str) -> SimulationError:
        if (proof := self._proof) and any(grammar.fullmatch(numeral) for grammar in _GRAMMARS.values()):
            return cell.fault(f"has another decimal mark than {quoted(proof.text)} on line {proof.line}; use one mark")
        return cell.fault(
            f"is not a plain number such as 1234{next(iter(self._by_mark))}5; {_REMEDY} "
            '(in Grafana, export with "Formatted data" off)'
        )
