"""Unserved load with a forecast, over that of the best reactive settings at the same cost.

python -m benchmarks.forecast FOLDER
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import math
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import click
import numpy as np

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.csv_input.reader import read_csv
from trimtab.tools.simulate.replay import replay
from trimtab.tools.simulate.trace import ReplayScore, Trace
from trimtab.tools.simulate.workload import Workload

MEAN_REPLICAS = 20
WORKLOAD = Workload(capacity=100, startup=180)
PERIOD = 60
UNSCORED_DAYS = 8
# Targets are percentages of a replica's capacity, and windows are minutes.
FORECAST_TARGETS = (90, 100)
REACTIVE_TARGETS = range(100, 29, -5)
REACTIVE_WINDOWS = (1, 5, 15, 60)
LEAST_RATIO = 0.1


class Result(NamedTuple):
    target: int
    mean_replicas: float
    unserved: float
    reference: float

    @property
    def ratio(self) -> float:
        if self.reference == 0:
            return math.inf if self.unserved else 1.0
        return max(self.unserved / self.reference, LEAST_RATIO)


def measure(recorded: Trace) -> Iterator[Result]:
    mean = np.average(recorded.values, weights=np.diff(recorded.times, append=recorded.end))
    scored_from = recorded.start + UNSCORED_DAYS * 86_400
    if recorded.end < scored_from + 86_400 or mean == 0:
        raise SimulationError(f"it needs some load, and at least {UNSCORED_DAYS + 1} days")
    trace = Trace.of(recorded.times, recorded.values * (MEAN_REPLICAS * WORKLOAD.capacity / mean))

    @cache
    def reactive(window: int, target: int) -> ReplayScore:
        behavior = {"scaleDown": {"stabilizationWindowSeconds": 60 * window}}
        return replay(_spec(target, behavior=behavior), trace, WORKLOAD).score(after=scored_from)

    for target in FORECAST_TARGETS:
        ours = replay(_spec(target, forecast={}), trace, WORKLOAD).score(after=scored_from)
        reference = min(unserved_at(ours.replica_hours, window, reactive) for window in REACTIVE_WINDOWS)
        yield Result(target, ours.replica_hours * 3600 / (trace.end - scored_from), ours.unserved, reference)


def unserved_at(hours: float, window: int, reactive: Callable[[int, int], ReplayScore]) -> float:
    """Linear between the two targets whose cost brackets `hours`. Infinite if even the highest costs more."""
    targets = REACTIVE_TARGETS

    def at(place: int) -> ReplayScore:
        return reactive(window, targets[place])

    if at(0).replica_hours > hours:
        return math.inf
    # Cost is nearly inverse to the target. Starting there spares most of the replays.
    guess = targets[0] * at(0).replica_hours / hours
    place = sum(target >= guess for target in targets) - 1
    while at(place).replica_hours > hours:
        place -= 1
    while place + 1 < len(targets) and at(place + 1).replica_hours <= hours:
        place += 1
    cheaper, dearer = at(place), at(min(place + 1, len(targets) - 1))
    return float(np.interp(hours, (cheaper.replica_hours, dearer.replica_hours), (cheaper.unserved, dearer.unserved)))


def _spec(target: int, **fields: object) -> AutoscalerSpec:
    goal = {"type": "AverageValue", "averageValue": str(round(WORKLOAD.capacity * target / 100))}
    return AutoscalerSpec.model_validate(
        {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
            "maxReplicas": 1_000_000,
            "syncPeriodSeconds": PERIOD,
            "metrics": [{"type": "External", "external": {"metric": {"name": "load"}, "target": goal}}],
            **fields,
        }
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Print a Markdown table for the CSV traces in FOLDER. A ratio under 1 is a win for the forecast."""
    paths = sorted(folder.glob("*.csv"))
    if not paths:
        raise click.ClickException(f"{folder} has no .csv file")
    click.echo("| Trace | Target | Mean replicas | Unserved | Best reactive | Ratio |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for path in paths:
        try:
            for result in measure(read_csv(path)):
                ratios.append(result.ratio)
                click.echo(
                    f"| {path.stem} | {result.target}% | {result.mean_replicas:.1f} | {result.unserved:.4%} "
                    f"| {result.reference:.4%} | {result.ratio:.2f} |"
                )
        except SimulationError as error:
            raise click.ClickException(f"{path.name}: {error}") from None
    click.echo(f"\nGeometric mean {geometric_mean(ratios):.3f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
