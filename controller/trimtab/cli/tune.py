import re
from pathlib import Path
from typing import Any

import click

from trimtab.cli.extras import require_extra
from trimtab.cli.simulate import FILE, plain_errors, replay_options, use_one_math_thread
from trimtab.tools.simulate.option_types import seconds, share


def _time_short(value: str) -> dict[str, float]:
    if value.strip().endswith("%"):
        return {"share_short": share(value)}
    if re.fullmatch(r"[\d.]*[1-9][\d.]*", value.strip()):
        raise click.BadParameter(f"{value!r} needs a unit, such as 30m or 0.5%")
    return {"seconds_short": seconds(value)}


@click.command(context_settings={"show_default": True})
@click.argument("file", metavar="AUTOSCALER.yaml")
@click.option("--max-unserved", type=share, default="0.1%", metavar="PERCENT", help="The limit on unserved load.")
@click.option(
    "--max-time-short",
    type=_time_short,
    metavar="DURATION|PERCENT",
    help="A limit on how long capacity is short, over the whole trace, such as 1h or 0.5%.",
)
@click.option("--holdout", type=share, default="30%", metavar="PERCENT", help="The end of the trace, kept for a check.")
@replay_options
@click.option("--jobs", type=click.IntRange(1, 61), metavar="N", help="Replays at a time.  [default: the cores, to 8]")
@click.option("--report", type=FILE, metavar="OUT.html", help="Write a page with cost against unserved load.")
def tune(
    file: str,
    max_unserved: float,
    max_time_short: dict[str, float] | None,
    holdout: float,
    jobs: int | None,
    report: Path | None,
    **shared: Any,
) -> None:
    """Search target, windows and forecast for the cheapest spec within limits on unserved load and time short.

    The spec goes to stdout, and the findings to stderr. If nothing meets the limits, the exit status is 1.
    """
    if report:
        require_extra("report", "--report")
    use_one_math_thread()
    from trimtab.tools.simulate.inputs import Options
    from trimtab.tools.simulate.tune.command import Goal, run

    if not 0.05 <= holdout <= 0.9:
        raise click.BadParameter("must be between 5% and 90%", param_hint="'--holdout'")
    goal = Goal(max_unserved, **max_time_short or {})
    with plain_errors():
        if not run(Options(files=[file], **shared), goal, holdout, jobs, report):
            raise click.exceptions.Exit(1)
