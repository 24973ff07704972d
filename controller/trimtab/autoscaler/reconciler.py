"""One reconcile of one Autoscaler, from top to bottom: observe, decide, commit, report."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import structlog

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.reasons import Reason
from trimtab.api.scale import InvalidScaleError, Scale, Violation
from trimtab.autoscaler.follower import Follower
from trimtab.autoscaler.forecast.forecasts import Forecasts
from trimtab.autoscaler.memory import Memory, compare, inherit
from trimtab.autoscaler.observer import NO_PODS, Observer, TargetPods, requester_of
from trimtab.autoscaler.outcome import Outcome, record_change, record_new_problems, record_overwrite
from trimtab.autoscaler.poller import Poller, Repeat, Resting
from trimtab.autoscaler.report import Report, SupersededError
from trimtab.autoscaler.scale_writes import ScaleWrites, Write, can_be_inferred
from trimtab.autoscaler.state import State
from trimtab.autoscaler.status_writer import StatusWriter
from trimtab.autoscaler.store import Autoscaler, AutoscalerStore, status_of
from trimtab.concurrency.work_queue import Backoff, Key, WorkQueue
from trimtab.decide import narrate
from trimtab.decide.core import asks_who_is_idle, decide, reads_metrics
from trimtab.decide.decision import Decision
from trimtab.decide.history import Change
from trimtab.decide.observation import Observation, Reading, Sample
from trimtab.decide.policy import all_schedules, with_defaults
from trimtab.decide.proposal import Basis
from trimtab.kube.cache import NotReadyError, UnavailableError
from trimtab.kube.client import FIELD_MANAGER, ApiError
from trimtab.kube.clock import Clock
from trimtab.kube.discovery import Resource
from trimtab.kube.targets import TargetError, TargetKey, Targets, advice
from trimtab.runtime.cadence import Cadence
from trimtab.runtime.conditions import Problem
from trimtab.runtime.controls import Scope
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.readings import Readings, is_complete
from trimtab.runtime.write_gate import Urgency, WriteGate
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.resource_metrics import digest_of
from trimtab.sources.readers import Readers, Requester

_ATTEMPTS = 8
_WHILE_NOT_READY = Backoff(0.25, 2)
# A scale-down that has waited this long for its turn is decided again on new readings.
_OLDEST_READING_FOR_SCALE_DOWN = 15.0
# Nothing announces a watch that has gone quiet, or a pod whose owner has changed. So a rest lasts between this and
# twice this, which also keeps a fleet's rests from ending together.
_REST_SECONDS = 60
_PREDECESSORS_RISE = "the leader that made this change ended before it could say why"
log = structlog.get_logger()


@dataclass
class Reconciler:
    """What all reconciles share."""

    autoscalers: AutoscalerStore
    states: dict[Key, State]
    targets: Targets
    observer: Observer
    readers: Readers
    forecasts: Forecasts
    cadence: Cadence
    poller: Poller
    gate: WriteGate
    statuses: StatusWriter
    recorder: EventRecorder
    clock: Clock
    leading: Callable[[], bool]
    decisions: int = 0
    errors: Counter[Reason] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.loop, self.queue = asyncio.get_running_loop(), WorkQueue(self.reconcile)
        self.follower = Follower(self.observer, self.targets, self.statuses, self.recorder, self.clock)
        self.poller.listeners.append(self.queue.add)
        self.poller.value_listeners.append(self._take_new_values)

    def _take_new_values(self, key: Key) -> None:
        if (state := self.states.get(key)) and (repeat := state.repeat) and (outcome := state.report.concluded):
            state.memory = state.memory._replace(history=repeat.history)
            outcome.decision = state.report.last_decision = repeat.decision
            outcome.history = repeat.history
            self.statuses.queue_new_values(key)

    async def reconcile(self, key: Key) -> None:
        self.poller.forget(key)
        autoscaler = self.autoscalers.get(key)
        # A standby queues nothing: every key is added when it takes over.
        if autoscaler and autoscaler.ours and self.leading():
            await _Reconcile(self, autoscaler).run()

    def on_autoscaler_change(self, key: Key, old: Autoscaler | None, new: Autoscaler | None) -> None:
        state = self.states.get(key)
        self.poller.forget(key)
        if state and state.readings and old is not new:
            state.readings.cancel()
            state.readings = None
        if new and new.ours:
            self.queue.add(key)
        else:
            self.states.pop(key, None)
            for keeper in (self.queue, self.statuses.queue, self.forecasts):
                keeper.forget(key)

    def on_controls_change(self, scope: Scope) -> None:
        for key in scope.among(self.states):
            state = self.states[key]
            self.poller.forget(key)
            # A pin must not wait for a slow source.
            if state.readings and (override := self.observer.overrides.of(key)) and override.action == "Pin":
                state.readings.cancel()
            self.queue.add(key)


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
    def __init__(self, shared: Reconciler, autoscaler: Autoscaler) -> None:
        self._shared, self._autoscaler, self._key = shared, autoscaler, autoscaler.key
        self._loop = shared.loop
        self._state = self._find_state()
        self._override = shared.observer.override_of(autoscaler)
        self._policy = shared.observer.policies.of(self._key.namespace)
        self._spec = self._spec_with_defaults()
        self._period = shared.cadence.period(self._spec)
        self._next_tick = shared.cadence.next_tick(self._key.namespace, self._spec, self._loop.time())
        self._requeued_at = math.inf
        self._watched: object = None
        self._versions = shared.poller.versions(self._key.namespace)

    async def run(self) -> None:
        queue = self._shared.queue
        queue.add_at(self._key, self._next_tick)
        if self._override:
            self._requeue_at(self._override.until)
        try:
            if self._spec:
                await self._autoscale(self._spec)
            else:
                self._report(None, Problem(Reason.INVALID_SPEC, self._autoscaler.spec.error))
        except SupersededError:
            return None
        except NotReadyError:
            return queue.add_after_failure(self._key, _WHILE_NOT_READY)
        except TargetError as error:
            self._report(None, Problem(Reason.FAILED_GET_SCALE, str(error)))
        except UnavailableError as error:
            message = f"{error}; a rival, a freeze or a policy cannot be ruled out, so nothing is written"
            self._report(None, Problem(Reason.FAILED_WATCH, message))
        except Exception as error:
            problem = Problem(Reason.INTERNAL_ERROR, f"{type(error).__name__}; the controller's log has the details")
            if not (self._state.report.outcome and self._state.report.outcome.problem == problem):
                log.exception("cannot decide", autoscaler=str(self._key))
            self._report(None, problem)
        return queue.reset_backoff(self._key)

    async def _autoscale(self, spec: AutoscalerSpec) -> None:
        measured = await self._observe(spec)
        measured_at = self._loop.time()
        if await self._only_repeats(spec, measured):
            return self._rest(spec, measured)
        if schedules := all_schedules(spec.schedules, self._policy):
            cadence, now = self._shared.cadence, self._shared.clock.now()
            self._requeue_at(await cadence.next_schedule_change(self._key.namespace, schedules, now))
        decided = self._decide(spec, measured, await self._latest_scale(spec, measured))
        change = self._change_to_make(decided)
        if change is None:
            await self._mark_idle_pods(decided)
            return self._rest(spec, measured)
        urgency = Urgency.SCALE_UP if change.delta > 0 else Urgency.SCALE_DOWN
        async with self._shared.gate.slot(urgency, self._key.namespace):
            if change.delta < 0 and self._loop.time() - measured_at > _OLDEST_READING_FOR_SCALE_DOWN:
                raise NotReadyError
            return await self._commit(spec, measured)

    # Observe

    def _find_state(self) -> State:
        """A status that someone else has written is newer than what we remember, so it is taken up afresh."""
        shared, autoscaler = self._shared, self._autoscaler
        state = shared.states.get(self._key)
        if state is None:
            state = State(autoscaler.uid, Report(autoscaler), shared.clock.offset, shared.clock.now())
            shared.states[self._key] = state
        elif state.report.is_overwritten(autoscaler):
            state.report, state.has_inherited = Report(autoscaler, state.report.changes_made), False
        return state

    def _spec_with_defaults(self) -> AutoscalerSpec | None:
        """The same object for as long as the spec and the policy are, so that a repeat can be told."""
        state, spec, policy = self._state, self._autoscaler.spec.valid, self._policy
        if not (spec and policy):
            return spec
        if not (state.defaulted and state.defaulted[0] is spec and state.defaulted[1] is policy):
            state.defaulted = spec, policy, with_defaults(spec, policy, self._shared.cadence.period(None))
        return state.defaulted[2]

    async def _observe(self, spec: AutoscalerSpec) -> _Measured:
        shared, state, target = self._shared, self._state, self._autoscaler.spec.target
        shared.autoscalers.check(self._autoscaler)
        resource = await shared.targets.resolve(target.group, spec.scale_target_ref.kind)
        scale = await shared.targets.scale(resource, target)
        self._watched = _watched(shared, resource, target, scale)
        reads = reads_metrics(spec, self._override) or asks_who_is_idle(
            spec, self._override, self._policy, state.memory.history, scale.replicas
        )
        needs_pods = reads and spec.effective_metrics
        pods = state.pods = await shared.observer.pods_of(resource, scale, state.pods) if needs_pods else NO_PODS
        await shared.follower.follow(self._autoscaler, state, resource, scale, pods)
        self._check_standing()
        if not reads:
            state.readings = None
            return _Measured(resource, scale, pods, ())
        requeue = partial(shared.queue.add, self._key)
        state.readings = state.readings or Readings(spec.effective_metrics, requeue)
        requester = requester_of(self._key, scale, pods, requeue)
        readings = await state.readings.collect(partial(shared.readers.read, requester), self._next_tick)
        return _Measured(resource, scale, pods, readings, requester)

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
            state.writes, settlement = state.writes.settle(scale, shared.clock.now())
            state.memory = state.memory.with_changes(*settlement.changes)
            if settlement.landed:
                self._note_made(settlement.landed)
        if (expected := state.memory.displaced_count(scale)) is not None:
            await self._account_for_other_writer(measured.resource, scale, expected)
        return scale

    @property
    def _clock_jump(self) -> float:
        return self._shared.clock.offset - self._state.clock_offset

    def _follow_clock(self) -> None:
        state = self._state
        if jump := self._clock_jump:
            state.clock_offset = self._shared.clock.offset
            state.memory, state.writes = state.memory.shifted(jump), state.writes.shifted(jump)
            state.report.note_stored_history(None)

    def _inherit(self, spec: AutoscalerSpec, scale: Scale) -> None:
        state = self._state
        self._check_standing()
        found = inherit(status_of(self._autoscaler), spec, scale, state.memory.history, self._shared.clock.now())
        state.memory, state.writes, state.has_inherited = found.memory, ScaleWrites(), True
        state.report.note_stored_history(found.stored)
        if made := found.unlisted:
            self._report_change(made.time.timestamp(), made.from_replicas, made.to_replicas, made.message)
        if found.discarded:
            self._shared.recorder.warning(self._autoscaler.subject, Reason.HISTORY_DISCARDED, found.discarded)

    async def _account_for_other_writer(self, resource: Resource, scale: Scale, expected: int) -> None:
        shared, state, last = self._shared, self._state, self._state.report.last_decision
        is_frozen = self._override and self._override.action == "Freeze"
        if is_frozen or not (self._autoscaler.spec.active and (last is None or last.may_write)):
            state.memory = state.memory.with_their_change(scale, expected, shared.clock.now())
            return
        # Ask before writing the Scale: our write takes the field over, and the other's name is then gone.
        manager = await shared.targets.manager_of_replicas(resource, scale)
        self._follow_clock()
        if scale.replicas > expected and (manager == FIELD_MANAGER or (manager is None and last is None)):
            # Most scale-ups are not recorded before they are made, and a predecessor may have ended just after one.
            state.memory = state.memory.with_unrecorded_rise(expected, scale.replicas, shared.clock.now())
            if manager:
                self._report_change(shared.clock.now(), expected, scale.replicas, _PREDECESSORS_RISE)
        # A person who wakes a workload from 0 is not in a fight with us.
        elif expected > 0 and manager != FIELD_MANAGER:
            record_overwrite(shared.recorder, self._autoscaler.subject, manager, expected, scale.replicas)
        state.memory = state.memory.expecting(scale.uid, scale.replicas)

    # Decide

    async def _only_repeats(self, spec: AutoscalerSpec, measured: _Measured) -> bool:
        shared, state, repeat = self._shared, self._state, self._state.repeat
        if repeat is None:
            return False
        scale = await shared.targets.scale(measured.resource, self._autoscaler.spec.target, unwatched=measured.scale)
        last = state.report.concluded
        if last and last.decision is repeat.decision and last.decision.spec is spec and not self._clock_jump:
            seen = shared.observer.observation(self._autoscaler, scale, measured.pods, measured.readings)
            if repeat.is_about(seen) and repeat.extend(shared.clock.now(), self._period):
                shared.decisions += 1
                return True
        assert state.memory.history
        state.memory, state.repeat = state.memory._replace(history=repeat.caught_up(state.memory.history)), None
        return False

    def _decide(self, spec: AutoscalerSpec, measured: _Measured, scale: Scale) -> _Decided:
        """Nothing of it is kept yet."""
        shared, state = self._shared, self._state
        self._check_standing()
        seen = shared.observer.observation(self._autoscaler, scale, measured.pods, measured.readings)
        # A slow source spaces decisions out, which is no gap in what we have seen.
        period = self._period + (state.readings.delay if state.readings else 0)
        forecast = shared.forecasts.of(self._autoscaler, spec, self._period)
        decision, history = decide(spec, seen, state.memory.history, shared.clock.now(), period, forecast)
        agreement = None
        if spec.mode == "Shadow":
            hpa = shared.observer.hpas.of(self._autoscaler.spec.target)
            agreement = compare(state.memory, hpa, seen, state.report.last_decision, decision, period)
        return _Decided(seen, decision, Memory(history, agreement, (scale.uid, scale.replicas)))

    def _change_to_make(self, decided: _Decided) -> Change | None:
        """Where there is none, the reconcile ends here."""
        state, (seen, decision, memory), change = self._state, decided, decided.decision.change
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
            if memory.history and not state.writes.unknown:
                state.repeat = Repeat.of(decision, memory.history, seen)
        elif refusals := state.writes.backing_off(change, self._autoscaler.generation, decision.time):
            self._conclude_with_refusal(decision, memory, refusals.cause)
        else:
            return change
        return None

    # Commit

    async def _commit(self, spec: AutoscalerSpec, measured: _Measured) -> None:
        """The wait for a turn can be long, and a conflict means that the target has moved. So each try decides anew."""
        shared, state, generation = self._shared, self._state, self._autoscaler.generation
        recorded: Change | None = None
        target_moved = False
        for attempts_left in reversed(range(_ATTEMPTS)):
            scale = await self._latest_scale(spec, measured, live=target_moved)
            _, decision, memory = decided = self._decide(spec, measured, scale)
            change = self._change_to_make(decided)
            if change is None:
                return None
            write = Write(change, scale, narrate.summary(decision))
            state.memory, state.writes = memory, state.writes.intend(write)
            state.report.announce(self._outcome(decision, state.report.standing_refusal))
            sent = False
            try:
                # After a conflict the same change goes again at once, to land between two updates of a busy target.
                is_recorded = recorded and (recorded.before, recorded.delta) == (change.before, change.delta)
                if not (is_recorded or (state.report.has_history_of(scale) and can_be_inferred(change, spec))):
                    await shared.statuses.write_now(self._key, state)
                    recorded = change
                self._check_standing()
                sent = True
                await shared.targets.write(measured.resource, scale, write.replicas)
            except (SupersededError, NotReadyError):
                state.writes = state.writes.withdraw()
                raise
            except (ApiError, InvalidScaleError) as error:
                if isinstance(error, ApiError) and error.status == 409 and attempts_left:
                    state.writes, target_moved = state.writes.withdraw(), sent
                    continue
                cause = _cause_of(error, measured.resource, sent=sent)
                may_land = sent and not (isinstance(error, ApiError) and error.refused)
                fail = state.writes.lose_reply if may_land else state.writes.refuse
                state.writes = fail(generation, cause, shared.clock.now())
                return self._conclude_with_refusal(decision, memory, cause)
            state.writes, state.memory = state.writes.confirm(), memory.with_changes(change)
            self._note_made(write)
            return self._conclude(decision, state.memory, rescaled=True)
        return None

    async def _mark_idle_pods(self, decided: _Decided) -> None:
        """The scale-down that the marks make safe comes from a later decision, on a new reading."""
        decision, busy = decided.decision, decided.decision.busy
        if busy and decision.may_write and not _lacks_answers(decided):
            await self._shared.observer.deletion_costs.write(self._key.namespace, busy.costs)

    def _note_made(self, write: Write) -> None:
        self._state.memory = self._state.memory.expecting(write.decided_on.uid, write.replicas)
        self._report_change(write.change.time, write.change.before, write.replicas, write.why)

    # Report

    def _conclude_with_refusal(self, decision: Decision, memory: Memory, cause: str) -> None:
        assert self._state.writes.refusals
        self._requeue_at(self._state.writes.refusals.retry_at)
        message = f"cannot scale from {decision.current} to {decision.desired}: {cause}"
        self._conclude(decision, memory, Problem(Reason.FAILED_UPDATE_SCALE, message))

    def _conclude(
        self, decision: Decision, memory: Memory, problem: Problem | None = None, *, rescaled: bool = False
    ) -> None:
        self._state.memory = memory
        self._shared.decisions += 1
        self._shared.forecasts.learn(self._key, decision)
        self._requeue_at(decision.acts_at)
        self._report(decision, problem, rescaled=rescaled)

    def _report(self, decision: Decision | None, problem: Problem | None, *, rescaled: bool = False) -> None:
        shared, state = self._shared, self._state
        outcome = self._outcome(decision, problem, rescaled=rescaled)
        if failures := outcome.failure_reasons():
            shared.errors.update(failures)
        record_new_problems(shared.recorder, self._autoscaler.subject, state.report.concluded, outcome)
        state.report.conclude(outcome)
        state.concluded_at = shared.clock.now()
        if shared.states.get(self._key) is state:
            shared.statuses.queue_if_stale(self._key, state)

    def _report_change(self, time: float, before: int, after: int, why: str) -> None:
        self._state.report.add_change(time, before, after, why)
        record_change(self._shared.recorder, self._autoscaler.subject, before, after, why)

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
        )

    def _rest(self, spec: AutoscalerSpec, measured: _Measured) -> None:
        """While only new samples can change the decision, the poller takes over the ticks."""
        shared, state, namespace = self._shared, self._state, self._key.namespace
        if not (state.repeat and state.readings) or state.report.lacks_pods:
            return
        if state.repeat.until < shared.clock.now() + self._period:
            return
        source = _source_to_poll(shared, spec, measured)
        if source and shared.targets.is_watched(measured.resource, namespace):
            look = partial(_watched, shared, measured.resource, self._autoscaler.spec.target, measured.scale)
            digest, ends_at = digest_of(measured.readings), self._next_tick + _REST_SECONDS * (1 + random.random())
            resting = Resting(
                state.readings, state.repeat, source, digest, self._watched, look, self._versions, ends_at
            )
            shared.poller.add(self._key, spec, resting, self._next_tick)
            shared.queue.cancel_delayed_add(self._key)
            if self._requeued_at < math.inf:
                shared.queue.add_at(self._key, math.ceil(self._requeued_at * 4) / 4)

    def _requeue_at(self, cluster_time: float) -> None:
        """Rounded up a little, so that Autoscalers that are due at about one time share requests."""
        time = self._loop.time() + cluster_time - self._shared.clock.now() + 0.005
        self._requeued_at = min(self._requeued_at, time)
        if time < self._next_tick:
            self._shared.queue.add_at(self._key, math.ceil(time * 4) / 4)

    def _check_standing(self) -> None:
        shared, state = self._shared, self._state
        latest = shared.autoscalers.get(self._key)
        if not (latest and latest.spec is self._autoscaler.spec and shared.states.get(self._key) is state):
            raise SupersededError
        if not shared.leading():
            raise SupersededError
        if state.report.is_overwritten(latest):
            raise NotReadyError
        controls = shared.observer.override_of(latest), shared.observer.policies.of(self._key.namespace)
        if controls != (self._override, self._policy):
            shared.queue.add(self._key)
            raise SupersededError


def _lacks_answers(decided: _Decided) -> bool:
    """Whether a metric that is still being read could change the decision. None could change a pin or a cut."""
    return not (decided.decision.is_order or is_complete(decided.seen.readings))


def _source_to_poll(
    shared: Reconciler, spec: AutoscalerSpec, measured: _Measured
) -> PodSelection | Callable[[], Awaitable[Reading]] | None:
    """None where metrics may answer at different times, or a reading has a say in which pods go."""
    requester, readings = measured.requester, measured.readings
    if requester and requester.selector and digest_of(readings) is not None:
        return PodSelection(requester.namespace, requester.selector, len(requester.pods))
    if requester and len(readings) == 1 and isinstance(readings[0], Sample) and not readings[0].tells_of_workers:
        return partial(shared.readers.read, requester, spec.effective_metrics[0])
    return None


def _watched(shared: Reconciler, resource: Resource, target: TargetKey, scale: Scale) -> object:
    around = None if isinstance(scale.selector, Violation) else shared.observer.watched(target, scale.selector)
    return shared.targets.watched(resource, target.namespace, target.name), around


def _cause_of(error: ApiError | InvalidScaleError, resource: Resource, *, sent: bool) -> str:
    if not sent:
        return f"cannot record the change in the status first: {error}"
    return advice(resource, error) if isinstance(error, ApiError) else str(error)
