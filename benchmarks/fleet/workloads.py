"""The fleet's members. Names have a fixed width, which `stamps` relies on."""

from dataclasses import dataclass

from benchmarks.fleet.shapes import TEMPLATE_HASH

NAMESPACES = 20
REPLICAS = 5
# Trimtab's default, and the tuned HPA's.
PERIOD = 5
TARGET_UTILIZATION = 50


def namespace_name(number: int) -> str:
    return f"team-{number:07}"


def at_zero(number: int) -> bool:
    """In the variants that are scaled on a backlog: every other workload of each namespace."""
    return (number + number // NAMESPACES) % 2 == 1


@dataclass(eq=False, slots=True)
class Workload:
    namespace: str
    number: int
    # Each pod's serial number, unique in the fleet. A workload that is at zero has none.
    pods: list[int]

    @property
    def name(self) -> str:
        return f"web-{self.number:07}"

    @property
    def usual_load(self) -> float:
        return 1 if self.pods else 0

    def pod_name(self, pod: int) -> str:
        return f"{self.name}-{TEMPLATE_HASH}-{pod:08}"
