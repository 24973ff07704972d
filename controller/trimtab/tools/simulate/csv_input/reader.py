"""From a file to a trace. Rows are read one at a time, and only their numbers are kept."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.cells import Cell, CsvOptions, quoted
from trimtab.tools.simulate.csv_input.loads import Loads
from trimtab.tools.simulate.csv_input.table import LoadColumn, Row, Table, find_table, time_columns
from trimtab.tools.simulate.csv_input.times import NOT_A_TIME, CellAt, is_time, time_reader
from trimtab.tools.simulate.output.terminal import progress
from trimtab.tools.simulate.trace import Floats, Trace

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
