"""Jobs that fail at once are started one at a time, and ever less often, until one of them works."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.decide.jobs.job import Job

# Fewer in a row may be bad items, and not a bad Job.
FAILURES_TO_BACK_OFF = 3
FIRST_WAIT, LONGEST_WAIT = 5.0, 120.0


class Failures(NamedTuple):
    """The latest unbroken run of early failures, of one template."""

    template: str = ""
    in_a_row: int = 0
    # The decisions that have found new failures while backing off.
    rounds: int = 0
    began_at: float = -math.inf
    last_at: float = -math.inf
    last: Job | None = None

    @property
    def retry_at(self) -> float | None:
        """None unless they are enough to back off."""
        return self.last_at + min(FIRST_WAIT * 2 ** min(self.rounds - 1, 10), LONGEST_WAIT) if self.rounds else None


def count_failures(before: Failures, jobs: Sequence[Job], template: str, now: float) -> Failures:
    run = before if before.template == template else Failures(template)
    current = [job for job in jobs if job.template == template]
    ended = sorted((job.ended_at, job) for job in current if job.ended_at is not None and job.ended_at > run.last_at)
    for ended_at, job in ended:
        if job.has_proven_itself(now):
            run = Failures(template, last_at=ended_at)
        elif job.end == "Failed":
            began_at = run.began_at if run.in_a_row else job.created_at
            run = run._replace(in_a_row=run.in_a_row + 1, began_at=began_at, last_at=ended_at, last=job)
    # A Job from before the failures says nothing about a new one: an image or a password may have gone since.
    if any(job.created_at > run.began_at and job.end is None and job.has_proven_itself(now) for job in current):
        return Failures(template, last_at=run.last_at)
    if run.in_a_row >= FAILURES_TO_BACK_OFF and run.last is not before.last:
        return run._replace(rounds=run.rounds + 1)
    return run
