"""The simulated pods: when they start, serve and crash, and which go first."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace

# How long before a replay its first pods became ready.
_AGE_OF_FIRST_PODS = 3600.0


@dataclass(frozen=True, slots=True, eq=False)
class Cohort:
    """Pods that were created together, and have fared alike since."""

    serials: range
    created_at: float
    # When their containers start.
    running_at: float
    ready_at: float
    crashed_at: float = math.inf
    recovered_at: float = math.inf

    def is_ready(self, now: float) -> bool:
        return self.ready_at <= now and not self.crashed_at <= now < self.recovered_at

    def readiness_changed_at(self, now: float) -> float:
        turns = (self.recovered_at, self.crashed_at, self.ready_at)
        return next((turn for turn in turns if turn <= now), self.created_at)

    def next_turn(self, now: float) -> float:
        return min(turn for turn in (self.running_at, self.ready_at, self.recovered_at, math.inf) if turn > now)


class Pods:
    """As in a ReplicaSet, a scale-down takes unready pods first, and then the newest."""

    def __init__(self, replicas: int, startup: float, now: float, pending: float = math.inf) -> None:
        """A pod is Pending for the first `pending` seconds of its start-up."""
        self._startup, self._pending = startup, min(pending, startup)
        self._serial = 0
        self.now = now
        # Oldest first.
        self.cohorts: list[Cohort] = []
        # Those that are not ready.
        self._waiting: list[Cohort] = []
        self.replicas = self.ready = 0
        self.next_turn = math.inf
        # Rises whenever any pod changes.
        self.version = 0
        # Rows of time, replicas and ready pods, laid end to end.
        self.counts = array("d")
        self._create(replicas, now - _AGE_OF_FIRST_PODS - startup)

    def advance(self, now: float) -> None:
        while self.next_turn <= now:
            self.now = self.next_turn
            self._recount()
        self.now = now

    def scale(self, replicas: int) -> None:
        if replicas > self.replicas:
            self.add(replicas - self.replicas)
            return
        while self.replicas > replicas:
            cohort = (self._waiting or self.cohorts)[-1]
            self._keep(cohort, cohort.serials[: max(len(cohort.serials) - (self.replicas - replicas), 0)])
        self._recount()

    def add(self, count: int) -> range:
        return self._create(count, self.now)

    def remove(self, serial: int) -> None:
        cohort = next(each for each in self.cohorts if serial in each.serials)
        self._keep(cohort, range(cohort.serials.start, serial), range(serial + 1, cohort.serials.stop))
        self._recount()

    def crash(self, share: float, seconds: float) -> None:
        """The oldest of the ready pods crash, and are ready again after `seconds`."""
        left = math.ceil(self.ready * share)
        for cohort in [each for each in self.cohorts if each.is_ready(self.now)]:
            crashing = replace(cohort, serials=cohort.serials[:left])
            crashing = replace(crashing, crashed_at=self.now, recovered_at=self.now + seconds)
            self._swap(cohort, [crashing, replace(cohort, serials=cohort.serials[left:])])
            left -= len(crashing.serials)
        self._waiting = self.cohorts
        self._recount()

    def serials(self) -> Iterator[int]:
        return (serial for cohort in self.cohorts for serial in cohort.serials)

    def _create(self, count: int, time: float) -> range:
        serials = range(self._serial, self._serial + count)
        if count:
            cohort = Cohort(serials, time, time + self._pending, time + self._startup)
            self.cohorts.append(cohort)
            self._waiting.append(cohort)
        self._serial, self.replicas = serials.stop, self.replicas + count
        self._recount()
        return serials

    def _keep(self, cohort: Cohort, *parts: range) -> None:
        self.replicas -= len(cohort.serials) - sum(map(len, parts))
        self._swap(cohort, [replace(cohort, serials=part) for part in parts if part])

    def _swap(self, cohort: Cohort, successors: list[Cohort]) -> None:
        for cohorts in (self.cohorts, self._waiting):
            if cohorts and (cohorts[-1] is cohort or cohort in cohorts):
                index = len(cohorts) - 1 if cohorts[-1] is cohort else cohorts.index(cohort)
                cohorts[index : index + 1] = [each for each in successors if each.serials]

    def _recount(self) -> None:
        self._waiting = [cohort for cohort in self._waiting if not cohort.is_ready(self.now)]
        self.ready = self.replicas - sum(len(cohort.serials) for cohort in self._waiting)
        self.next_turn = min((cohort.next_turn(self.now) for cohort in self._waiting), default=math.inf)
        self.version += 1
        if self.counts[-2:].tolist() != [self.replicas, self.ready]:
            self.counts.extend((self.now, self.replicas, self.ready))
