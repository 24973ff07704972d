"""Leader election on a Lease. Expiry is judged on our own monotonic clock, never on the stamps in the Lease."""

import asyncio
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import structlog

from trimtab.api import LEASE_FAULT
from trimtab.kube.client import ApiError, Client, unguarded
from trimtab.kube.discovery import Resource
from trimtab.kube.wire import is_newer

LEASES = Resource("coordination.k8s.io", "v1", "leases", "Lease")
DURATION = 15
# We stop writing this long after our last renewal was sent, well before anyone may take over.
RENEW_DEADLINE = 10.0
RETRY = 2.0
log = structlog.get_logger()


class Lease:
    """`fault` says what keeps this process from working, if anything does. The Lease shows it to `trimtab status`."""

    def __init__(
        self, client: Client, name: str, on_acquired: Callable[[], None], fault: Callable[[], str | None]
    ) -> None:
        self._client, self._name, self._on_acquired, self._fault = client, name, on_acquired, fault
        client.lease = f"{client.namespace}/{name}"
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._held_until, self._leading, self._terms = 0.0, False, 0
        # The Lease as we last wrote it, while we may still be its holder.
        self._ours: dict[str, Any] | None = None
        self._seen_spec: dict[str, Any] = {}
        self._free_at = 0.0
        # The latest version that we have seen, and the client's count of restores then.
        self._version, self._restores = "", 0

    def term(self) -> int:
        """Another number each time that we begin to lead, and 0 while we do not."""
        return self._terms if self.held() else 0

    def held(self) -> bool:
        return time.monotonic() < self._held_until

    async def run(self) -> None:
        last_error = None
        while True:
            try:
                await self._campaign()
                last_error = None
            except ApiError as error:
                self._ours = None
                if error.status not in (409, last_error):
                    log.warning("cannot take or renew the Lease", lease=self._name, error=str(error))
                last_error = error.status
            self._note_if_lost()
            until_free = self._free_at - time.monotonic()
            await asyncio.sleep(RETRY / 4 if last_error else until_free if 0 < until_free < RETRY else RETRY)

    async def release(self) -> None:
        """Let a successor start at once. Call it after `run` and all writing have stopped."""
        held, self._held_until = self.held(), 0.0
        if held:
            with suppress(ApiError):
                lease = await self._send("GET", None)
                if lease["spec"].get("holderIdentity") == self._identity:
                    await self._send("PUT", lease | {"spec": lease["spec"] | {"holderIdentity": None}})

    async def _campaign(self) -> None:
        lease = self._ours or await self._read()
        spec = lease.get("spec", {})
        if spec.get("holderIdentity") not in (None, "", self._identity):
            self._held_until = 0.0
        if time.monotonic() < self._free_at:
            return
        if spec.get("holderIdentity") != self._identity:
            transitions = spec["leaseTransitions"] + 1 if "leaseTransitions" in spec else 0
            spec = {"holderIdentity": self._identity, "acquireTime": self._stamp(), "leaseTransitions": transitions}

        lease |= {"spec": spec | {"leaseDurationSeconds": DURATION, "renewTime": self._stamp()}}
        annotations = {**(lease["metadata"].get("annotations") or {}), LEASE_FAULT: self._fault()}
        lease["metadata"]["annotations"] = {name: text for name, text in annotations.items() if text is not None}
        sent = time.monotonic()
        self._ours = await self._send("PUT" if "resourceVersion" in lease["metadata"] else "POST", lease)
        # The Lease may have lapsed while this renewal was under way. Whatever fell due then was not done.
        self._note_if_lost()
        self._held_until = sent + RENEW_DEADLINE
        if self.held() and not self._leading:
            self._leading, self._terms = True, self._terms + 1
            log.info("leading", lease=self._name, identity=self._identity)
            self._on_acquired()

    def _note_if_lost(self) -> None:
        if self._leading and not self.held():
            self._leading = False
            log.warning("lost the Lease; standing by", lease=self._name)

    async def _read(self) -> dict[str, Any]:
        version, restores = self._version, self._restores
        try:
            lease = await self._send("GET", None)
        except ApiError as error:
            if error.status != 404:
                raise
            # The holder of a deleted Lease may not know yet, and may have taken it since we last looked.
            if self._version and not self.held():
                self._version, self._free_at = "", time.monotonic() + DURATION
            return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": self._name}}
        spec = lease.get("spec", {})
        is_restored = is_newer(version, self._version)
        if is_restored and restores == self._client.restores:
            self._client.note_restore()
        if spec != self._seen_spec or is_restored:
            taken = spec.get("holderIdentity") not in (None, "", self._identity)
            # A Lease from a backup names a holder of the past. The last one may still be writing.
            taken = taken or (is_restored and not self.held())
            self._seen_spec = spec
            self._free_at = time.monotonic() + spec.get("leaseDurationSeconds", DURATION) if taken else 0.0
        return lease

    async def _send(self, method: str, lease: dict[str, Any] | None) -> dict[str, Any]:
        path = LEASES.path(self._client.namespace, None if method == "POST" else self._name)
        reply = await self._client.request(method, path, body=lease, timeout=RENEW_DEADLINE / 2, guard=unguarded)
        result: dict[str, Any] = self._client.decode(reply)
        self._version, self._restores = result["metadata"]["resourceVersion"], self._client.restores
        return result

    def _stamp(self) -> str:
        return datetime.fromtimestamp(self._client.clock.now(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
