"""A Job, as far as starting more of them is concerned. Times are seconds since the epoch."""

from typing import Literal, NamedTuple

# A Job that has been running for this long has shown that its template works.
PROVEN_AFTER = 30.0


class Job(NamedTuple):
    name: str
    created_at: float
    # A digest of the template that it was made from.
    template: str = ""
    has_pod: bool = False
    failed_pods: int = 0
    # Since when it has had a ready pod. For one that has ended: its end, less its longest time with one.
    ready_at: float | None = None
    ended_at: float | None = None
    end: Literal["Complete", "Failed", "Deleted"] | None = None
    # Why it failed, in the Job controller's words.
    failure: str = ""

    def has_proven_itself(self, now: float) -> bool:
        until = now if self.ended_at is None else self.ended_at
        return self.end == "Complete" or (self.ready_at is not None and until - self.ready_at >= PROVEN_AFTER)
