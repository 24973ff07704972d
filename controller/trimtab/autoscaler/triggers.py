"""Which changes of a target bring its Autoscaler's next reconcile forward."""

import asyncio

from trimtab.autoscaler.reconciler import Reconciler
from trimtab.concurrency.work_queue import Key
from trimtab.kube.targets import TargetKey

# Another writer that keeps setting the count would otherwise be fought at full speed.
_LEAST_INTERVAL = 5


class TargetTrigger:
    def __init__(self, reconciler: Reconciler) -> None:
        self._reconciler = reconciler
        # The keys that were queued lately, and when each may be queued again.
        self._not_before: dict[Key, float] = {}

    def __call__(self, target: TargetKey, count: int | None) -> None:
        loop, reconciler = asyncio.get_running_loop(), self._reconciler
        for key in reconciler.autoscalers.targeting(target):
            state = reconciler.states.get(key)
            # The watch can tell of our own write before its reply does.
            if state is None or (state.writes.intended and state.writes.intended.replicas == count):
                continue
            if key in self._not_before:
                reconciler.queue.add_at(key, self._not_before[key])
            else:
                self._not_before[key] = loop.time() + _LEAST_INTERVAL
                loop.call_later(_LEAST_INTERVAL, self._not_before.pop, key)
                reconciler.queue.add(key)
