"""One reconcile of one Autoscaler, from top to bottom: observe, decide, commit, report."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.pod import Pod
from trimtab.api.reasons import Reason
from trimtab.api.scale import InvalidScaleError, Scale, Violation
from trimtab.autoscaler.forecast.forecasts import Forecasts
from trimtab.autoscaler.memory import Memory, compare, inherit
from trimtab.autoscaler.observer import NO_PODS, Observer, TargetPods, requester_of
from trimtab.autoscaler.outcome import Outcome, record_change, record_new_problems, record_overwrite
from trimtab.autoscaler.poller import Poller, Resting, may_rest
from trimtab.autoscaler.report import Report
from trimtab.autoscaler.scale_writes import ScaleWrites, Write, can_be_inferred
from trimtab.autoscaler.shortfall import count_pods
from trimtab.autoscaler.state import AutoscalerState
from trimtab.autoscaler.store import Autoscaler, AutoscalerStore, status_of
from trimtab.concurrency.work_queue import Key
from trimtab.decide import narrate
from trimtab.decide.core import asks_who_is_idle, decide, reads_metrics
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change
from trimtab.decide.observation import Failure, Observation, Reading, Sample
from trimtab.decide.policy import all_schedules, with_defaults
from trimtab.decide.proposal import Basis
from trimtab.kube.cache import NotReadyError
from trimtab.kube.client import FIELD_MANAGER, ApiError, WriteWithheldError
from trimtab.kube.discovery import Resource
from trimtab.kube.targets import TargetError, TargetKey, Targets, advice, shows_pod_refusals
from trimtab.runtime.cadence import Cadence, Periodic, search_calendars
from trimtab.runtime.conditions import Problem
from trimtab.runtime.control_loop import ControlLoop, Due, ProblemError, Reconciler, Runtime
from trimtab.runtime.controls import Scope
from trimtab.runtime.readings import Readings, is_complete
from trimtab.runtime.write_gate import Urgency
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.resource_metrics import reply_of
from trimtab.sources.readers import Readers, Requester

_ATTEMPTS = 8
# A new leader has its whole fleet due. Tens of thousands at once would hold the event loop until its Lease ran out.
_WAVE = 1000
# A scale-down that has waited this long for its turn is decided again on new readings.
_OLDEST_READING_FOR_SCALE_DOWN = 15.0
# Nothing announces that a ReplicaSet has another owner. So a rest lasts between this and twice this, which also keeps
# a fleet's rests from ending together.
_REST_SECONDS = 240
# Another writer that keeps setting the count would otherwise be fought at full speed.
_LEAST_SECONDS_BETWEEN_TARGET_EDITS = 5
_PREDECESSORS_RISE = "the leader that made this change ended before it could say why"


@dataclass
class AutoscalerReconciler(Reconciler):
    """What all reconciles share, and what brings one forward."""

    kind = "Autoscaler"

    runtime: Runtime
    store: AutoscalerStore
    targets: Targets
    observer: Observer
    readers: Readers
    forecasts: Forecasts
    cadence: Cadence
    poller: Poller
    states: dict[Key, AutoscalerState] = field(default_factory=dict)
    decisions: int = 0
    errors: Counter[Reason] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.loop = ControlLoop(self.runtime, self, listed=self.store.synced, wave=_WAVE)
        self.poller.on_wake, self.poller.on_new_values = self.loop.add, self.loop.statuses.update_values
        self.store.listeners.append(self._on_autoscaler_change)
        self.store.status_listeners.append(self._on_status_change)
        self.targets.listeners.append(self._on_target_change)
        for controls in (self.runtime.overrides, self.runtime.policies):
            controls.listeners.append(self._on_controls_change)

    def keys(self) -> Collection[Key]:
        return self.store.our_keys()

    def has(self, key: Key) -> bool:
        return self.store.get_ours(key) is not None

    async def reconcile(self, key: Key) -> Due:
        return await _Reconcile(self, key).run()

    def fail(self, key: Key, problem: Problem) -> Due:
        return _Reconcile(self, key).fail(problem)

    def status(self, key: Key) -> Report | None:
        return self.states[key].report if key in self.states else None

    def forget(self, key: Key) -> None:
        self._drop_readings(key)
        self.states.pop(key, None)
        self.forecasts.forget(key)

    def _drop_readings(self, key: Key) -> None:
        self.poller.end_rest(key)
        if (state := self.states.get(key)) and state.readings:
            state.readings.cancel()
            state.readings = None

    def _on_autoscaler_change(self, key: Key, old: Autoscaler | None, new: Autoscaler | None) -> None:
        if not (new and new.ours):
            self.forget(key)
        elif old is not new:
            self._drop_readings(key)
        self.loop.add(key)

    def _on_status_change(self, key: Key) -> None:
        if state := self.states.get(key):
            state.report.distrust_status()
            self.loop.add(key)

    def _on_controls_change(self, scope: Scope) -> None:
        for key in scope.among(self.states):
            self.poller.end_rest(key)
            # A pin must not wait for a slow source.
            readings, override = self.states[key].readings, self.runtime.overrides.of(key)
            if readings and override and override.action == "Pin":
                readings.cancel()
            self.loop.add(key)

    def _on_target_change(self, target: TargetKey, count: int | None) -> None:
        now = asyncio.get_running_loop().time()
        for key in self.store.targeting(target):
            state = self.states.get(key)
            # The watch can tell of our own write before its reply does.
            if state is None or (state.writes.intended and state.writes.intended.replicas == count):
                continue
            if now < state.heeds_target_from:
                self.loop.add_at(key, state.heeds_target_from)
            else:
                state.heeds_target_from = now + _LEAST_SECONDS_BETWEEN_TARGET_EDITS
                self.loop.add(key)


class _Measured(NamedTuple):
    """The slow part of an observation. It stays good when the count changes under it."""

    resource: Resource
    scale: Scale
    pods: TargetPods
    readings: Sequence[Reading]
    requester: Requester | None = None


class _Decided(NamedTuple):
    seen: Observation
    decision: Decision
    memory: Memory


class _Reconcile:
    def __init__(self, shared: AutoscalerReconciler, key: Key) -> None:
        autoscaler = shared.store.get(key)
        assert autoscaler
        shared.poller.end_rest(key)
        self._shared, self._autoscaler, self._key = shared, autoscaler, key
        self._clock, self._recorder, self._time = (
            shared.runtime.clock,
            shared.runtime.recorder,
            asyncio.get_running_loop().time,
        )
        self._state = self._find_state()
        self._override = shared.observer.override_of(autoscaler)
        self._policy = shared.observer.policies.of(key.namespace)
        self._spec = self._spec_with_defaults()
        self._began, last = self._time(), self._state.report.last_decision
        self._keep_pace(shared.cadence.pace_after(last) if last and last.spec is self._spec else self._spec)
        self._watched: object = None
        self._counted_at = -math.inf
        self._versions = shared.poller.versions(key.namespace)

    async def run(self) -> Due:
        if self._spec is None:
            raise ProblemError(Reason.INVALID_SPEC, self._autoscaler.refusal or self._autoscaler.spec.error)
        try:
            return await self._autoscale(self._spec)
        except TargetError as error:
            raise ProblemError(Reason.FAILED_GET_SCALE, str(error)) from None

    def fail(self, problem: Problem) -> Due:
        self._report(None, problem)
        return Due(self._next_tick)

    def _keep_pace(self, pace: Periodic | None) -> None:
        cadence = self._shared.cadence
        self._period, self._next_tick = cadence.period(pace), cadence.next_tick(self._key.namespace, pace, self._began)

    async def _autoscale(self, spec: AutoscalerSpec) -> Due:
        measured = await self._observe(spec)
        measured_at = self._time()
        await search_calendars(self._key.namespace, all_schedules(spec.schedules, self._policy), self._clock.now())
        decided = self._decide(spec, measured, await self._latest_scale(spec, measured))
        if spec.idle:
            self._keep_pace(self._shared.cadence.pace_after(decided.decision))
        change = self._change_to_make(decided)
        if change is None:
            await self._mark_idle_pods(decided)
            return self._rest(measured, decided) or self._due_after(decided, self._next_tick)
        urgency = Urgency.SCALE_UP if change.delta > 0 else Urgency.SCALE_DOWN
        async with self._shared.runtime.gate.slot(urgency, self._key.namespace):
            if change.delta < 0 and self._time() - measured_at > _OLDEST_READING_FOR_SCALE_DOWN:
                raise NotReadyError("its turn to scale down, behind slow writes in this namespace")
            return self._due_after(await self._commit(spec, measured), self._next_tick)

    def _due_after(self, decided: _Decided, tick: float) -> Due:
        decision, refusals, concluded = decided.decision, self._state.writes.refusals, self._state.report.concluded
        awaits = None
        if not (concluded and concluded.decision is decision):
            awaits = "an answer for " + ", ".join(each.metric.label for each in decision.proposals if each.is_late)
        retry_at = refusals.retry_at if refusals and self._state.report.standing_refusal and not awaits else math.inf
        return Due(tick, awaits).or_sooner(min(decision.acts_at, retry_at), self._clock)

    # Observe

    def _find_state(self) -> AutoscalerState:
        """A status that someone else has written is newer than what we remember, so it is taken up afresh."""
        shared, autoscaler = self._shared, self._autoscaler
        new_report = partial(Report, shared.store, self._clock, autoscaler)
        state = shared.states.get(self._key)
        if state is None:
            state = shared.states[self._key] = AutoscalerState(new_report(), self._clock.offset)
        elif state.report.is_overwritten(autoscaler):
            state.report, state.has_inherited = new_report(state.report.changes_made), False
        return state

    def _spec_with_defaults(self) -> AutoscalerSpec | None:
        """Worked out again only when the spec or the policy changes."""
        state, spec, policy = self._state, self._autoscaler.spec.valid, self._policy
        if not (spec and policy):
            return spec
        if not (state.defaulted and state.defaulted[0] is spec and state.defaulted[1] is policy):
            state.defaulted = spec, policy, with_defaults(spec, policy, self._shared.cadence.period(None))
        return state.defaulted[2]

    async def _observe(self, spec: AutoscalerSpec) -> _Measured:
        shared, state, target = self._shared, self._state, self._autoscaler.spec.target
        shared.store.check(self._autoscaler)
        resource = await shared.targets.resolve(target.group, spec.scale_target_ref.kind)
        scale = await shared.targets.scale(resource, target)
        self._watched = _watched(shared, resource, target, scale)
        reads = reads_metrics(spec, self._override) or asks_who_is_idle(
            spec, self._override, self._policy, state.memory.history, scale.replicas
        )
        needs_pods = reads and spec.effective_metrics
        pods = state.pods = await shared.observer.pods_of(resource, scale, state.pods) if needs_pods else NO_PODS
        await self._count_pods(resource, scale, pods)
        self._check_standing()
        if not reads:
            state.readings = None
            return _Measured(resource, scale, pods, ())
        requeue = partial(shared.loop.add, self._key)
        state.readings = state.readings or Readings(spec.effective_metrics, requeue)
        requester = requester_of(self._key, scale, pods, requeue)
        readings = await state.readings.collect(partial(shared.readers.read, requester), self._next_tick)
        return _Measured(resource, scale, pods, readings, requester)

    async def _count_pods(self, resource: Resource, scale: Scale, pods: TargetPods) -> None:
        """How far the pods have followed the count. This is for the status, and changes no decision."""
        report = self._state.report
        now = self._counted_at = self._clock.now()
        if pods is NO_PODS:
            try:
                pods = await self._shared.observer.pods_of(resource, scale, report.counted)
            except NotReadyError:  # a pin or a schedule must not wait for pods that it has no use for
                return
        count, before, shortfall = report.pod_count, report.shortfall, None
        if isinstance(pods.own, Violation | Failure):
            count = None
        elif count is None or pods is not report.counted or scale.replicas != count.wanted or now >= count.expires_at:
            count = count_pods(scale.replicas, pods.own, count or report.inherited_count, now)
        report.note_pod_count(pods, count)
        if count:
            refusal = None
            if count.missing_since is not None:
                refusal = self._shared.targets.pod_refusal(resource, scale, count.requests, now - count.missing_since)
            shortfall = count.shortfall(refusal, now, was_short=report.written.is_short)
        report.note_shortfall(shortfall)
        if (
            shortfall
            and shortfall.is_urgent
            and not (before and before.is_urgent and before.reason is shortfall.reason)
        ):
            self._recorder.warning(self._autoscaler.subject, shortfall.reason, shortfall.message)

    async def _latest_scale(self, spec: AutoscalerSpec, measured: _Measured, *, live: bool = False) -> Scale:
        """The Scale as it is now. Whatever has happened to it since the last decision goes into the memory."""
        shared, state, target = self._shared, self._state, self._autoscaler.spec.target
        if live or state.writes.unknown:
            scale = await shared.targets.read(measured.resource, target)
        else:
            scale = await shared.targets.scale(measured.resource, target, unwatched=measured.scale)
        if (scale.uid, scale.selector) != (measured.scale.uid, measured.scale.selector):
            raise NotReadyError
        self._follow_clock()
        if not state.has_inherited:
            self._inherit(spec, scale)
        if state.writes.unknown:
            state.writes, settlement = state.writes.settle(scale, self._clock.now())
            state.memory = state.memory.with_changes(*settlement.changes)
            if settlement.landed:
                self._note_made(settlement.landed)
        if (expected := state.memory.displaced_count(scale)) is not None:
            await self._account_for_other_writer(measured.resource, scale, expected)
        return scale

    def _follow_clock(self) -> None:
        state = self._state
        if jump := self._clock.offset - state.clock_offset:
            state.clock_offset = self._clock.offset
            state.memory, state.writes = state.memory.shifted(jump), state.writes.shifted(jump)
            state.report.note_stored_history(None)

    def _inherit(self, spec: AutoscalerSpec, scale: Scale) -> None:
        state = self._state
        self._check_standing()
        found = inherit(status_of(self._autoscaler), spec, scale, state.memory.history, self._clock.now())
        state.memory, state.writes, state.has_inherited = found.memory, ScaleWrites(), True
        state.report.note_stored_history(found.stored)
        if made := found.unlisted:
            self._report_change(made.time.timestamp(), made.from_replicas, made.to_replicas, made.message)
        if found.discarded:
            self._recorder.warning(self._autoscaler.subject, Reason.HISTORY_DISCARDED, found.discarded)

    async def _account_for_other_writer(self, resource: Resource, scale: Scale, expected: int) -> None:
        shared, state, last = self._shared, self._state, self._state.report.last_decision
        is_frozen = self._override and self._override.action == "Freeze"
        if is_frozen or not (self._autoscaler.spec.active and (last is None or last.may_write)):
            state.memory = state.memory.with_their_change(scale, expected, self._clock.now())
            return
        # Ask before writing the Scale: our write takes the field over, and the other's name is then gone.
        manager = await shared.targets.manager_of_replicas(resource, scale)
        self._follow_clock()
        if scale.replicas > expected and (manager == FIELD_MANAGER or (manager is None and last is None)):
            # Most scale-ups are not recorded before they are made, and a predecessor may have ended just after one.
            state.memory = state.memory.with_unrecorded_rise(expected, scale.replicas, self._clock.now())
            if manager:
                self._report_change(self._clock.now(), expected, scale.replicas, _PREDECESSORS_RISE)
        # A person who wakes a workload from 0 is not in a fight with us.
        elif expected > 0 and manager != FIELD_MANAGER:
            record_overwrite(self._recorder, self._autoscaler.subject, manager, expected, scale.replicas)
        state.memory = state.memory.expecting(scale.uid, scale.replicas)

    # Decide

    def _decide(self, spec: AutoscalerSpec, measured: _Measured, scale: Scale) -> _Decided:
        """Nothing of it is kept yet."""
        shared, state = self._shared, self._state
        self._check_standing()
        rolls_out = shared.targets.is_rolling_out(measured.resource, scale)
        seen = shared.observer.observation(
            self._autoscaler, scale, measured.pods, measured.readings, is_rolling_out=rolls_out
        )
        # A slow source spaces decisions out, which is no gap in what we have seen.
        period = self._period + (state.readings.delay if state.readings else 0)
        forecast = shared.forecasts.of(self._autoscaler, spec, shared.cadence.period(spec))
        decision, history = decide(spec, seen, state.memory.history, self._clock.now(), period, forecast)
        agreement = None
        if spec.mode == "Shadow":
            hpa = shared.observer.hpas.of(self._autoscaler.spec.target)
            agreement = compare(state.memory, hpa, seen, state.report.last_decision, decision, period)
        return _Decided(seen, decision, Memory(history, agreement, (scale.uid, scale.replicas)))

    def _change_to_make(self, decided: _Decided) -> Change | None:
        """Where there is none, the reconcile ends here."""
        state, (_, decision, memory), change = self._state, decided, decided.decision.change
        if _lacks_answers(decided):
            # The metrics that have answered may add replicas, and start the scale-up window. The rest can wait.
            late = (each for each in decision.proposals if each.is_late)
            if decision.spec.mode == "Shadow" or any(each.basis is Basis.FALLBACK for each in late):
                return None
            if change is None:
                if (decision.largest or 0) > decision.current:
                    state.memory = memory
                return None
        if change is None:
            self._conclude(decision, memory)
        elif refusals := state.writes.backing_off(change, self._autoscaler.generation, decision.time):
            self._conclude_with_refusal(decision, memory, refusals.cause)
        else:
            return change
        return None

    # Commit

    async def _commit(self, spec: AutoscalerSpec, measured: _Measured) -> _Decided:
        """The wait for a turn can be long, and a conflict means that the target has moved. So each try decides anew."""
        shared, state, generation = self._shared, self._state, self._autoscaler.generation
        recorded: Change | None = None
        target_moved = has_evicted = False
        for attempts_left in reversed(range(_ATTEMPTS)):
            scale = await self._latest_scale(spec, measured, live=target_moved)
            if has_evicted:
                # The ReplicaSet has made replacements. One that is running by now would not go first.
                measured = measured._replace(
                    pods=await shared.observer.pods_of(measured.resource, scale, measured.pods)
                )
            _, decision, memory = decided = self._decide(spec, measured, scale)
            change = self._change_to_make(decided)
            if change is None:
                break
            write = Write(change, scale, narrate.summary(decision))
            guard = shared.runtime.gate.guard_count(self._key, change.delta, decision.override)
            state.memory, state.writes = memory, state.writes.intend(write)
            state.report.announce(self._outcome(decision, state.report.standing_refusal))
            sent = False
            try:
                # After a conflict the same change goes again at once, to land between two updates of a busy target.
                is_recorded = recorded and (recorded.before, recorded.delta) == (change.before, change.delta)
                if not (is_recorded or (state.report.has_history_of(scale) and can_be_inferred(change, spec))):
                    await state.report.write()
                    recorded = change
                self._check_standing()
                # A lowered count gives pods only their own grace period. After a refusal, only those evicted may go.
                pods = decision.busy.evictions if decision.busy else None
                if pods and not has_evicted:
                    # An eviction cannot be undone, and is for nothing if the count then stays.
                    sent = True
                    await shared.targets.rehearse(measured.resource, scale, write.replicas, guard)
                    sent, has_evicted = False, True
                if pods and not await shared.observer.pod_writes.evict(self._key, pods, guard):
                    state.writes = state.writes.withdraw()
                    continue
                sent = True
                await shared.targets.write(measured.resource, scale, write.replicas, guard)
            except WriteWithheldError:
                state.writes = state.writes.withdraw()
                raise
            except (ApiError, InvalidScaleError) as error:
                if isinstance(error, ApiError) and error.status == 409 and attempts_left:
                    state.writes, target_moved = state.writes.withdraw(), sent
                    continue
                cause = _cause_of(error, measured.resource, sent=sent)
                may_land = sent and not (isinstance(error, ApiError) and error.refused)
                fail = state.writes.lose_reply if may_land else state.writes.refuse
                state.writes = fail(generation, cause, self._clock.now())
                self._conclude_with_refusal(decision, memory, cause)
            except BaseException:
                writes = state.writes
                state.writes = (
                    writes.lose_reply(generation, "no answer", self._clock.now()) if sent else writes.withdraw()
                )
                raise
            else:
                state.writes, state.memory = state.writes.confirm(), memory.with_changes(change)
                self._note_made(write)
                self._conclude(decision, state.memory, rescaled=True)
            break
        return decided

    async def _mark_idle_pods(self, decided: _Decided) -> None:
        """The scale-down that the marks make safe comes from a later decision, on a new reading."""
        decision, busy = decided.decision, decided.decision.busy
        if busy and decision.may_write and not _lacks_answers(decided):
            await self._shared.observer.pod_writes.mark(self._key.namespace, busy.costs)

    def _note_made(self, write: Write) -> None:
        self._state.memory = self._state.memory.expecting(write.decided_on.uid, write.replicas)
        self._report_change(write.change.time, write.change.before, write.replicas, write.why)

    # Report

    def _conclude_with_refusal(self, decision: Decision, memory: Memory, cause: str) -> None:
        message = f"cannot scale from {decision.current} to {decision.desired}: {cause}"
        self._conclude(decision, memory, Problem(Reason.FAILED_UPDATE_SCALE, message))

    def _conclude(
        self, decision: Decision, memory: Memory, problem: Problem | None = None, *, rescaled: bool = False
    ) -> None:
        self._state.memory = memory
        self._shared.decisions += 1
        self._shared.forecasts.learn(self._key, decision)
        self._report(decision, problem, rescaled=rescaled)

    def _report(self, decision: Decision | None, problem: Problem | None, *, rescaled: bool = False) -> None:
        shared, state = self._shared, self._state
        outcome = self._outcome(decision, problem, rescaled=rescaled)
        if failures := outcome.failure_reasons():
            shared.errors.update(failures)
        record_new_problems(self._recorder, self._autoscaler.subject, state.report.concluded, outcome)
        state.report.conclude(outcome)

    def _report_change(self, time: float, before: int, after: int, why: str) -> None:
        self._state.report.add_change(time, before, after, why)
        record_change(self._recorder, self._autoscaler.subject, before, after, why)

    def _outcome(self, decision: Decision | None, problem: Problem | None, *, rescaled: bool = False) -> Outcome:
        state = self._state
        return Outcome(
            self._autoscaler.generation,
            decision,
            problem,
            rescaled,
            agreement=state.memory.agreement,
            forecast=self._shared.forecasts.status(self._key, decision) if decision and decision.outlook else None,
            history=state.memory.history if state.has_inherited else None,
            intents=state.writes.intents,
            draining=state.report.pod_count.draining if state.report.pod_count else (),
        )

    def _rest(self, measured: _Measured, decided: _Decided) -> Due | None:
        """While there is nothing to do but read and decide, the poller takes over the ticks."""
        shared, state, (seen, decision, _) = self._shared, self._state, decided
        if not (state.readings and state.report.last_decision is decision):
            return None
        ends_at = self._next_tick + _REST_SECONDS * (1 + random.random())
        if count := state.report.pod_count:
            if count.missing_since is not None and not shows_pod_refusals(measured.resource):
                return None
            ends_at = min(ends_at, self._time() + count.holds_until(self._counted_at) - self._clock.now())
        # A watch that comes back with the same pods announces nothing.
        if state.writes.unknown or isinstance(seen.pods, Failure) or not may_rest(decision):
            return None
        source = _source_to_poll(shared, decision.spec, measured)
        if not (source and shared.targets.is_watched(measured.resource, self._key.namespace)):
            return None
        reply = reply_of(seen.readings)
        resting = Resting(
            state,
            decision,
            seen._replace(readings=()),
            source,
            reply.digest_for(self._key.namespace, cast("Sequence[Pod]", seen.pods)) if reply else seen.readings[0],
            self._watched,
            partial(_look_again, shared, self._key, measured.resource, measured.scale),
            self._versions,
            ends_at=ends_at,
            checked_at=self._began,
            polled_at=decision.time,
        )
        shared.poller.begin_rest(self._key, resting, self._next_tick)
        # The poller ends the rest at one of its ticks. Should it fail to, the loop does.
        return self._due_after(decided, self._next_tick + 2 * _REST_SECONDS + 2 * self._period)

    def _check_standing(self) -> None:
        """Raise if the Autoscaler, its status, its override or its policy has changed under this reconcile."""
        shared, state = self._shared, self._state
        latest = shared.store.get(self._key)
        if not (latest and latest.spec is self._autoscaler.spec and shared.states.get(self._key) is state):
            raise NotReadyError("its spec to stop changing")
        if state.report.is_overwritten(latest):
            raise NotReadyError("another writer to leave its status alone")
        controls = shared.observer.override_of(latest), shared.observer.policies.of(self._key.namespace)
        if controls != (self._override, self._policy):
            raise NotReadyError("its overrides and policies to stop changing")


def _lacks_answers(decided: _Decided) -> bool:
    """Whether a metric that is still being read could change the decision. None could change a pin or a cut."""
    return not (decided.decision.is_order or is_complete(decided.seen.readings))


def _source_to_poll(
    shared: AutoscalerReconciler, spec: AutoscalerSpec, measured: _Measured
) -> PodSelection | Callable[[], Awaitable[Reading]] | None:
    """None where metrics may answer at different times."""
    requester, readings = measured.requester, measured.readings
    if requester and requester.selector and reply_of(readings):
        return PodSelection(requester.namespace, requester.selector, len(requester.pods))
    if requester and len(readings) == 1 and isinstance(readings[0], Sample):
        return partial(shared.readers.read, requester, spec.effective_metrics[0])
    return None


def _watched(shared: AutoscalerReconciler, resource: Resource, target: TargetKey, scale: Scale) -> object:
    around = None if isinstance(scale.selector, Violation) else shared.observer.watched(target, scale.selector)
    return shared.targets.watched(resource, target.namespace, target.name), around


def _look_again(shared: AutoscalerReconciler, key: Key, resource: Resource, scale: Scale, checks: bool) -> object:
    autoscaler = shared.store.get(key)
    assert autoscaler
    if checks:
        shared.observer.check(autoscaler)
        shared.targets.check(resource, key.namespace)
    return _watched(shared, resource, autoscaler.spec.target, scale)


def _cause_of(error: ApiError | InvalidScaleError, resource: Resource, *, sent: bool) -> str:
    if not sent:
        return f"cannot record the change in the status first: {error}"
    return advice(resource, error) if isinstance(error, ApiError) else str(error)
