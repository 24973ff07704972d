"""Stands in for the kubelet: nothing runs, but pods get the statuses that a real one would write."""

import heapq
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple, Self

from trimtab.tools.sandbox.client import Api, Object, RequestError
from trimtab.tools.sandbox.pod_watch import PodWatch, SeenPod
from trimtab.tools.sandbox.pods import Crashing, ago, life_of_a_pod


class _Habits(NamedTuple):
    startup_seconds: float
    crashing: Crashing | None = None


class _Update(NamedTuple):
    """A pod's next status. Each pod has one at a time, so `due` and `uid` order them."""

    due: float
    uid: str
    pod: SeenPod
    status: Object
    began: float
    later: Iterator[tuple[float, Object]]


class Kubelet:
    """Starts the Pending pods of the namespaces that it is told to manage, and leaves all others as they are."""

    def __init__(self, api: Api, pods: PodWatch) -> None:
        self._api = api
        self._pods = pods
        self._habits: dict[str, _Habits] = {}
        self._habits_elsewhere: _Habits | None = None
        self._updates: list[_Update] = []
        self._under_way: set[str] = set()
        self._changed = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="kubelet", daemon=True)
        pods.listeners.append(self._notice)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(5)

    def manage(self, namespace: str, startup_seconds: float = 0, crashing: Crashing | None = None) -> None:
        self._habits[namespace] = _Habits(startup_seconds, crashing)
        for pod in self._pods.in_namespace(namespace):
            self._notice(pod)

    def manage_all(self, startup_seconds: float = 0) -> None:
        """Start the pods that are created from now on, in every namespace."""
        self._habits_elsewhere = _Habits(startup_seconds)

    def release(self, namespace: str) -> None:
        """Start no more pods there, not even those that are waiting."""
        self._habits.pop(namespace, None)

    def _habits_in(self, namespace: str) -> _Habits | None:
        return self._habits.get(namespace, self._habits_elsewhere)

    def _notice(self, pod: SeenPod) -> None:
        with self._changed:
            if pod.pending and pod.uid not in self._under_way and (habits := self._habits_in(pod.namespace)):
                self._under_way.add(pod.uid)
                self._go_on(pod, time.monotonic(), life_of_a_pod(pod.containers, ago(0), *habits))

    def _go_on(self, pod: SeenPod, began: float, life: Iterator[tuple[float, Object]]) -> None:
        if step := next(life, None):
            self._schedule(_Update(began + step[0], pod.uid, pod, step[1], began, life))

    def _schedule(self, update: _Update) -> None:
        with self._changed:
            heapq.heappush(self._updates, update)
            self._changed.notify()

    def _next_due(self) -> _Update | None:
        with self._changed:
            while not self._stopping:
                wait = self._updates[0].due - time.monotonic() if self._updates else None
                if wait is not None and wait <= 0:
                    return heapq.heappop(self._updates)
                self._changed.wait(wait)
        return None

    def _run(self) -> None:
        while update := self._next_due():
            pod, seen, habits = update.pod, self._pods.get(update.uid), self._habits_in(update.pod.namespace)
            # A pod that someone else has moved on from Pending is theirs.
            if not (seen and habits and (seen.pending or habits.crashing)):
                self._under_way.discard(pod.uid)
                continue
            # The UID keeps the patch off a successor with the same name.
            changes = {"metadata": {"uid": pod.uid}, "status": update.status}
            try:
                self._api.patch(f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}/status", changes)
            except RequestError:
                self._schedule(update._replace(due=time.monotonic() + 0.5))
            else:
                self._go_on(pod, update.began, update.later)
