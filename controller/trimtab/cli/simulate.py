import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from trimtab.cli.extras import require_extra
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.option_types import load, moment, sample_window, seconds

FILE = click.Path(dir_okay=False, path_type=Path)

_SHARED = [
    click.option("--trace", type=FILE, help="A CSV file of times and total load."),
    click.option(
        "--capacity",
        type=load,
        required=True,
        metavar="N",
        help="The load that one ready pod can serve, in the trace's unit, such as 100 or 500m.",
    ),
    click.option(
        "--startup", type=seconds, default="1m", metavar="DURATION", help="From a scale-up until its pods are ready."
    ),
    click.option(
        "--request",
        type=load,
        metavar="N",
        help="For a Utilization target: a pod's request, in the trace's unit.  [default: its capacity]",
    ),
    click.option("--no-cpu-limit", is_flag=True, help="An overloaded pod's CPU rises above --capacity."),
    click.option("--warmup", type=load, metavar="N", help="The CPU that a starting pod uses, in the trace's unit."),
    click.option(
        "--sample-window",
        type=sample_window,
        metavar="DURATION",
        help="The time that a sample covers, or 0 for exact readings.  [default: 1m for CPU, else 0]",
    ),
    click.option(
        "--cpu-from",
        type=click.Choice(["metrics-server", "prometheus"]),
        default="metrics-server",
        help="What takes the CPU samples.",
    ),
    click.option(
        "--initial-replicas",
        type=click.IntRange(0, 2**31 - 1),
        metavar="N",
        help="The count at the start.  [default: what the first sample asks for]",
    ),
    click.option(
        "--metric", type=click.IntRange(1), metavar="N", help="Of a spec's several metrics, the trace's, from 1."
    ),
    click.option(
        "--sync-period", type=click.IntRange(1, 3600), metavar="SECONDS", help="In place of syncPeriodSeconds."
    ),
    click.option("--column", metavar="NAME", help="CSV: the name or number of the column with the load."),
    click.option("--time-column", metavar="NAME", help="CSV: the name or number of the column with the time."),
    click.option("--time-zone", metavar="ZONE", help="The IANA zone of times that name none.  [default: UTC]"),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="CSV: how to read 01/02/2027."),
    click.option("--decimal", type=click.Choice([".", ","]), help="CSV: the decimal mark."),
    click.option("--encoding", default="utf-8-sig", metavar="NAME", help="CSV: the text's encoding."),
    click.option("--prometheus", metavar="URL", help="Ask this server for the trace, in place of --trace."),
    click.option("--query", metavar="PROMQL", help="Prometheus: the total load.  [default: the spec's query]"),
    click.option("--last", type=seconds, default="7d", metavar="DURATION", help="Prometheus: how much time."),
    click.option("--until", type=moment, metavar="TIME", help="Prometheus: when that time ends.  [default: now]"),
    click.option("--step", type=seconds, default="1m", metavar="DURATION", help="Prometheus: between samples."),
    click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="Prometheus: a header to send. Repeatable."),
]


def replay_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def use_one_math_thread() -> None:
    """Call it before numpy is loaded. A forecast's fits are small, and further threads would only spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except SimulationError as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"{error.filename or 'cannot write'}: {error.strerror}") from None


@click.command(context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, metavar="AUTOSCALER.yaml...")
@replay_options
@click.option("--idle-latency", type=load, metavar="N", help="For a Value target: what it reads while pods are idle.")
@click.option("--score-after", type=seconds, default="0s", metavar="DURATION", help="Leave the start unscored.")
@click.option("--timeline", type=FILE, metavar="OUT.csv", help="Write a row for each decision.")
@click.option("--report", type=FILE, metavar="OUT.html", help="Write a page with charts and the worst episodes.")
@click.option("-o", "--output", type=click.Choice(["table", "json"]), default="table", help="The form of the result.")
def simulate(score_after: float, timeline: Path | None, report: Path | None, output: str, **shared: Any) -> None:
    """Replay recorded load through Autoscalers or HPAs, and compare cost and unserved load.

    It uses the controller's own decision function, and needs no cluster.
    """
    if report:
        require_extra("report", "--report")
    use_one_math_thread()
    from trimtab.tools.simulate.command import run
    from trimtab.tools.simulate.inputs import Options

    with plain_errors():
        run(Options(**shared), score_after, timeline, report, output == "json")
