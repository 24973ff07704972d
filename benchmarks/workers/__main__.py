"""`python -m benchmarks.workers`: jobs lost and worker-seconds beside list-length scaling, and a reading's cost."""

import tempfile
from pathlib import Path

import click

from benchmarks.workers.lost_jobs import FRAMEWORKS, lost_jobs
from benchmarks.workers.reading_cost import reading_cost
from benchmarks.workers.steady_load import SETUPS, steady_load


@click.command()
@click.option("--only", type=click.Choice(["lost", "steady", "cost"]), help="Run one of the three parts.")
@click.option("--framework", "names", type=click.Choice(list(FRAMEWORKS)), multiple=True, help="Default: all.")
@click.option("--jobs", default=1_000_000, show_default=True, help="The length of the long queue.")
def main(only: str | None, names: tuple[str, ...], jobs: int) -> None:
    chosen = list(names or FRAMEWORKS)
    if only in (None, "lost"):
        with tempfile.TemporaryDirectory() as directory:
            click.echo("\n".join(lost_jobs(Path(directory), chosen)) + "\n")
    if only in (None, "steady"):
        with tempfile.TemporaryDirectory() as directory:
            for line in steady_load(Path(directory), [each for each in chosen if each in SETUPS]):
                click.echo(line)
    if only in (None, "cost"):
        with tempfile.TemporaryDirectory() as directory:
            # The way in which Celery acknowledges makes no difference to a reading.
            click.echo("\n".join(reading_cost(Path(directory), [each for each in chosen if "," not in each], jobs)))


if __name__ == "__main__":
    main()
