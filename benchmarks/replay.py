"""How long a replay takes: `python -m benchmarks.replay`."""

import os
import time

# Before numpy is loaded, as the command does.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import click
import numpy as np

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.tools.simulate.replay import decision_times, replay
from trimtab.tools.simulate.trace import Trace
from trimtab.tools.simulate.workload import Workload

DAY = 86400
REQUESTS = {
    "type": "External",
    "external": {"metric": {"name": "requests"}, "target": {"type": "AverageValue", "averageValue": "70"}},
}
CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}}
OFFICE = {"name": "office", "start": "0 8 * * 1-5", "end": "0 19 * * 1-5", "minReplicas": 15}
CASES = {
    "whole-workload metric": {"metrics": [REQUESTS]},
    "CPU utilization": {"metrics": [CPU]},
    "with a schedule": {"metrics": [REQUESTS], "schedules": [OFFICE]},
    "with a forecast": {"metrics": [REQUESTS], "forecast": {}},
}


def noisy_days(days: int) -> Trace:
    """A sample a minute, for a mean of 20 replicas."""
    times = 1_800_000_000 + np.arange(0, days * DAY, 60.0)
    wave = 1400 * (1 + 0.6 * np.sin(2 * np.pi * times / DAY))
    return Trace.of(times, wave * np.random.default_rng(0).lognormal(0, 0.1, len(times)))


@click.command(help=__doc__)
@click.option("--days", type=click.IntRange(1), default=14, show_default=True)
@click.option("--period", type=click.IntRange(1, 3600), default=60, show_default=True, help="The sync period.")
@click.option("--repeat", type=click.IntRange(1), default=3, show_default=True, help="The fastest run counts.")
def main(days: int, period: int, repeat: int) -> None:
    trace, workload = noisy_days(days), Workload(capacity=100, startup=180)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    click.echo(f"{'spec':<24}{'decisions':>10}{'changes':>9}{'CPU seconds':>13}")
    for name, fields in CASES.items():
        spec = AutoscalerSpec.model_validate(
            {"scaleTargetRef": target, "maxReplicas": 100, "syncPeriodSeconds": period} | fields
        )
        seconds = []
        for _ in range(repeat):
            began = time.process_time()
            score = replay(spec, trace, workload).score()
            seconds.append(time.process_time() - began)
        click.echo(f"{name:<24}{len(decision_times(spec, trace)):>10,}{score.changes:>9,}{min(seconds):>13.2f}")


if __name__ == "__main__":
    main()
