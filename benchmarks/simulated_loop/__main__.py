"""Trimtab beside a model of the HPA, on seeded cases: `python -m benchmarks.simulated_loop`."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from collections.abc import Callable, Sequence
from operator import attrgetter

import click
import numpy as np

from benchmarks.simulated_loop.cases import REPORTED, Case, seeded_case
from benchmarks.simulated_loop.contest import START, Result, Summary, hpa_timelines, run, trimtab_course

_GROUPINGS: tuple[Callable[[Case], str], ...] = (
    attrgetter("shape"),
    attrgetter("metric"),
    lambda case: f"{case.window:3} s window",
    lambda case: "crashing pods" if case.crash else "healthy pods",
)


def _print_summaries(results: Sequence[Result]) -> None:
    click.echo("| Cases | Count | Unserved | Worst | Cost | Worst | HPA's overshoot | Trimtab's |")
    click.echo("|---|--:|--:|--:|--:|--:|--:|--:|")
    groups = {"all": results}
    for name_of in _GROUPINGS:
        for name in sorted({name_of(each.case) for each in results}):
            groups[name.strip()] = [each for each in results if name_of(each.case) == name]
    for name, members in groups.items():
        count, *figures = Summary.of(members)
        click.echo(f"| {name} | {count} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


def _print_cases(title: str, results: Sequence[Result]) -> None:
    click.echo(f"\n| Seed | {title} | HPA unserved | Trimtab | Ratio | Cost | HPA's overshoot | Trimtab's |")
    click.echo("|--:|---|--:|--:|--:|--:|--:|--:|")
    for each in results:
        click.echo(
            f"| {each.case.seed} | {each.case} | {each.hpa.unserved:.1%} | {each.trimtab.unserved:.1%} "
            f"| {each.unserved:.2f} | {each.cost:.2f} | {each.hpa.overshoot:.2f} | {each.trimtab.overshoot:.2f} |"
        )


def _print_counts(case: Case, forecast: bool) -> None:
    _print_cases("Case", [run(case, forecast)])
    click.echo("\nReplicas and ready pods: Trimtab's, then the HPA's at each phase.\nsecond  needed")
    courses, last = [trimtab_course(case, forecast), *hpa_timelines(case)], None
    for second in range(0, int(case.seconds), 5):
        places = [(each, int(np.searchsorted(each.edges, START + second, side="right")) - 1) for each in courses]
        counts = "".join(f"{each.replicas[at]:7.0f}/{each.ready[at]:<3.0f}" for each, at in places)
        if counts != last:
            click.echo(f"{second:6}{courses[0].load[places[0][1]] / case.load_on_target:8.1f}{counts}")
        last = counts


@click.command()
@click.option("--cases", type=click.IntRange(1), default=300, show_default=True)
@click.option("--first-seed", type=int, default=0, show_default=True)
@click.option("--metric", help="Only the cases with this metric.")
@click.option("--forecast", is_flag=True, help="Give Trimtab `forecast: {}`.")
@click.option("--worst", type=click.IntRange(0), default=5, show_default=True, help="How many cases to list.")
@click.option("--show", type=int, metavar="SEED", help="Print one case's counts over time instead.")
def main(cases: int, first_seed: int, metric: str | None, forecast: bool, worst: int, show: int | None) -> None:
    """Unserved load and cost are Trimtab's over the HPA's. Overshoot is the highest count over the most needed."""
    if show is not None:
        _print_counts(seeded_case(show), forecast)
        return
    chosen = [case for case in map(seeded_case, range(first_seed, first_seed + cases)) if metric in (None, case.metric)]
    if not chosen:
        raise click.ClickException(f"no case has the metric {metric!r}")
    results = [run(case, forecast) for case in chosen]
    _print_summaries(results)
    _print_cases("Reported case", [run(case, forecast) for case in REPORTED])
    if worst:
        _print_cases("Most unserved", sorted(results, key=attrgetter("unserved"), reverse=True)[:worst])
        _print_cases("Dearest", sorted(results, key=attrgetter("cost"), reverse=True)[:worst])


if __name__ == "__main__":
    main()
