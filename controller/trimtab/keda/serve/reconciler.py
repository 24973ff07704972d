"""One reconcile of one ScaledObject or ScaledJob, from top to bottom: translate, apply, report."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import structlog

from trimtab.api.keda import MADE_FOR_KEDA, NOT_SERVED_REASON
from trimtab.api.metric_source import covers
from trimtab.api.selector import Selector
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.keda.serve.made_sources import MadeSources
from trimtab.keda.serve.objects import Json, KedaObject, Scaler, WireKeda, WireScaler, Written, slim_keda, slim_scaler
from trimtab.keda.serve.presence import KedaPresence
from trimtab.keda.serve.references import LiveInputs, References
from trimtab.keda.serve.status import status_patch
from trimtab.keda.serve.translation import ORIGINAL_REPLICAS, RESTORES, Plan, Translator, fault_in_words, is_up_to_date
from trimtab.kube.cache import Cache, NotReadyError, UnavailableError
from trimtab.kube.client import METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.store import Store
from trimtab.kube.targets import TargetError, TargetKey, Targets, TargetUnreachableError
from trimtab.manifests.draft import Options
from trimtab.manifests.manifest import ManifestError
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.status_queue import StatusQueue
from trimtab.runtime.write_gate import Urgency, WriteGate
from trimtab.sources.metric_sources.keda_trust import KedaTrust

_WHILE_NOT_READY = Backoff(0.05, 2)
_AFTER_FAULT = Backoff(1, 30)
# Beside KEDA an event is the only record of a fault, and the API server keeps one for an hour.
_EVENT_INTERVAL = 1200
_PASSING = (404, 409, 429)
log = structlog.get_logger()


@dataclass(frozen=True)
class Shared:
    """By ScaledObjects and ScaledJobs."""

    client: Client
    namespaces: Sequence[str]
    job_namespaces: Sequence[str]
    shard: Selector
    trust: KedaTrust
    presence: KedaPresence
    references: References
    sources: MadeSources
    targets: Targets
    gate: WriteGate
    recorder: EventRecorder
    leading: Callable[[], bool]


class Outcome(NamedTuple):
    written: Written
    original_replicas: int | None
    # The generation of the scaler that has these settings.
    generation: int
    fault: str | None
    announced_at: float


class KedaReconciler:
    """`store` is that of the reconciler which acts on the scalers."""

    def __init__(self, shared: Shared, resource: Resource, store: Store[Any]) -> None:
        self._shared, self._client, self.resource, self._store = shared, shared.client, resource, store
        client, namespaces, ours = shared.client, shared.namespaces, f"{MADE_FOR_KEDA}={shared.client.namespace}"
        self.objects = Cache(client, resource, namespaces, WireKeda, slim_keda, self._on_object)
        self.scalers = Cache(client, store.resource, namespaces, WireScaler, slim_scaler, self._on_scaler, ours)
        self.queue = WorkQueue(self._work_on, most_active=32, per_namespace=8)
        self.statuses = StatusQueue(self._write_status, 1)
        self.outcomes: dict[Key, Outcome] = {}
        shared.presence.listeners.append(self.add_all)
        shared.sources.listeners.append(self._on_source_gone)

    def add_all(self) -> None:
        for namespace, name, _ in (*self.objects.items(), *self.scalers.items()):
            self.queue.add(Key(namespace, name))

    async def _work_on(self, key: Key) -> None:
        if not self._shared.leading():
            self.outcomes.pop(key, None)
            return self._store.end_edit(key)
        try:
            await self._reconcile(key)
        except (NotReadyError, UnavailableError):
            self.queue.add_after_failure(key, _WHILE_NOT_READY)
        except ApiError as error:
            if error.status not in _PASSING:
                log.warning("cannot serve", error=str(error), **{self.resource.kind.lower(): str(key)})
            self.queue.add_after_failure(key, _WHILE_NOT_READY if error.status in _PASSING else _AFTER_FAULT)
        except Exception:
            log.exception("cannot serve", **{self.resource.kind.lower(): str(key)})
            self.queue.add_after_failure(key, _AFTER_FAULT)
        return None

    async def _reconcile(self, key: Key) -> None:
        shared = self._shared
        self.objects.check(key.namespace)
        self.scalers.check(key.namespace)
        keda, scaler = self.objects.get(*key), self.scalers.get(*key)
        if keda is None or keda.written.is_being_deleted:
            if scaler and shared.shard.matches(scaler.labels):
                await self._retire(key, scaler)
            return self._forget(key)
        if not shared.shard.matches(keda.written.labels):
            return self._forget(key)

        written, (original, why_unknown) = keda.written, await self._original_replicas(keda, scaler)
        translator = Translator(written, self._options_for(written), self._client.namespace, original)
        fault, generation = None, 0
        try:
            plan = await self._translate(translator)
            # Once the scaler has acted, the count to go back to is lost.
            if why_unknown and not scaler and RESTORES in plan.scaler["metadata"]["annotations"]:
                raise ManifestError(f"restoreToOriginalReplicaCount needs the target's count first: {why_unknown}")
            await shared.sources.ensure(plan.sources, plan.secrets)
            generation = await self._apply(written, scaler, plan.scaler)
        except ManifestError as error:
            fault = fault_in_words(error, written)
        except ApiError as error:
            if not error.refused or error.status in _PASSING:
                raise
            fault = f"what it becomes was refused ({error})"
        if fault and scaler:
            generation = await self._apply(written, scaler, translator.last_good(scaler, fault))
        return self._report(written, original, generation, fault)

    # Translate

    def _is_kedas(self, written: Written) -> bool:
        """The finalizer stays while KEDA restarts, and the Lease covers an object that KEDA has yet to see."""
        return self._shared.presence.is_running() or written.is_held_by_keda

    def _options_for(self, written: Written) -> Options:
        trust = self._shared.trust
        return Options(
            shadow=self._is_kedas(written),
            keda_namespace=trust.operator_namespace,
            service_account=(self._client.namespace, ""),
            unattended=True,
            lends_identity=trust.lends_identity_to(written.key.namespace),
        )

    async def _original_replicas(self, keda: KedaObject, scaler: Scaler | None) -> tuple[int | None, str | None]:
        """The target's count before anything scaled it, or else why that cannot be read."""
        noted = keda.status.get("originalReplicaCount", scaler and scaler.annotations.get(ORIGINAL_REPLICAS))
        if str(noted).isdecimal():
            return int(str(noted)), None
        reference = keda.written.manifest().get("spec", "scaleTargetRef")
        if not isinstance(reference, dict):
            return None, None
        try:
            resource, target = await self._target(keda.written.key.namespace, reference)
            return (await self._shared.targets.scale(resource, target)).replicas, None
        except TargetError as error:
            return None, str(error)

    async def _target(self, namespace: str, reference: Json) -> tuple[Resource, TargetKey]:
        group = str(reference.get("apiVersion") or "apps/v1").rpartition("/")[0]
        kind = str(reference.get("kind") or "Deployment")
        resource = await self._shared.targets.resolve(group, kind)
        return resource, TargetKey(namespace, group, kind.lower(), str(reference.get("name")))

    async def _translate(self, translator: Translator) -> Plan:
        """Each try shows what else it needs from the cluster."""
        key, references = translator.written.key, self._shared.references
        if self.resource.kind == "ScaledJob" and not covers(self._shared.job_namespaces, key.namespace):
            raise ManifestError(
                "the controller may not create Jobs here; add the namespace to the chart's jobs.namespaces"
            )
        while True:
            inputs = LiveInputs(references)
            try:
                plan = translator.plan(inputs)
                if not inputs.missing:
                    return plan
            except ManifestError:
                if not inputs.missing:
                    raise
            finally:
                user, wake = (self.resource.kind, key), partial(self.queue.add, key)
                references.note_use(user, inputs.asked, wake, keeps_others=bool(inputs.missing))
            await references.fetch(inputs.missing)

    # Apply

    async def _apply(self, written: Written, scaler: Scaler | None, wanted: Json) -> int:
        """Returns the scaler's generation."""
        key, resource = written.key, self._store.resource
        if scaler and is_up_to_date(scaler, wanted):
            self._check_standing(written)
            self._store.end_edit(key)
            return scaler.generation
        if scaler is None:
            self._check_standing(written)
            try:
                reply = await self._client.request("POST", resource.path(key.namespace), body=wanted)
            except ApiError as error:
                if error.status != 409:
                    raise
                reply = await self._replace(written, wanted)
        else:
            reply = await self._replace(written, wanted)
        edited = self._client.decode(reply)
        self._store.take_reply(edited)
        self._check_standing(written)
        self._store.end_edit(key)
        return int(edited["metadata"]["generation"])

    async def _replace(self, written: Written, wanted: Json) -> bytearray:
        path = self._store.resource.path(*written.key)
        found = self._client.decode(await self._client.request("GET", path, accept=METADATA_ONLY))["metadata"]
        if (found.get("labels") or {}).get(MADE_FOR_KEDA) != self._client.namespace:
            raise ManifestError(f"{wanted['kind']} {written.key.name} exists, and was not made from it; delete that")
        self._check_standing(written)
        metadata = wanted["metadata"] | {field: found.get(field) for field in ("resourceVersion", "finalizers")}
        return await self._client.request("PUT", path, body=wanted | {"metadata": metadata})

    def _check_standing(self, written: Written) -> None:
        latest = self.objects.get(*written.key)
        if not (latest and latest.written == written and self._shared.leading()):
            raise NotReadyError

    async def _retire(self, key: Key, scaler: Scaler) -> None:
        try:
            # The watch of the objects may be behind that of the scalers.
            if "deletionTimestamp" not in (await self._client.get(self.resource.path(*key)))["metadata"]:
                raise NotReadyError
        except ApiError as error:
            if error.status != 404:
                raise
        original = scaler.annotations.get(ORIGINAL_REPLICAS, "")
        if RESTORES in scaler.annotations and original.isdecimal() and not self._shared.presence.is_running():
            self._store.expect_edit(key)
            await self._restore(key.namespace, scaler.spec["scaleTargetRef"], int(original))
        options = {"preconditions": {"uid": scaler.uid}}
        await self._client.request("DELETE", self._store.resource.path(*key), body=options)
        await self._store.fetch(key)
        self.scalers.remove(*key)

    async def _restore(self, namespace: str, reference: Json, replicas: int) -> None:
        try:
            resource, target = await self._target(namespace, reference)
            scale = await self._shared.targets.read(resource, target)
        except TargetUnreachableError:
            raise NotReadyError from None
        except TargetError:  # there is nothing to restore
            return
        await self._shared.targets.write(resource, scale, replicas)

    # Report

    def _report(self, written: Written, original: int | None, generation: int, fault: str | None) -> None:
        key, now = written.key, asyncio.get_running_loop().time()
        last = self.outcomes.get(key)
        is_repeat = last and (last.written.uid, last.fault) == (written.uid, fault)
        announced_at = last.announced_at if last and is_repeat and now < last.announced_at + _EVENT_INTERVAL else now
        if fault:
            if announced_at == now:
                self._shared.recorder.warning(written.subject, NOT_SERVED_REASON, fault)
            self.queue.add_after_failure(key, _AFTER_FAULT)
        else:
            self.queue.reset_backoff(key)
        self._store.end_edit(key)
        self.outcomes[key] = Outcome(written, original, generation, fault, announced_at)
        self._queue_status(key)

    def _queue_status(self, key: Key) -> None:
        if self._status_patch(key):
            self.statuses.add_news(key)

    def _status_patch(self, key: Key) -> Json | None:
        keda, scaler, outcome = self.objects.get(*key), self.scalers.get(*key), self.outcomes.get(key)
        if not (keda and outcome and outcome.written == keda.written and self._shared.leading()):
            return None
        if self._is_kedas(keda.written) or (scaler.generation if scaler else 0) != outcome.generation:
            return None
        status = status_patch(keda, scaler, outcome.fault, outcome.original_replicas, self._client.clock.now())
        # With the version, so that it fails if KEDA has taken the object back.
        return {"metadata": {"resourceVersion": keda.resource_version}, "status": status} if status else None

    async def _write_status(self, key: Key) -> bool:
        async with self._shared.gate.slot(Urgency.STATUS, key.namespace):
            if patch := self._status_patch(key):
                try:
                    path = f"{self.resource.path(*key)}/status"
                    await self._client.request("PATCH", path, body=patch, accept=METADATA_ONLY)
                except ApiError as error:
                    if error.status not in _PASSING:
                        log.warning("cannot write the status", error=str(error), object=str(key))
                    return False
        return True

    def _forget(self, key: Key) -> None:
        self.outcomes.pop(key, None)
        self._shared.references.note_use((self.resource.kind, key), (), lambda: None)
        self._store.end_edit(key)
        self.queue.forget(key)
        self.statuses.forget(key)

    # What starts a reconcile

    def _on_object(self, namespace: str, name: str, old: KedaObject | None, new: KedaObject | None) -> None:
        key = Key(namespace, name)
        if old and new and old.written == new.written:
            return self._queue_status(key)
        # Flagger lifts a pause and at once raises the count itself. The pause must not undo that.
        if old:
            self._store.expect_edit(key)
        return self.queue.add(key)

    def _on_scaler(self, namespace: str, name: str, old: Scaler | None, new: Scaler | None) -> None:
        key = Key(namespace, name)
        outcome = self.outcomes.get(key)
        is_our_creation = not old and new and outcome and outcome.generation == new.generation
        is_only_health = old and new and old._replace(health=None) == new._replace(health=None)
        # A failure may be that of a Secret which someone has deleted, or of a target that has only now appeared.
        was_failing = any(each and each.health and each.health.failure for each in (old, new))
        if (is_our_creation or is_only_health) and not was_failing:
            return self._queue_status(key)
        return self.queue.add(key)

    def _on_source_gone(self, source: Key) -> None:
        for namespace, name, scaler in self.scalers.items():
            if any(Key(home or namespace, each) == source for home, each in scaler.sources):
                self.queue.add(Key(namespace, name))
