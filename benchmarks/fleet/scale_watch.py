"""Sees every change of a Deployment's replicas, and when it came."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from benchmarks.fleet.background import in_background
from benchmarks.fleet.workloads import REPLICAS
from trimtab.tools.sandbox.client import Api
from trimtab.tools.sandbox.processes import SandboxError

_DEPLOYMENTS = "/apis/apps/v1/deployments"


class Write(NamedTuple):
    time: float
    workload: str
    before: int
    after: int


@contextmanager
def scale_writes(api: Api, first_replicas: Mapping[str, int] | None = None) -> Iterator[deque[Write]]:
    """Yield a queue that fills while the block runs. Deployments that are not named must start with `REPLICAS`."""
    replicas = dict(first_replicas or {})
    writes: deque[Write] = deque()
    version = api.get(_DEPLOYMENTS, limit="1")["metadata"]["resourceVersion"]
    with in_background(partial(_follow, api, version, replicas, writes)):
        yield writes


def _follow(api: Api, version: str, replicas: dict[str, int], writes: deque[Write], stop: threading.Event) -> None:
    while not stop.is_set():
        # Short watches need no interrupting. The next one resumes within milliseconds, and misses nothing.
        query = {"watch": "true", "resourceVersion": version, "timeoutSeconds": "2"}
        with api.send("GET", _DEPLOYMENTS, query=query, stream=True) as stream:
            for event in map(json.loads, stream):
                body = event["object"]
                if event["type"] == "ERROR":
                    raise SandboxError(f"The watch on Deployments broke: {body['message']}")
                name, version = body["metadata"]["name"], body["metadata"]["resourceVersion"]
                before, after = replicas.pop(name, REPLICAS), body["spec"]["replicas"]
                if event["type"] != "DELETED":
                    replicas[name] = after
                    if after != before:
                        writes.append(Write(time.monotonic(), name, before, after))
