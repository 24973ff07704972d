"""One reconcile of one ScaledObject or ScaledJob, from top to bottom: translate, apply, report."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from trimtab.api.keda import MADE_FOR_KEDA, NOT_SERVED_REASON
from trimtab.api.metric_source import covers
from trimtab.api.reasons import Reason
from trimtab.api.selector import Selector
from trimtab.concurrency.budgets import metered
from trimtab.concurrency.work_queue import Key
from trimtab.decide.storage import moment
from trimtab.keda.serve.made_sources import MadeSources
from trimtab.keda.serve.objects import (
    Definition,
    Json,
    KedaObject,
    Scaler,
    WireKeda,
    WireScaler,
    slim_keda,
    slim_scaler,
)
from trimtab.keda.serve.presence import KedaPresence
from trimtab.keda.serve.references import LiveInputs, References
from trimtab.keda.serve.status import status_patch
from trimtab.keda.serve.translation import (
    ORIGINAL_REPLICAS,
    RESTORES,
    ServingPlan,
    Translator,
    fault_in_words,
    has_spare_jobs,
    is_up_to_date,
)
from trimtab.keda.translate.pause import is_paused
from trimtab.kube.cache import Cache, NotReadyError
from trimtab.kube.client import METADATA_ONLY, ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.hpas import HPAS
from trimtab.kube.store import Store
from trimtab.kube.targets import TargetError, TargetKey, Targets, TargetUnreachableError
from trimtab.kube.wire import Subject
from trimtab.manifests.draft import Options
from trimtab.manifests.manifest import ManifestError
from trimtab.runtime.conditions import Problem
from trimtab.runtime.control_loop import AFTER_FAULT, ControlLoop, Due, Reconciler, Runtime
from trimtab.runtime.status_writer import Staleness
from trimtab.sources.metric_sources.keda_trust import KedaTrust

# Whatever a translation depends on announces its changes. This is for one that fails to.
_RESYNC_SECONDS = 300
_WHILE_RETIRING = 5
# Beside KEDA an event is the only record of a fault, and the API server keeps one for an hour.
_EVENT_INTERVAL = 1200
# As long as a scale-down waits for a busy pod.
_LONGEST_DRAIN = 6 * 3600
_PASSING = (404, 409, 429)
_TRANSFER = "scaledobject.keda.sh/transfer-hpa-ownership"


@dataclass(frozen=True)
class KedaServices:
    """What ScaledObjects and ScaledJobs share."""

    client: Client
    namespaces: Sequence[str]
    job_namespaces: Sequence[str]
    shard: Selector
    trust: KedaTrust
    presence: KedaPresence
    references: References
    sources: MadeSources
    targets: Targets
    runtime: Runtime


class Serving(NamedTuple):
    """How the latest reconcile of an object ended."""

    definition: Definition
    original_replicas: int | None
    # The generation of the scaler that has these settings.
    generation: int
    fault: str | None
    announced_at: float
    # How many reconciles in a row have ended in a fault.
    faults: int
    is_kedas: bool
    hpa_name: str

    @property
    def is_paused(self) -> bool:
        return is_paused(self.definition.annotations)


class _StatusPatch(NamedTuple):
    client: Client
    path: str
    patch: Json
    staleness: Staleness = Staleness.NEWS
    written_at: float = 0.0

    async def write(self) -> None:
        await self.client.request("PATCH", f"{self.path}/status", body=self.patch, accept=METADATA_ONLY)


class KedaReconciler(Reconciler):
    """`store` is that of the reconciler which acts on the scalers."""

    def __init__(self, shared: KedaServices, resource: Resource, store: Store[Any]) -> None:
        self._shared, self._client, self.resource, self._store = shared, shared.client, resource, store
        client, namespaces, ours = shared.client, shared.namespaces, f"{MADE_FOR_KEDA}={shared.client.namespace}"
        self.kind, self._time = resource.kind, asyncio.get_running_loop().time
        self.objects = Cache(client, resource, namespaces, WireKeda, slim_keda, self._on_object)
        self.scalers = Cache(client, store.resource, namespaces, WireScaler, slim_scaler, self._on_scaler, ours)
        self.outcomes: dict[Key, Serving] = {}
        self._loop = ControlLoop(shared.runtime, self, most_active=32, per_namespace=8)
        shared.presence.listeners.append(self._add_all)
        shared.sources.listeners.append(self._on_source_gone)
        shared.runtime.recorder.origins.append(self._origin_of)

    def keys(self) -> list[Key]:
        return [Key(namespace, name) for namespace, name, _ in (*self.objects.items(), *self.scalers.items())]

    def has(self, key: Key) -> bool:
        return bool(self.objects.get(*key) or self.scalers.get(*key))

    def begin_term(self) -> None:
        self.outcomes.clear()

    def forget(self, key: Key) -> None:
        self.outcomes.pop(key, None)
        self._shared.references.note_use((self.resource.kind, key), (), lambda: None)
        self._store.end_edit(key)

    def fail(self, key: Key, problem: Problem) -> Due:
        keda, scaler, last = self.objects.get(*key), self.scalers.get(*key), self.outcomes.get(key)
        if keda is None:
            return Due(self._time() + AFTER_FAULT.longest)
        original = last.original_replicas if last else keda.status.get("originalReplicaCount")
        return self._report(
            keda.definition,
            original,
            scaler.generation if scaler else 0,
            problem.message,
            is_kedas=last.is_kedas if last else keda.definition.is_held_by_keda,
        )

    async def reconcile(self, key: Key) -> Due:
        shared = self._shared
        self.objects.check(key.namespace)
        self.scalers.check(key.namespace)
        keda, scaler = self.objects.get(*key), self.scalers.get(*key)
        is_gone = keda is None or keda.definition.is_being_deleted
        if is_gone and scaler and shared.shard.matches(scaler.labels) and not await self._retire(key, scaler):
            return Due(self._time() + _WHILE_RETIRING)
        if keda is None or is_gone or not shared.shard.matches(keda.definition.labels):
            self.forget(key)
            return Due(self._time() + _RESYNC_SECONDS)

        definition, (original, why_unknown) = keda.definition, await self._original_replicas(keda, scaler)
        translator = Translator(definition, self._options_for(keda), self._client.namespace, original)
        fault, generation = None, 0
        try:
            plan = await self._translate(translator)
            # Once the scaler has acted, the count to go back to is lost.
            if why_unknown and not scaler and RESTORES in plan.scaler["metadata"]["annotations"]:
                raise ManifestError(f"restoreToOriginalReplicaCount needs the target's count first: {why_unknown}")
            await shared.sources.ensure(plan.sources, plan.secrets)
            generation = await self._apply(definition, scaler, plan.scaler)
        except ManifestError as error:
            fault = fault_in_words(error, definition)
        except ApiError as error:
            if not error.refused or error.status in _PASSING:
                raise
            fault = f"what it becomes was refused ({error})"
        if not (fault or translator.options.shadow) and scaler and definition.annotations.get(_TRANSFER) == "true":
            await self._take_over_hpa(definition, scaler)
        if fault and scaler:
            last_good = await metered(key.namespace, translator.last_good, scaler, fault)
            generation = await self._apply(definition, scaler, last_good)
        return self._report(definition, original, generation, fault, is_kedas=translator.options.shadow)

    # Translate

    def _options_for(self, keda: KedaObject) -> Options:
        trust = self._shared.trust
        return Options(
            shadow=self._shared.presence.claims(keda),
            keda_namespace=trust.operator_namespace,
            service_account=(self._client.namespace, ""),
            unattended=True,
            lends_identity=trust.lends_identity_to(keda.definition.key.namespace),
        )

    async def _original_replicas(self, keda: KedaObject, scaler: Scaler | None) -> tuple[int | None, str | None]:
        """The target's count before anything scaled it, or else why that cannot be read."""
        noted = keda.status.get("originalReplicaCount", scaler and scaler.annotations.get(ORIGINAL_REPLICAS))
        if str(noted).isdecimal():
            return int(str(noted)), None
        reference = keda.definition.manifest().get("spec", "scaleTargetRef")
        if not isinstance(reference, dict):
            return None, None
        try:
            resource, target = await self._target(keda.definition.key.namespace, reference)
            return (await self._shared.targets.scale(resource, target)).replicas, None
        except TargetError as error:
            return None, str(error)

    async def _target(self, namespace: str, reference: Json) -> tuple[Resource, TargetKey]:
        group = str(reference.get("apiVersion") or "apps/v1").rpartition("/")[0]
        kind = str(reference.get("kind") or "Deployment")
        resource = await self._shared.targets.resolve(group, kind)
        return resource, TargetKey(namespace, group, kind.lower(), str(reference.get("name")))

    async def _translate(self, translator: Translator) -> ServingPlan:
        """Each try shows what else it needs from the cluster."""
        key, references = translator.definition.key, self._shared.references
        if self.resource.kind == "ScaledJob" and not covers(self._shared.job_namespaces, key.namespace):
            raise ManifestError(
                "the controller may not create Jobs here; add the namespace to the chart's jobs.namespaces"
            )
        while True:
            inputs = LiveInputs(references)
            try:
                plan = await metered(key.namespace, translator.plan, inputs)
                if not inputs.missing:
                    return plan
            except ManifestError:
                if not inputs.missing:
                    raise
            finally:
                user, wake = (self.resource.kind, key), partial(self._loop.add, key)
                references.note_use(user, inputs.asked, wake, keeps_others=bool(inputs.missing))
            await references.fetch(inputs.missing)

    # Apply

    async def _apply(self, definition: Definition, scaler: Scaler | None, wanted: Json) -> int:
        """Returns the scaler's generation."""
        key, resource = definition.key, self._store.resource
        if scaler and is_up_to_date(scaler, wanted):
            self._check_standing(definition)
            self._store.end_edit(key)
            return scaler.generation
        if scaler is None:
            self._check_standing(definition)
            try:
                reply = await self._client.request("POST", resource.path(key.namespace), body=wanted)
            except ApiError as error:
                if error.status != 409:
                    raise
                reply = await self._replace(definition, wanted)
        else:
            reply = await self._replace(definition, wanted)
        edited = self._client.decode(reply)
        self._store.take_reply(edited)
        self._check_standing(definition)
        self._store.end_edit(key)
        return int(edited["metadata"]["generation"])

    async def _replace(self, definition: Definition, wanted: Json) -> bytes | bytearray:
        path = self._store.resource.path(*definition.key)
        found = self._client.decode(await self._client.request("GET", path, accept=METADATA_ONLY))["metadata"]
        if (found.get("labels") or {}).get(MADE_FOR_KEDA) != self._client.namespace:
            raise ManifestError(f"{wanted['kind']} {definition.key.name} exists, and was not made from it; delete that")
        self._check_standing(definition)
        metadata = wanted["metadata"] | {field: found.get(field) for field in ("resourceVersion", "finalizers")}
        return await self._client.request("PUT", path, body=wanted | {"metadata": metadata})

    def _check_standing(self, definition: Definition) -> None:
        latest = self.objects.get(*definition.key)
        if not (latest and latest.definition == definition):
            raise NotReadyError("its spec to stop changing")

    async def _take_over_hpa(self, definition: Definition, scaler: Scaler) -> None:
        """KEDA would overwrite the HPA of that name. It goes only once a scaler is waiting for its place."""
        reason, message = (scaler.keda_conditions and scaler.keda_conditions.failure) or ("", "")
        name = definition.hpa_name
        if reason != Reason.RIVAL_AUTOSCALER or not message.startswith(f"{HPAS.kind} {name} "):
            return
        try:
            await self._client.request("DELETE", HPAS.path(definition.key.namespace, name))
        except ApiError as error:
            if error.status != 404:
                raise
        else:
            self._shared.runtime.recorder.normal(definition.subject, "TookOverHpa", f"Deleted {HPAS.kind} {name}")

    async def _retire(self, key: Key, scaler: Scaler) -> bool:
        """False while the scaler has to stay, to drain or as the record of a count that cannot be restored yet."""
        try:
            # The watch of the objects may be behind that of the scalers.
            if "deletionTimestamp" not in (await self._client.get(self.resource.path(*key)))["metadata"]:
                raise NotReadyError
        except ApiError as error:
            if error.status != 404:
                raise
        original = scaler.annotations.get(ORIGINAL_REPLICAS, "")
        restores = (
            RESTORES in scaler.annotations and original.isdecimal() and not self._shared.presence.runs_in(key.namespace)
        )
        if restores and not await self._restore(key, scaler, int(original)):
            return False
        is_ours = scaler.spec.get("mode") != "Shadow" and not self._shared.presence.runs_in(key.namespace)
        if is_ours and has_spare_jobs(scaler.spec) and not scaler.is_drained:
            if "drainUntil" not in scaler.spec:
                until = moment(int(self._client.clock.now()) + _LONGEST_DRAIN).isoformat()
                path = self._store.resource.path(*key)
                body = await self._client.get(path)
                body["spec"] |= {"drainUntil": until, "mode": "Active"}
                await self._client.request("PUT", path, body=body, accept=METADATA_ONLY)
            return False
        options = {"preconditions": {"uid": scaler.uid}}
        await self._client.request("DELETE", self._store.resource.path(*key), body=options)
        await self._store.fetch(key)
        self.scalers.remove(*key)
        return True

    async def _restore(self, key: Key, scaler: Scaler, replicas: int) -> bool:
        runtime = self._shared.runtime
        try:
            resource, target = await self._target(key.namespace, scaler.spec["scaleTargetRef"])
            scale = await self._shared.targets.read(resource, target)
        except TargetUnreachableError:
            raise NotReadyError("its target's Scale") from None
        except TargetError:  # there is nothing to restore
            return True
        override, change = runtime.overrides.of(key), replicas - scale.replicas
        if override and (override.action == "Pin" or override.forbids(change)):
            message = f"the count goes back to {replicas} when ScalingOverride {override.name} ends"
            runtime.recorder.warning(Subject(self._store.resource.kind, *key, scaler.uid), Reason.FROZEN, message)
            return False
        self._store.expect_edit(key)
        await self._shared.targets.write(resource, scale, replicas, runtime.gate.guard_count(key, change, override))
        return True

    # Report

    def _report(
        self, definition: Definition, original: int | None, generation: int, fault: str | None, *, is_kedas: bool
    ) -> Due:
        key, now = definition.key, self._time()
        last = self.outcomes.get(key)
        is_repeat = last and (last.definition.uid, last.fault) == (definition.uid, fault)
        announced_at = last.announced_at if last and is_repeat and now < last.announced_at + _EVENT_INTERVAL else now
        if fault and announced_at == now:
            self._shared.runtime.recorder.warning(definition.subject, NOT_SERVED_REASON, fault)
        faults = (last.faults + 1 if last else 1) if fault else 0
        self._store.end_edit(key)
        hpa = definition.hpa_name if self.kind == "ScaledObject" else ""
        self.outcomes[key] = Serving(definition, original, generation, fault, announced_at, faults, is_kedas, hpa)
        return Due(now + (AFTER_FAULT.after(faults) if fault else _RESYNC_SECONDS * (1 + random.random())))

    def status(self, key: Key) -> _StatusPatch | None:
        keda, scaler, outcome = self.objects.get(*key), self.scalers.get(*key), self.outcomes.get(key)
        if not (keda and outcome and outcome.definition == keda.definition):
            return None
        if self._shared.presence.claims(keda) or (scaler.generation if scaler else 0) != outcome.generation:
            return None
        status = status_patch(keda, scaler, outcome.fault, outcome.original_replicas, self._client.clock.now())
        # With the version, so that it fails if KEDA has taken the object back.
        patch = {"metadata": {"resourceVersion": keda.resource_version}, "status": status}
        return _StatusPatch(self._client, self.resource.path(*key), patch) if status else None

    def _origin_of(self, subject: Subject) -> Subject | None:
        """The object that a scaler was made from, unless that is still KEDA's."""
        key = Key(subject.namespace, subject.name)
        keda, scaler = self.objects.get(*key), self.scalers.get(*key)
        is_ours = keda and scaler and scaler.uid == subject.uid and not keda.definition.is_held_by_keda
        return keda.definition.subject if keda and is_ours else None

    # What starts a reconcile

    def _add_all(self) -> None:
        for key in self.keys():
            self._loop.add(key)

    def _on_object(self, namespace: str, name: str, old: KedaObject | None, new: KedaObject | None) -> None:
        key = Key(namespace, name)
        self._shared.presence.note_change(namespace, old, new)
        if old and new and old.definition == new.definition:
            return self._loop.statuses.update(key)
        # Flagger lifts a pause and at once raises the count itself. The pause must not undo that.
        if old:
            self._store.expect_edit(key)
        return self._loop.add(key)

    def _on_scaler(self, namespace: str, name: str, old: Scaler | None, new: Scaler | None) -> None:
        key = Key(namespace, name)
        outcome = self.outcomes.get(key)
        is_our_creation = not old and new and outcome and outcome.generation == new.generation
        is_only_status = old and new and old._replace(keda_conditions=None) == new._replace(keda_conditions=None)
        # A failure may be that of a Secret which someone has deleted, or of a target that has only now appeared.
        was_failing = any(each and each.keda_conditions and each.keda_conditions.failure for each in (old, new))
        if (is_our_creation or is_only_status) and not was_failing:
            return self._loop.statuses.update(key)
        return self._loop.add(key)

    def _on_source_gone(self, source: Key) -> None:
        for namespace, name, scaler in self.scalers.items():
            if any(Key(home or namespace, each) == source for home, each in scaler.sources):
                self._loop.add(Key(namespace, name))
