"""A queue's jobs, by how far they have got."""

from dataclasses import dataclass, field

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Measured


@dataclass
class Tally:
    waiting: int = 0
    running: int = 0
    # Delayed jobs whose time has come.
    due: int = 0
    # These two need one worker between them, however many they are. It puts back the jobs of a worker that died, and
    # holds those delayed jobs that nothing else would wake a worker for.
    stranded: int = 0
    delayed: int = 0
    workers: Workers | None = None
    notes: list[str] = field(default_factory=list)

    def add_workers(self, workers: Workers) -> None:
        self.workers = self.workers | workers if self.workers else workers

    def measured(self) -> Measured:
        parts = (
            ("waiting", self.waiting),
            ("running", self.running),
            ("due", self.due),
            ("stranded", self.stranded),
            ("delayed", self.delayed),
        )
        return Measured(
            max(self.waiting + self.running + self.due, min(self.stranded + self.delayed, 1)),
            parts=tuple(part for n, part in enumerate(parts) if part[1] or (n < 2 and self.workers)),
            note="; ".join(dict.fromkeys(self.notes)) or None,
            workers=self.workers,
            includes_work_in_hand=self.workers is not None or self.running > 0,
        )
