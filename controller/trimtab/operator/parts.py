"""What the controller offers each reconciler beside the Autoscaler's, and what it asks of it."""

from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from prometheus_client.registry import Collector

from trimtab.kube.client import Client
from trimtab.kube.store import Store
from trimtab.operator.settings import Settings
from trimtab.runtime.controls import Overrides, Policies
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.write_gate import WriteGate
from trimtab.sources.readers import Readers


@dataclass(frozen=True)
class Services:
    client: Client
    settings: Settings
    gate: WriteGate
    recorder: EventRecorder
    readers: Readers
    leading: Callable[[], bool]
    overrides: Overrides
    policies: Policies


class Part(Protocol):
    """It must not keep Autoscalers from working, as when its CRD or its rights are missing."""

    def stores(self) -> Iterable[Store[Any]]:
        """Those that kopf is to feed."""

    def collectors(self) -> Iterable[Collector]: ...

    def tasks(self) -> Iterable[Coroutine[Any, Any, None]]:
        """They run on a standby too, until the controller stops."""

    def take_over(self) -> None:
        """This process has begun to lead."""

    async def flush(self) -> None:
        """Write what can still be written at a stop."""
