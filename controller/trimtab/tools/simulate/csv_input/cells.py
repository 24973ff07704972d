"""What the parts of the CSV reader share."""

from dataclasses import dataclass
from typing import NamedTuple

from trimtab.tools.simulate import SimulationError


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
