"""Who has work in hand, as a queue knows it, and which pods those workers are."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trimtab.api.pod import Pod

_WORD = re.compile("[A-Za-z0-9]+")
_MOST_WORDS = 24


class Workers(NamedTuple):
    """Each worker goes by its IP address, or by a name that may hold its pod's, such as celery@mail-7d9c-x2x4k."""

    busy: frozenset[str] = frozenset()
    idle: frozenset[str] = frozenset()
    # Known to be there, but not what they are doing.
    silent: frozenset[str] = frozenset()
    # Whether a worker that is in none of the sets may have work in hand.
    doubt: bool = False
    # Whether every worker is expected in one of the sets, so that a ready pod without one is in doubt.
    roll_call: bool = False

    @property
    def all_idle(self) -> bool:
        return not (self.busy or self.silent or self.doubt)

    def __or__(self, other: "Workers") -> "Workers":
        return Workers(
            self.busy | other.busy,
            self.idle | other.idle,
            self.silent | other.silent,
            self.doubt or other.doubt,
            self.roll_call or other.roll_call,
        )


def pods_at_work(workers: Workers, pods: Sequence[Pod]) -> tuple[set[str], set[str]]:
    """The names of the pods that have work in hand, and of those that may have."""
    known_as: dict[str, list[str]] = defaultdict(list)
    for pod in pods:
        known_as[pod.name].append(pod.name)
        if pod.ip:
            known_as[pod.ip].append(pod.name)
    busy, busy_elsewhere = _place(workers.busy, known_as)
    idle, idle_elsewhere = _place(workers.idle, known_as)
    silent, silent_elsewhere = _place(workers.silent, known_as)

    named = busy | idle | silent
    unnamed = [pod for pod in pods if pod.phase == "Running" and not pod.terminating and pod.name not in named]
    # A worker whose name is no pod's may be another workload's, or be in any pod that has no worker to its name.
    if not (workers.doubt or busy_elsewhere or silent_elsewhere):
        unnamed = [pod for pod in unnamed if pod.ready == "True"]
        if not workers.roll_call or len(unnamed) <= idle_elsewhere:
            unnamed = []
    return busy, (silent | {pod.name for pod in unnamed}) - busy


def _place(workers: frozenset[str], known_as: Mapping[str, list[str]]) -> tuple[set[str], int]:
    """The workers' pods, and how many workers have none."""
    homes = [_pods_of(worker, known_as) for worker in workers]
    return {name for names in homes for name in names}, homes.count([])


def _pods_of(worker: str, known_as: Mapping[str, list[str]]) -> list[str]:
    """Goes by whole words, so that web-1 is not found in web-10."""
    words = list(_WORD.finditer(worker))[:_MOST_WORDS]
    runs = (worker[first.start() : last.end()] for n, first in enumerate(words) for last in words[n:])
    return known_as.get(worker) or [name for run in runs for name in known_as.get(run, ())]
