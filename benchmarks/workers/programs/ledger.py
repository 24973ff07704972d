"""The one job that the Python workers run. The other languages' workers have the same."""

import os
import time
from pathlib import Path


def record(event: str, job: str = "-") -> None:
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        ledger.write(f"{event} {job} {os.environ['POD_NAME']} {time.time()}\n")


def work(job: str, seconds: float, gate: str | None) -> None:
    """Takes that long, and then until the file `gate` exists."""
    record("started", job)
    time.sleep(seconds)
    while gate and not Path(gate).exists():
        time.sleep(0.05)
    record("finished", job)
