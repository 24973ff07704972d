"""Who has work in hand, as a queue knows it, and which pods those workers are."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from trimtab.api.pod import Pod

_WORD = re.compile("[A-Za-z0-9]+")
_MOST_WORDS = 24
# A reader names no more workers and jobs than this. The rest are in doubt.
MOST_WORKERS = 2000


class HeldJob(NamedTuple):
    """One that a queue's value counts as in hand."""

    # Empty if it cannot be seen who runs it.
    worker: str = ""
    # How long it has run so far.
    seconds: float | None = None


class Shutdown(NamedTuple):
    """What a framework's worker does with its jobs when it gets SIGTERM."""

    # How long it lets them run.
    seconds: float = math.inf
    # Whether it does so with no help from the program.
    is_built_in: bool = False

    @property
    def finishes_every_job(self) -> bool:
        return self.is_built_in and self.seconds == math.inf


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
    jobs: tuple[HeldJob, ...] = ()
    # Set by the reader of a known framework.
    shutdown: Shutdown | None = None
    # For each worker that tells: the waiting jobs that it has taken from the queue ahead of time.
    prefetched: tuple[int, ...] = ()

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
            self.jobs + other.jobs,
            self.shutdown if self.shutdown == other.shutdown else None,
            self.prefetched + other.prefetched,
        )


class PodFinder:
    """Finds a worker's pod by its address, or by whole words of its name, so that web-1 is not found in web-10."""

    def __init__(self, pods: Sequence[Pod]) -> None:
        self._known_as: dict[str, list[str]] = defaultdict(list)
        for pod in pods:
            self._known_as[pod.name].append(pod.name)
            if pod.ip:
                self._known_as[pod.ip].append(pod.name)
        self._word_counts = {len(_WORD.findall(name)) for name in self._known_as} - {0}

    def pods_of(self, worker: str) -> list[str]:
        if found := self._known_as.get(worker):
            return found
        words = list(islice(_WORD.finditer(worker), _MOST_WORDS))
        ends = (pair for count in self._word_counts for pair in zip(words, words[count - 1 :], strict=False))
        return [name for first, last in ends for name in self._known_as.get(worker[first.start() : last.end()], ())]

    def place(self, workers: frozenset[str]) -> tuple[set[str], int]:
        """The workers' pods, and how many workers have none."""
        homes = [self.pods_of(worker) for worker in workers]
        return {name for names in homes for name in names}, homes.count([])


def pods_at_work(workers: Workers, pods: Sequence[Pod]) -> tuple[set[str], set[str]]:
    """The names of the pods that have work in hand, and of those that may have."""
    finder = PodFinder(pods)
    busy, busy_elsewhere = finder.place(workers.busy)
    idle, idle_elsewhere = finder.place(workers.idle)
    silent, silent_elsewhere = finder.place(workers.silent)

    named = busy | idle | silent
    unnamed = [pod for pod in pods if pod.phase == "Running" and not pod.terminating and pod.name not in named]
    # A worker whose name is no pod's may be another workload's, or be in any pod that has no worker to its name.
    if not (workers.doubt or busy_elsewhere or silent_elsewhere):
        unnamed = [pod for pod in unnamed if pod.ready == "True"]
        if not workers.roll_call or len(unnamed) <= idle_elsewhere:
            unnamed = []
    return busy, (silent | {pod.name for pod in unnamed}) - busy
