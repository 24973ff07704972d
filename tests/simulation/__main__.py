"""Runs seeds of the simulation: `make chaos`, or `python -m tests.simulation --help`."""

import secrets
import sys
import time
from collections import Counter

import click

from tests.simulation.simulation import MINUTES, compare_with_plain_loop, simulate


@click.command()
@click.argument("seeds", nargs=-1, type=int)
@click.option("--hours", default=50.0, help="Without SEEDS: how many simulated hours of fresh seeds to run.")
@click.option("--first", type=int, help="Without SEEDS: the seed to count up from. Default: a random one.")
@click.option("--plain", is_flag=True, help="Have no faults, and compare with a plain loop.")
@click.option("--log", is_flag=True, help="Print all that happens.")
def main(seeds, hours, first, plain, log):
    """Simulate the whole controller under faults. A seed that is given replays exactly."""
    first = secrets.randbelow(10**9) if first is None else first
    seeds = seeds or range(first, first + round(hours * 60 / MINUTES))
    seconds, faults, judged, failed = [], Counter(), Counter(), []

    def on_end(world):
        seconds.append(world.now)
        if log:
            click.echo("\n".join(world.log))

    try:
        for seed in seeds:
            try:
                run = (compare_with_plain_loop if plain else simulate)(seed, on_end=on_end)
            except AssertionError as error:
                failed.append(seed)
                click.echo(f"seed {seed} fails at {seconds[-1]:.0f} s: {error}")
            else:
                faults, judged = faults + run.faults, judged + run.judged
    finally:
        for title, counts in (("Faults", faults), ("Judged", judged)):
            click.echo(f"{title}: {', '.join(f'{name} {count:,}' for name, count in sorted(counts.items()))}")
        done = f"{sum(seconds) / 3600:,.1f} hours from seed {seeds[0]} in {time.process_time():.0f} CPU seconds"
        click.echo(f"{done}; {len(failed)} seeds failed")
    if failed:
        sys.exit(f"To replay one: python -m tests.simulation {'--plain ' * plain}--log {failed[0]}")


main()
