"""What an Autoscaler remembers from one decision to the next."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.decide.busy_pods import NO_WAIT, ScaleDownWait
from trimtab.decide.draining import NO_HABITS, WorkHabits
from trimtab.decide.waiting_time import QueueLog


class PastProposal(NamedTuple):
    replicas: int
    time: float


class Change(NamedTuple):
    """A write of ours. One that is not `certain` counts only where it tightens a limit."""

    time: float
    before: int
    delta: int
    certain: bool = True

    def as_intent(self) -> "Change":
        """As it is recorded before the write, and stays while the write's fate is unknown."""
        return self._replace(certain=False)

    def precedes(self, pod: Pod) -> bool:
        """A pod's creation time is rounded down to a second."""
        return pod.created_at is not None and pod.created_at > self.time - 1


class History(NamedTuple):
    target_uid: str
    decided_at: float
    # The cap at that time, and the count that may remain above it while `behavior` brings it down.
    cap: int
    allowance: int
    # Whether the metrics were in charge of the count. Whenever they take charge, the windows start from the real count.
    acting: bool = False
    # Whether an override held the count, or left it below the floor. Both bounds are then reached under `behavior`.
    after_override: bool = False
    # The proposals that can still decide a window, oldest first: peaks fall and troughs rise.
    peaks: tuple[PastProposal, ...] = ()
    troughs: tuple[PastProposal, ...] = ()
    changes: tuple[Change, ...] = ()
    scaled_to_zero: bool = False
    # When each failing metric that has a fallback began to fail, by its key.
    failing_since: Mapping[str, float] = MappingProxyType({})
    # A scale-up that was made before a slow metric had answered, by that metric's key. It is not stored.
    early_rises: Mapping[str, Change] = MappingProxyType({})
    busy_wait: ScaleDownWait = NO_WAIT
    # The keys of the queue metrics that have ever told of their workers.
    known_queues: frozenset[str] = frozenset()
    # Whether the spec had `idle`, and since when there has been no work.
    follows_idle: bool = False
    idle_since: float | None = None
    habits: WorkHabits = NO_HABITS
    # What has been measured of each queue, by its metric's key. It is not stored.
    queue_logs: Mapping[str, QueueLog] = MappingProxyType({})
    # Read back from a status: what happened since `decided_at` is unknown.
    restored: bool = False

    @property
    def has_running_window(self) -> bool:
        return len(self.peaks) > 1 or len(self.troughs) > 1

    def with_change(self, change: Change) -> "History":
        reached_zero = change.before + change.delta == 0
        # A zero stays ours until we see replicas again, in case the write that leaves it is lost.
        return self._replace(changes=(*self.changes, change), scaled_to_zero=self.scaled_to_zero or reached_zero)

    def shifted(self, seconds: float) -> "History":
        """The same ages, on a clock that has jumped by `seconds`."""
        return self._replace(
            decided_at=self.decided_at + seconds,
            peaks=tuple(PastProposal(each.replicas, each.time + seconds) for each in self.peaks),
            troughs=tuple(PastProposal(each.replicas, each.time + seconds) for each in self.troughs),
            changes=tuple(change._replace(time=change.time + seconds) for change in self.changes),
            failing_since={key: since + seconds for key, since in self.failing_since.items()},
            early_rises={key: rise._replace(time=rise.time + seconds) for key, rise in self.early_rises.items()},
            idle_since=None if self.idle_since is None else self.idle_since + seconds,
            busy_wait=self.busy_wait.shifted(seconds),
            habits=self.habits.shifted(seconds),
            queue_logs={key: log.without_times() for key, log in self.queue_logs.items()},
        )
