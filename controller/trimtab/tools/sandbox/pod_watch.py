"""A live view of every pod, for the stand-ins of the kubelet and the metrics server."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import urllib3

from trimtab.tools.sandbox.client import Api, Object, RequestError
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL

_ALL_PODS = "/api/v1/pods"


@dataclass(frozen=True, slots=True)
class SeenPod:
    namespace: str
    name: str
    uid: str
    labels: dict[str, str]
    containers: tuple[str, ...]
    pending: bool
    ready: bool
    # Of a pod that is terminating.
    grace_seconds: int | None = None

    @classmethod
    def of(cls, body: Object) -> Self:
        metadata, status = body["metadata"], body["status"]
        live = "deletionTimestamp" not in metadata
        ready = any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", ()))
        return cls(
            metadata["namespace"],
            metadata["name"],
            metadata["uid"],
            metadata.get("labels", {}),
            tuple(container["name"] for container in body["spec"]["containers"]),
            pending=live and status.get("phase") == "Pending",
            ready=live and ready and status.get("phase") == "Running",
            grace_seconds=metadata.get("deletionGracePeriodSeconds"),
        )

    @property
    def workload(self) -> tuple[str, str | None]:
        return self.namespace, self.labels.get(WORKLOAD_LABEL)


class PodWatch:
    """Follows the pods from a background thread, also across restarts of the API server."""

    def __init__(self, api: Api) -> None:
        self.listeners: list[Callable[[SeenPod], None]] = []
        self._api = api
        self._lock = threading.Lock()
        self._by_uid: dict[str, SeenPod] = {}
        self._by_workload: defaultdict[tuple[str, str | None], dict[str, SeenPod]] = defaultdict(dict)
        self._stream: urllib3.BaseHTTPResponse | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="pod-watch", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._stream:
            with suppress(OSError, RuntimeError, ValueError):  # it has ended by itself
                self._stream.shutdown()
        self._thread.join(5)

    def of_workload(self, namespace: str, workload: str) -> list[SeenPod]:
        with self._lock:
            return list(self._by_workload.get((namespace, workload), {}).values())

    def workloads(self) -> list[tuple[str, str]]:
        """The namespace and name of each workload that has a pod."""
        with self._lock:
            return [(namespace, name) for namespace, name in self._by_workload if name]

    def in_namespace(self, namespace: str) -> list[SeenPod]:
        with self._lock:
            return [pod for pod in self._by_uid.values() if pod.namespace == namespace]

    def get(self, uid: str) -> SeenPod | None:
        with self._lock:
            return self._by_uid.get(uid)

    def _run(self) -> None:
        while not self._stopping.is_set():
            with suppress(RequestError, urllib3.exceptions.HTTPError, json.JSONDecodeError):
                self._watch(self._list())
            self._stopping.wait(0.2)

    def _list(self) -> str:
        gone = set(self._by_uid)
        query = {"limit": "2000"}
        while True:
            page = self._api.get(_ALL_PODS, **query)
            for pod in map(SeenPod.of, page["items"]):
                gone.discard(pod.uid)
                self._replace(pod.uid, pod)
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                break
        for uid in gone:
            self._replace(uid, None)
        return str(page["metadata"]["resourceVersion"])

    def _watch(self, version: str) -> None:
        query = {"watch": "true", "resourceVersion": version}
        with self._api.send("GET", _ALL_PODS, query=query, stream=True) as self._stream:
            if self._stopping.is_set():
                return
            for event in map(json.loads, self._stream):
                if event["type"] == "ERROR":
                    return
                pod = SeenPod.of(event["object"])
                self._replace(pod.uid, None if event["type"] == "DELETED" else pod)

    def _replace(self, uid: str, pod: SeenPod | None) -> None:
        with self._lock:
            if previous := self._by_uid.pop(uid, None):
                del self._by_workload[previous.workload][uid]
                if not self._by_workload[previous.workload]:
                    del self._by_workload[previous.workload]
            if pod:
                self._by_uid[uid] = self._by_workload[pod.workload][uid] = pod
        if pod:
            for listener in self.listeners:
                listener(pod)
