"""The CPU time of `trimtab simulate` and `trimtab tune` on a month of load: `python -m benchmarks.replay`."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from trimtab.api import API_VERSION
from trimtab.manifests.documents import to_yaml
from trimtab.tools.simulate.csv_input.reader import read_csv
from trimtab.tools.simulate.trace import Trace

DAY = 86400
TARGET = 70
REQUESTS = {
    "type": "External",
    "external": {"metric": {"name": "requests"}, "target": {"type": "AverageValue", "averageValue": str(TARGET)}},
}
CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": TARGET}}}
OFFICE = {"name": "office", "start": "0 8 * * 1-5", "end": "0 19 * * 1-5", "minReplicas": 15}
CASES = {
    "requests": {"metrics": [REQUESTS]},
    "cpu": {"metrics": [CPU]},
    "schedule": {"metrics": [REQUESTS], "schedules": [OFFICE]},
    "forecast": {"metrics": [REQUESTS], "forecast": {}},
}
USUAL_CASES = {"simulate": list(CASES), "tune": ["requests", "cpu"]}


def noisy_days(days: int) -> Trace:
    """A daily wave with 10% of noise, and a sample a minute."""
    times = 1_800_000_000 + np.arange(0, days * DAY, 60.0)
    wave = 1 + 0.6 * np.sin(2 * np.pi * times / DAY)
    return Trace.of(times, wave * np.random.default_rng(0).lognormal(0, 0.1, len(times)))


def repeated(trace: Trace, days: int) -> Trace:
    length = trace.end - trace.start
    rounds = np.arange(np.ceil(days * DAY / length))
    whole = Trace.of(np.add.outer(rounds * length, trace.times).ravel(), np.tile(trace.values, len(rounds)))
    return whole.until(trace.start + days * DAY)


def cpu_seconds(arguments: list[str]) -> tuple[float, str]:
    """User and system time of the whole command, with its workers. Also the line that has its result."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, "-m", "trimtab", *arguments], capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    told = [line for line in done.stderr.splitlines() if line.startswith(("Saving:", "Change:"))]
    if done.returncode and not told:
        raise click.ClickException(done.stderr)
    result = " ".join(" ".join(told or done.stdout.splitlines()[-1:]).split())
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--days", type=click.IntRange(1), default=30)
@click.option("--pods", type=click.IntRange(1), default=20, help="The load is scaled to this mean count.")
@click.option("--trace", type=click.Path(exists=True, path_type=Path), help="A CSV file, repeated to fill the days.")
@click.option("--command", "commands", type=click.Choice(list(USUAL_CASES)), multiple=True, help="Only this one.")
@click.option("--case", "cases", type=click.Choice(list(CASES)), multiple=True, help="Only this spec.")
def main(days: int, pods: int, trace: Path | None, commands: tuple[str, ...], cases: tuple[str, ...]) -> None:
    load = repeated(read_csv(trace), days) if trace else noisy_days(days)
    rows = np.column_stack([load.times, load.values * pods * TARGET / load.values.mean()])
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    click.echo(f"{'command':<10}{'spec':<10}{'CPU seconds':>11}   result")
    with tempfile.TemporaryDirectory() as folder:
        csv, file = Path(folder, "load.csv"), Path(folder, "web.yaml")
        np.savetxt(csv, rows, fmt=("%d", "%.2f"), delimiter=",", header="timestamp,value", comments="")
        for command in commands or USUAL_CASES:
            for case in cases or USUAL_CASES[command]:
                spec = {"scaleTargetRef": target, "maxReplicas": 50 * pods} | CASES[case]
                body = {"apiVersion": API_VERSION, "kind": "Autoscaler", "metadata": {"name": "web"}, "spec": spec}
                file.write_text(to_yaml(body))
                seconds, result = cpu_seconds([command, str(file), f"--trace={csv}", "--capacity=100", "--startup=3m"])
                click.echo(f"{command:<10}{case:<10}{seconds:>11.1f}   {result}")


if __name__ == "__main__":
    main()
