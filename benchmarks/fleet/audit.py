"""Counts requests as the API server receives them, from its audit log. Metrics requests pass through it too."""

import json
from pathlib import Path
from typing import NamedTuple

from trimtab.tools.sandbox.client import Object

_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "users": ["trimtab", "controller-manager"]}],
}


class Request(NamedTuple):
    # Such as "get deployments/scale" or "list pods.metrics.k8s.io".
    kind: str
    namespace: str | None


class AuditLog:
    def __init__(self, directory: Path) -> None:
        self._log, self._policy = directory / "audit.log", directory / "audit-policy.json"

    def api_server_flags(self) -> list[str]:
        self._policy.write_text(json.dumps(_POLICY))
        never_rotate = "--audit-log-maxsize=100000"
        return [f"--audit-policy-file={self._policy}", f"--audit-log-path={self._log}", never_rotate]

    def mark(self) -> int:
        return self._log.stat().st_size

    def between(self, start: int, end: int, user: str) -> list[Request]:
        """The requests whose lines began between two marks."""
        requests = []
        with self._log.open("rb") as log:
            if start:
                log.seek(start - 1)
                log.readline()
            while log.tell() < end:
                event = json.loads(log.readline())
                if event["user"]["username"] == user:
                    requests.append(_request(event))
        return requests


def _request(event: Object) -> Request:
    target = event.get("objectRef", {})
    resource = target.get("resource", "discovery")
    if target.get("apiGroup") == "metrics.k8s.io":
        resource += ".metrics.k8s.io"
    if "subresource" in target:
        resource += f"/{target['subresource']}"
    return Request(f"{event['verb']} {resource}", target.get("namespace"))
