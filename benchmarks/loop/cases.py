"""The cases that are run live. All take the same time, and run at once."""

from dataclasses import replace

from benchmarks.simulated_loop.cases import REPORTED, Case

SECONDS = 660
# Each controller has seen two renewals of the slowest metrics-server before any load moves.
FIRST_RENEWAL = 12.0
_FIRST_ONSET = 75
# Onsets are spread over a minute, and so over every phase of the samples and of both controllers.
_ONSET_STEP = 37
_ONSET_SPREAD = 60

_CASES = (
    *REPORTED,
    Case("spike", "cpu", 60, startup=90, warmup=1, peak=12),
    Case("ramp", "cpu", 60, startup=180, base=4, peak=20, noise=0.03),
    Case("second wave", "cpu", 60, startup=30, base=3, peak=18, hold_seconds=300, lull_seconds=90),
    Case("fall", "cpu", 60, startup=60, base=3, peak=15, rise_seconds=60, noise=0.1),
    Case("spike", "cpu", 15, startup=20, peak=16, hold_seconds=180),
    Case("ramp", "cpu", 15, startup=60, warmup=1, base=3, peak=24, target=70),
    Case("second wave", "cpu", 15, startup=120, limit=2, peak=20, hold_seconds=300, lull_seconds=90),
    Case("spike", "adapter cpu", 300, startup=50, warmup=1, base=3, peak=12),
    Case("ramp", "adapter cpu", 300, startup=40, base=3, peak=20, throttled=False),
    Case("spike", "pod rate", 60, startup=45, peak=14, hold_seconds=150),
    Case("ramp", "pod rate", 300, startup=90, base=3, peak=20, noise=0.03),
    Case("second wave", "total rate", 15, startup=60, peak=18, hold_seconds=240, lull_seconds=60),
    Case("ramp", "total rate", 60, startup=120, peak=20, noise=0.1),
    Case("ramp", "latency", 15, startup=30, base=3, peak=10),
    Case("spike", "latency", 60, startup=60, base=3, peak=8, hold_seconds=150),
    Case("spike", "latency", 300, startup=150, peak=6),
)


def live_cases(seed: int) -> list[Case]:
    return [
        replace(
            case,
            seconds=SECONDS,
            onset=_FIRST_ONSET + (seed + index) * _ONSET_STEP % _ONSET_SPREAD,
            first_renewal=FIRST_RENEWAL if case.metric == "cpu" else None,
            seed=100 * seed + index,
        )
        for index, case in enumerate(_CASES)
    ]
