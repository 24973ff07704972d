"""Stands in for the kubelet: nothing runs, but pods turn Running and Ready."""

import heapq
import threading
import time
from datetime import datetime
from typing import NamedTuple, Self

from trimtab.tools.sandbox.client import Api, RequestError
from trimtab.tools.sandbox.pod_watch import PodWatch, SeenPod
from trimtab.tools.sandbox.pods import ago, pod_status


class _Start(NamedTuple):
    due: float
    uid: str
    namespace: str
    name: str
    began: datetime


class Kubelet:
    """Starts the Pending pods of the namespaces that it is told to manage, and leaves all others as they are."""

    def __init__(self, api: Api, pods: PodWatch) -> None:
        self._api = api
        self._pods = pods
        self._startup_seconds: dict[str, float] = {}
        self._startup_seconds_elsewhere: float | None = None
        self._starts: list[_Start] = []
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

    def manage(self, namespace: str, startup_seconds: float = 0) -> None:
        self._startup_seconds[namespace] = startup_seconds
        for pod in self._pods.in_namespace(namespace):
            self._notice(pod)

    def manage_all(self, startup_seconds: float = 0) -> None:
        """Start the pods that are created from now on, in every namespace."""
        self._startup_seconds_elsewhere = startup_seconds

    def release(self, namespace: str) -> None:
        """Start no more pods there, not even those that are waiting."""
        self._startup_seconds.pop(namespace, None)

    def _delay_in(self, namespace: str) -> float | None:
        return self._startup_seconds.get(namespace, self._startup_seconds_elsewhere)

    def _notice(self, pod: SeenPod) -> None:
        delay = self._delay_in(pod.namespace)
        if pod.pending and delay is not None:
            self._schedule(_Start(time.monotonic() + delay, pod.uid, pod.namespace, pod.name, ago(0)))

    def _schedule(self, start: _Start) -> None:
        with self._changed:
            heapq.heappush(self._starts, start)
            self._changed.notify()

    def _next_due(self) -> _Start | None:
        with self._changed:
            while not self._stopping:
                wait = self._starts[0].due - time.monotonic() if self._starts else None
                if wait is not None and wait <= 0:
                    return heapq.heappop(self._starts)
                self._changed.wait(wait)
        return None

    def _run(self) -> None:
        while start := self._next_due():
            if self._delay_in(start.namespace) is None or not self._pods.is_pending(start.uid):
                continue
            # The UID keeps the patch off a successor with the same name.
            changes = {"metadata": {"uid": start.uid}, "status": pod_status("Running", True, start.began, ago(0))}
            try:
                self._api.patch(f"/api/v1/namespaces/{start.namespace}/pods/{start.name}/status", changes)
            except RequestError:
                self._schedule(start._replace(due=time.monotonic() + 0.5))
