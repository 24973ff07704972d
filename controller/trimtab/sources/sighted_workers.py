"""Keeps a queue's pods when its workers can no longer be seen."""

from collections.abc import Hashable

from trimtab.decide.workers import Workers
from trimtab.sources.interface import Measured


class SightedWorkers:
    """A login that has never seen the workers is taken at its count. But one that has seen them, and now cannot, has
    met a failover or a change of rights, and they are still at work."""

    def __init__(self) -> None:
        self._queues: set[Hashable] = set()

    def doubt_if_lost(self, queue: Hashable, measured: Measured) -> Measured:
        if measured.workers is None:
            return measured._replace(workers=Workers(doubt=True)) if queue in self._queues else measured
        if measured.workers.busy or measured.workers.idle:
            self._queues.add(queue)
        return measured
