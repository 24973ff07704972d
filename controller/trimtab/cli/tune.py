from pathlib import Path
from typing import Any

import click

from trimtab.cli.extras import require_extra
from trimtab.cli.simulate import FILE, plain_errors, replay_options, use_one_math_thread
from trimtab.simulate.option_types import share


@click.command(context_settings={"show_default": True})
@click.argument("file", metavar="AUTOSCALER.yaml")
@click.option("--max-unserved", type=share, default="0.1%", metavar="PERCENT", help="The limit on unserved load.")
@click.option("--holdout", type=share, default="30%", metavar="PERCENT", help="The end of the trace, kept for a check.")
@replay_options
@click.option("--jobs", type=click.IntRange(1, 61), metavar="N", help="Replays at a time.  [default: the cores, to 8]")
@click.option("--report", type=FILE, metavar="OUT.html", help="Write a page with cost against unserved load.")
def tune(file: str, max_unserved: float, holdout: float, jobs: int | None, report: Path | None, **shared: Any) -> None:
    """Search target, windows and forecast for the cheapest spec within a limit on unserved load.

    The spec goes to stdout, and the findings to stderr. If nothing meets the limit, the exit status is 1.
    """
    if report:
        require_extra("report", "--report")
    use_one_math_thread()
    from trimtab.simulate.inputs import Options
    from trimtab.simulate.tune.command import run

    if not 0.05 <= holdout <= 0.9:
        raise click.BadParameter("must be between 5% and 90%", param_hint="'--holdout'")
    with plain_errors():
        if not run(Options(files=[file], **shared), max_unserved, holdout, jobs, report):
            raise click.exceptions.Exit(1)
