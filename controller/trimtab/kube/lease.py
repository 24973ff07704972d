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

from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource

LEASES = Resource("coordination.k8s.io", "v1", "leases", "Lease")
DURATION = 15
# We stop writing this long after our last renewal was sent, well before anyone may take over.
RENEW_DEADLINE = 10.0
RETRY = 2.0
log = structlog.get_logger()


class Lease:
    def __init__(self, client: Client, name: str, on_acquired: Callable[[], None]) -> None:
        self._client, self._name, self._on_acquired = client, name, on_acquired
        client.lease = f"{client.namespace}/{name}"
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._held_until, self._leading = 0.0, False
        # The Lease as we last wrote it, while we may still be its holder.
        self._ours: dict[str, Any] | None = None
        self._seen_spec: dict[str, Any] = {}
        self._free_at = 0.0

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
        if spec.get("holderIdentity") != self._identity:
            if spec.get("holderIdentity"):
                self._held_until = 0.0
            if time.monotonic() < self._free_at:
                return
            transitions = spec["leaseTransitions"] + 1 if "leaseTransitions" in spec else 0
            spec = {"holderIdentity": self._identity, "acquireTime": self._stamp(), "leaseTransitions": transitions}

        lease |= {"spec": spec | {"leaseDurationSeconds": DURATION, "renewTime": self._stamp()}}
        sent = time.monotonic()
        self._ours = await self._send("PUT" if "resourceVersion" in lease["metadata"] else "POST", lease)
        # The Lease may have lapsed while this renewal was under way. Whatever fell due then was not done.
        self._note_if_lost()
        self._held_until = sent + RENEW_DEADLINE
        if self.held() and not self._leading:
            self._leading = True
            log.info("leading", lease=self._name, identity=self._identity)
            self._on_acquired()

    def _note_if_lost(self) -> None:
        if self._leading and not self.held():
            self._leading = False
            log.warning("lost the Lease; standing by", lease=self._name)

    async def _read(self) -> dict[str, Any]:
        try:
            lease = await self._send("GET", None)
        except ApiError as error:
            if error.status != 404:
                raise
            # The holder of a deleted Lease may not know yet, so its time still has to run out.
            return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": self._name}}
        spec = lease.get("spec", {})
        if spec != self._seen_spec:
            taken = spec.get("holderIdentity") not in (None, "", self._identity)
            self._seen_spec = spec
            self._free_at = time.monotonic() + spec.get("leaseDurationSeconds", DURATION) if taken else 0.0
        return lease

    async def _send(self, method: str, lease: dict[str, Any] | None) -> dict[str, Any]:
        path = LEASES.path(self._client.namespace, None if method == "POST" else self._name)
        reply = await self._client.request(method, path, body=lease, timeout=RENEW_DEADLINE / 2)
        result: dict[str, Any] = self._client.decode(reply)
        return result

    def _stamp(self) -> str:
        return datetime.fromtimestamp(self._client.clock.now(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
