"""`python -m benchmarks.loop`."""

import json
import signal
from typing import TextIO

import click

from benchmarks.fleet.usage import hardware
from benchmarks.loop.cases import live_cases
from benchmarks.loop.experiment import run
from benchmarks.loop.report import markdown
from trimtab.tools.sandbox.processes import SandboxError


@click.command()
@click.option("--only", default="", metavar="TEXT", help="Run the cases whose description has this text.")
@click.option("--seed", default=0, show_default=True, help="Chooses the onsets, the samples' phases and the noise.")
@click.option("--json", "json_file", type=click.File("w", lazy=False), help="Write each twin's counts to this file.")
def main(only: str, seed: int, json_file: TextIO | None) -> None:
    """Run twin Deployments under the real HPA, under Trimtab, and under Trimtab with a forecast. About 12 minutes."""
    if not (cases := [case for case in live_cases(seed) if only in str(case)]):
        raise click.BadParameter("\n".join(["it matches none of", *map(str, live_cases(seed))]), param_hint="--only")
    try:
        runs = run(cases)
    except SandboxError as error:
        raise click.ClickException(str(error)) from None
    if json_file:
        twins = [
            {"case": str(twin.case), "onset": twin.case.onset, "contender": twin.contender, "counts": twin.counts}
            | twin.outcome._asdict()
            for each in runs
            for twin in each.twins
        ]
        json.dump(twins, json_file)
    click.echo(markdown(cases, f"{hardware()}, Kubernetes {runs[0].kubernetes}", runs))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that etcd's data is deleted
    main()
