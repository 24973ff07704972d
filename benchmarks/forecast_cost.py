"""The CPU and memory that forecasts add to a controller, each with a full history. No API server takes part.

python -m benchmarks.forecast_cost
"""

import copy
import math
import os
import random
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from benchmarks.fleet.usage import hardware, peak_mib, resident_mib
from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.autoscaler.forecast.forecasts import forecast_status
from trimtab.decide.core import decide
from trimtab.decide.history import History
from trimtab.decide.observation import Observation, Sample

if TYPE_CHECKING:
    from trimtab.decide.forecast.forecaster import Forecaster

NOW = 1_800_000_000
MINUTES_OF_DECISIONS = 2
# Fits and saves take too long to time them all. The other Autoscalers get a copy of a fitted model.
SAMPLE = 20


@click.command()
@click.option("--autoscalers", type=click.IntRange(1), default=1000, show_default=True)
def main(autoscalers: int) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    spec = _spec()
    plain = _cpu_seconds(lambda: _decide(spec, [None] * autoscalers))
    before = resident_mib(os.getpid())

    # Only now, so that numpy's memory counts.
    import numpy as np

    from trimtab.autoscaler.forecast.forecasting import SAVE_INTERVAL
    from trimtab.decide.forecast.archive import pack
    from trimtab.decide.forecast.forecaster import Forecaster
    from trimtab.decide.forecast.learner import LONGEST_BETWEEN_FITS
    from trimtab.decide.forecast.series import KEPT_MINUTES, Snapshot

    minute, rng = NOW // 60, np.random.default_rng(0)
    usual = np.array([_demand(60 * each) for each in range(minute - KEPT_MINUTES, minute)])
    forecasters = [Forecaster(spec) for _ in range(autoscalers)]
    learners = [learner for each in forecasters for learner in each.learners.values()]
    for learner in learners:
        learner.remember(Snapshot.of(minute - KEPT_MINUTES, usual * rng.uniform(0.9, 1.1, len(usual))), minute)

    sample = learners[:SAMPLE]
    fitting = _cpu_seconds(lambda: _fit(forecasters[:SAMPLE])) / len(sample)
    for learner in learners[SAMPLE:]:
        learner.start_fit(minute).adopt(copy.deepcopy(sample[0].model))
    saving = _cpu_seconds(lambda: [pack("", "", each.series.snapshot(minute)).to_json() for each in sample])
    deciding = _cpu_seconds(lambda: _decide(spec, forecasters)) - plain

    cores = {
        "Deciding": deciding / (60 * MINUTES_OF_DECISIONS),
        "Fitting": autoscalers * fitting / (60 * LONGEST_BETWEEN_FITS),
        "Packing histories": autoscalers * saving / len(sample) / SAVE_INTERVAL,
    }
    click.echo(f"{autoscalers:,} Autoscalers with one metric, every {DEFAULT_SYNC_PERIOD} s, on {hardware()}")
    for part, used in (cores | {"Total": sum(cores.values())}).items():
        click.echo(f"{part}: {used:.4f} cores")
    click.echo(f"One fit: {fitting:.3f} CPU seconds")
    click.echo(f"Memory at its peak: {peak_mib(os.getpid()) - before:.0f} MiB")


def _demand(seconds: float) -> float:
    return 200_000 * (2 + math.sin(seconds * math.tau / 86_400))


def _fit(forecasters: Sequence["Forecaster"]) -> None:
    for forecaster in forecasters:
        forecaster.fit_if_due(NOW)


def _decide(spec: AutoscalerSpec, forecasters: Sequence["Forecaster | None"]) -> None:
    histories: list[History | None] = [None] * len(forecasters)
    for now in range(NOW, NOW + 60 * MINUTES_OF_DECISIONS, DEFAULT_SYNC_PERIOD):
        seen = Observation(40, [Sample(round(_demand(now) * random.uniform(0.9, 1.1)), now)])
        for index, forecaster in enumerate(forecasters):
            decision, histories[index] = decide(spec, seen, histories[index], now, forecaster=forecaster)
            if forecaster:
                forecaster.learn(decision)
                forecaster.wants_fit(now)
                if forecast_status(decision, None).state != "Acting":
                    raise click.ClickException("a forecast abstained, so its cost was not measured")


def _cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _spec() -> AutoscalerSpec:
    goal = {"type": "AverageValue", "averageValue": "10"}
    return AutoscalerSpec.model_validate(
        {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
            "maxReplicas": 100,
            "metrics": [{"type": "External", "external": {"metric": {"name": "load"}, "target": goal}}],
            "forecast": {},
        }
    )


if __name__ == "__main__":
    main()
