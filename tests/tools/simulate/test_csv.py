"""One trace in many spellings, and files that must be refused."""

import re
import tracemalloc
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.cells import CsvOptions
from trimtab.tools.simulate.csv_input.reader import MOST_BYTES, read_csv

TIMES = [int(datetime(2026, 3, 12, 23, 59, tzinfo=UTC).timestamp()) + 60 * index for index in range(3)]
LOADS = [1200.5, 0, 15000]
COMMAS = ["1200,5", "0,0", "15000,0"]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path, remarks = tmp_path / "load.csv", []
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        trace = read_csv(path, CsvOptions(**options), remarks)
        return trace.times.tolist(), trace.values.tolist(), " | ".join(remarks)

    return read


def rows(form, zone="UTC", loads=LOADS):
    """`t` is the time, `s` its epoch seconds, `d` its spreadsheet day, and `v` the load."""
    return "".join(
        form.format(t=datetime.fromtimestamp(s, ZoneInfo(zone)), s=s, d=s / 86400 + 25569, v=v) + "\n"
        for s, v in zip(TIMES, loads, strict=True)
    )


SAME = {
    "no header": rows("{s},{v}"),
    "milliseconds": "Time,web\n" + rows("{s}000,{v}"),
    "nanoseconds": rows("{s}000000000,{v}"),
    "ISO": rows("{t:%Y-%m-%dT%H:%M:%S}.000Z,{v}"),
    "offset": rows("{t:%Y-%m-%d %H:%M:%S%z},{v}", "Asia/Kolkata"),
    "compact": rows("{t:%Y%m%dT%H%M%SZ},{v}"),
    "Grafana for Excel": '\ufeffsep=,\r\n"Time","sum(rate(x{a=""b,c""}[1m]))"\r\n'
    + rows("{t:%Y-%m-%d %H:%M:%S},{v}\r"),
    "Grafana formatted": "Time,200\n" + rows("{s}000,{v} req/s"),
    "old Grafana": "Series;Time;Value\n" + rows('"web";{t:%Y-%m-%dT%H:%M:%S}+00:00;{v}'),
    "German": "Zeit;Last\n" + rows("{t:%d.%m.%Y %H:%M};{v}", loads=["1.200,5", "0", "15.000"]),
    "German, a comma in each row": "Zeit;Last\n" + rows("{t:%d.%m.%Y %H:%M};{v}", loads=COMMAS),
    "tabs and decimal commas": "time\tload\n" + rows("{t:%Y-%m-%d %H:%M:%S}\t{v}", loads=COMMAS),
    "commas in times and loads": rows("{t:%Y-%m-%d %H:%M:%S},000|{v}", loads=COMMAS),
    "commas in epoch times and loads": rows("{s},0;{v}", loads=COMMAS),
    "a short hour and offset": rows("{t:%Y-%m-%d} {t.hour}:{t:%M} GMT+9,{v}", "Asia/Tokyo"),
    "Go's times": rows("{t:%Y-%m-%d %H:%M:%S}.000000000 +0000 UTC,{v}"),
    "old Mac line ends": "time,load\r" + rows("{s},{v}").replace("\n", "\r"),
    "French": rows("{t:%d/%m/%Y %H:%M};{v}", loads=["1\u202f200,5", "0", "15\u00a0000"]),
    "American": rows('{t:%m/%d/%Y %I:%M:%S %p},"{v:,}"'),
    "month names": rows('"{t:%b %d, %Y} @ {t:%H:%M:%S}.000",{v}'),
    "day numbers": "Date\tLoad\n" + rows("{d:.6f}\t{v}"),
    "day and clock apart": "Date,Time,Requests\n" + rows("{t:%Y-%m-%d,%H:%M},{v}"),
    "load first": "requests,time\n" + rows("{v},{s}"),
    "title and units": "Web traffic, March\nFrom,2026-03-12\nTo,2026-03-13\n,\ntime,load\nUTC,1/s\n" + rows("{s},{v}"),
    "total": "time,load\n" + rows("{s},{v}") + "\nTotal,16200.5\nExported at 10:00\n",
    "two files joined": "time,load\n" + rows("{s},{v}") + "time,load\n" + rows("{s},{v}"),
    "newest first": "\n".join(reversed(rows("{t:%Y-%m-%d %H:%M},{v}").splitlines())),
    "padding": "| time | load |\n|---|---|\n" + rows("| {s} | {v:e} | "),
    "empty values": f"time,load\n{TIMES[0] - 60},\n" + rows("{s},{v}") + f"{TIMES[0] + 30},NaN\n{TIMES[1] + 30},null",
}


@pytest.mark.parametrize("name", SAME)
def test_every_spelling_gives_the_same_trace(read, name):
    assert read(SAME[name])[:2] == (TIMES, LOADS)


@pytest.mark.parametrize(
    ("content", "question", "options"),
    [
        (
            rows("{t:%d/%m/%y %H:%M},{v}"),
            "line 1: '12/03/26 23:59' may be 12 March 2026 (--date-order dmy) or",
            {"date_order": "dmy"},
        ),
        ("time,a,b\n" + rows("{s},7,{v}"), "--column with one of 2 ('a'), 3 ('b')", {"column": "B"}),
        (rows("{s},7,{v}"), "--column with one of 2 ('7'), 3 ('1200.5')", {"column": "3"}),
        (
            "from,to,n\n" + rows("{t},2030-01-01,{v}"),
            "--time-column with one of 1 ('from'), 2 ('to')",
            {"time_column": "from"},
        ),
        (rows("{s},{v}").encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
        (
            rows("{t:%Y-%m-%d %H:%M}Z,{v}").replace("Z", "", 1),
            "line 1: '2026-03-12 23:59' names no time zone",
            {"time_zone": "UTC"},
        ),
    ],
)
def test_what_a_file_leaves_open_is_asked_and_an_option_answers(read, content, question, options):
    with pytest.raises(SimulationError, match=re.escape(question)):
        read(content)
    assert read(content, **options)[:2] == (TIMES, LOADS)


@pytest.mark.parametrize(("cell", "if_point", "if_comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_a_mark_before_three_digits_is_not_guessed(read, cell, if_point, if_comma):
    content = rows("{s};{v}", loads=["5", cell, "7"])
    with pytest.raises(SimulationError, match=f"line 2: '{cell}' may have decimals or thousands.*--decimal"):
        read(content)
    assert [read(content, decimal=mark)[1][1] for mark in ".,"] == [if_point, if_comma]


def test_a_point_is_a_decimal_point_where_commas_part_the_columns(read):
    assert read(rows("{s},{v}", loads=["1.234", "5", "7"]))[1] == [1.234, 5, 7]


def test_a_large_load_is_not_taken_for_the_time(read):
    assert read("bytes,time\n" + rows("{v},{s}", loads=[2**30] * 3))[:2] == (TIMES, [2**30] * 3)


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_comes_twice(read, order):
    times = [int(datetime(2026, 10, 24, 23, tzinfo=UTC).timestamp()) + 1800 * index for index in range(8)]
    lines = [f"{datetime.fromtimestamp(t, ZoneInfo('Europe/Berlin')):%Y-%m-%d %H:%M},{n}" for n, t in enumerate(times)]
    content = "\n".join(lines[::order])
    assert read(content, time_zone="Europe/Berlin") == (times, list(range(8)), "")
    with pytest.raises(SimulationError, match=r"is also the time of line .*--time-zone"):
        read(content)


@pytest.mark.parametrize("zone", ["America/Santiago", "America/Havana", "Australia/Lord_Howe", "Asia/Beirut"])
def test_a_year_of_local_times_with_clock_changes_at_midnight_or_by_half_an_hour(read, zone):
    times = list(range(TIMES[0] + 60, TIMES[0] + 365 * 86400, 1800))
    content = "".join(f"{datetime.fromtimestamp(t, ZoneInfo(zone)):%Y-%m-%d %H:%M},1\n" for t in times)
    assert read(content, time_zone=zone)[0] == times


def test_a_time_that_the_clocks_skip_is_refused(read):
    with pytest.raises(SimulationError, match="line 2: '2026-03-29 02:30' is skipped by a clock change"):
        read("2026-03-29 01:30,1\n2026-03-29 02:30,1", time_zone="Europe/Berlin")


def test_a_series_that_begins_late_is_not_overlooked(read):
    content = "time,a,b\n" + "".join(f"{TIMES[0] + n},5,{7 if n > 900 else ''}\n" for n in range(1000))
    with pytest.raises(SimulationError, match=re.escape("--column with one of 2 ('a'), 3 ('b')")):
        read(content)
    assert read(content, column="b")[1] == [7] * 99


def test_a_late_row_settles_the_decimal_mark_of_those_before(read):
    content = "".join(f"{TIMES[0] + n};1.200\n" for n in range(1000)) + f"{TIMES[0] + 1000};0,5"
    assert read(content)[1] == [1200] * 1000 + [0.5]


@pytest.mark.slow
def test_only_the_numbers_of_a_row_are_kept(tmp_path):
    def peak(count):
        path = tmp_path / "load.csv"
        path.write_text("".join(f"{TIMES[0] + n},{n}.5\n" for n in range(count)))
        tracemalloc.start()
        try:
            read_csv(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert (peak(40_000) - peak(20_000)) / 20_000 < 120


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (SAME["German"], "read as UTC"),
        (SAME["total"], "from line 6 ('Total,16200.5')"),
        (SAME["empty values"], "left out: 3, the first on line 2"),
        ("id,time,value\n" + rows("7,{s},{v}"), "column 3 ('value')"),
        ("seconds,load\n0,1\n60,2", "times count from 0"),
    ],
)
def test_what_is_assumed_is_said(read, content, remark):
    assert remark in read(content)[2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("time,load\n", "line 1: 'time,load' is the last row"),
        (f"{TIMES[0]},5", "at least 2 samples"),
        *[
            (rows("{s},{v}", loads=[1, cell, 2]), f"line 2: '{cell}' is not a plain number")
            for cell in ("1.2 K", "5m", "45%", "inf", "#DIV/0!", "1_000")
        ],
        (rows("{s},{v}", loads=["oops", 1, 2]), "line 1: 'oops' is not a plain number"),
        (rows("{s},{v}", loads=[1, -4, 2]), "line 2: '-4' is not a load"),
        (rows("{s},{v}", loads=[1, "1e999", 2]), "line 2: '1e999' is not a load"),
        (rows("{s},{v}", loads=["1 rps", "60 rpm", 2]), "line 2: '60 rpm' is not in rps"),
        (rows("{s};{v}", loads=["1.5", "2,5", 2]), "line 2: '2,5' has another decimal mark than '1.5' on line 1"),
        ("time,value\n" + rows("{s},{v}", loads=[1, "2,5", 2]), "line 3: '2,5' runs past the header"),
        ("time,load\noops,5\n" + rows("{s},{v}"), "line 2: 'oops' is not a time"),
        (rows("{s},{v}") + "oops,5\n" + rows("{s},{v}"), "line 4: 'oops' is not a time"),
        (rows("{s},{v}") + f"{TIMES[2]}000,5", "line 4: '1773360060000' is not a time of the same kind"),
        (rows("1.77336E+12,{v}"), "line 2: '1.77336E+12' is also the time of line 1"),
        ("2026-02-28,1\n2026-02-30,1", "line 2: '2026-02-30' is not a time"),
        ("2026-02-28 24:61,1\n2026-02-28 01:00,1", "line 1: '2026-02-28 24:61' is not a time"),
        ("13/01/2026,1\n01/14/2026,1", "line 2: '01/14/2026' is not a date in the order dmy"),
        ("01/02/2026,1\n02/02/2026,1", "may be 01 February 2026 (--date-order dmy) or 02 January 2026"),
        ("time,load\n1,5\n2,6", "line 2: '1' is not a time"),
        (rows('{s},"{v}'), "line 1 is not CSV"),
        ("2026-02-28 09:00 CET,1\n2026-02-28 10:00 CET,1", "line 1: '2026-02-28 09:00 CET' is not a time"),
        pytest.param("," * 2000 + "1", "line 1 has more than 1,000 columns", id="wide"),
        pytest.param("," * 2**21, "a line has more than 1,048,576 characters", id="long"),
    ],
)
def test_a_bad_file_names_its_line_and_value(read, content, cause):
    with pytest.raises(SimulationError, match=re.escape(cause)):
        read(content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(SimulationError, match="larger than 100 MiB"):
        read_csv(tmp_path / "big.csv")
