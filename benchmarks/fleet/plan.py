"""What one run of the benchmark does. `python -m benchmarks.fleet --help` describes the fields."""

from dataclasses import dataclass

from benchmarks.fleet.contenders import BASELINE
from benchmarks.fleet.workloads import NAMESPACES, REPLICAS, at_zero

ON_BACKLOGS = ("prometheus", "redis", "sql", "keda")
VARIANTS = ("plain", "churn", "namespaces", *ON_BACKLOGS)


@dataclass(frozen=True)
class Plan:
    workloads: int = 1000
    replicas: int = REPLICAS
    variant: str = "plain"
    contenders: tuple[str, ...] = ("trimtab", BASELINE)
    runs: int = 1
    with_statuses: bool = False
    start_timeout: float = 120
    settle: float = 10
    steady: float = 30
    surges: int = 3
    surge_size: int | None = None
    surge_spread: bool = False
    surge_at_renewal: bool = False
    reaction_timeout: float = 90
    pod_lifetime: float = 600
    seed: int = 1

    @property
    def namespaces(self) -> int:
        return self.workloads if self.variant == "namespaces" else min(NAMESPACES, self.workloads)

    @property
    def pods(self) -> int:
        asleep = sum(map(at_zero, range(self.workloads))) if self.variant in ON_BACKLOGS else 0
        return (self.workloads - asleep) * self.replicas
