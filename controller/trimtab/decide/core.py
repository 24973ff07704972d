"""One decision: observe, propose per metric, take the largest, stabilize, limit the rate, keep the bounds."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.api.reasons import Reason
from trimtab.decide.behavior import (
    PastProposals,
    RateLimit,
    held_until,
    paused,
    rate_limit,
    remembered,
    stabilize,
    with_last_rise,
    with_peak,
    with_trough,
)
from trimtab.decide.bounds import Bounds, bounds_at
from trimtab.decide.busy_pods import (
    NO_WAIT,
    SETTLING_SECONDS,
    ScaleDownWait,
    mark_before_cut,
    spare_busy_pods,
    workers_seen,
)
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.draining import WorkHabits, watch_work
from trimtab.decide.forecast.outlook import Foresight, Outlook
from trimtab.decide.history import Change, History, PastProposal
from trimtab.decide.idle import Phase, fewest_awake, first_idle_since, wakefulness, while_awake
from trimtab.decide.observation import Observation
from trimtab.decide.overrides import Override, pin_of
from trimtab.decide.pod_health import hold_for_failing_pods
from trimtab.decide.policy import Policy, all_schedules, bounds_under
from trimtab.decide.proposal import Proposal, Situation
from trimtab.decide.propose import has_no_work, let_sleep, propose, rises_before_answer
from trimtab.decide.schedules import next_change

# Some rules compare ages where `holds_until` is a time, and the two can round differently.
_ROUNDING = 0.001
_NOT_FOLLOWING = (SettledBy.PAUSED, SettledBy.PINNED, SettledBy.DISABLED)


def reads_metrics(spec: AutoscalerSpec, override: Override | None = None) -> bool:
    """Whether `decide` needs readings. It does under a freeze, to show what the freeze holds back."""
    return spec.mode != "Paused" and pin_of(spec, override) is None


def asks_who_is_idle(
    spec: AutoscalerSpec, override: Override | None, policy: Policy | None, history: History | None, replicas: int
) -> bool:
    """Whether `decide` needs readings under a pin. It does while the pin is to remove some workers and keep others."""
    pin = pin_of(spec, override)
    if pin is None or not ((history and history.known_queues) or (spec.busy_pods and spec.busy_pods.metric)):
        return False
    return 0 < min(pin, policy.cap.replicas if policy and policy.cap else pin) < replicas


def decide(
    spec: AutoscalerSpec,
    seen: Observation,
    history: History | None,
    now: float,
    period: float = DEFAULT_SYNC_PERIOD,
    forecaster: Foresight | None = None,
) -> tuple[Decision, History]:
    """Decide, and remember. The write is not in the new history: add `decision.change` to it once that is made."""
    current, override = seen.replicas, seen.override if spec.mode == "Active" else None
    situation = Situation(now, spec, seen)
    own = own_earlier = bounds = earlier = bounds_at(spec, now)
    if history is None or history.target_uid != seen.target_uid:
        # Beside another autoscaler, or on a new target, there may have been work a moment ago.
        is_new = history is None and spec.mode != "Shadow" and not seen.rival
        since = first_idle_since(spec, now, may_have_had_work=not is_new)
        history = History(seen.target_uid, now, own.cap.replicas, own.cap.replicas, idle_since=since)
    if spec.schedules or seen.policy:
        bounds = bounds_under(seen.policy, own, now)
        # The present spec's bounds at the last decision. They differ only if a schedule has opened or closed.
        own_earlier = bounds_at(spec, history.decided_at)
        earlier = bounds_under(seen.policy, own_earlier, history.decided_at)
        situation.act_at(next_change(all_schedules(spec.schedules, seen.policy), now))
    if override:
        situation.act_at(override.until)
    allowance = _allowance(history, current, own, own_earlier, override)
    unobserved = _unobserved(history, situation, period)
    idle_since = history.idle_since + unobserved if spec.idle and history.idle_since is not None else None
    if spec.idle and idle_since is not None and history.scaled_to_zero and current > 0:
        # Someone has woken it by hand. Its work gets as long to show as it would have had until the next reading.
        idle_since = max(idle_since, now + (spec.idle.sync_period_seconds or 0) - spec.idle.after_seconds)
    last_seen_at = history.decided_at + unobserved

    decision = Decision(spec, now, current, current, bounds, seen.rival, override, seen.policy)
    changes = history.changes and _only_tightening(remembered(history.changes, spec.up, spec.down, situation), decision)
    situation.changes = changes
    if order := _settle_without_metrics(decision, history.scaled_to_zero, allowance):
        decision, failing_since = order, history.failing_since if reads_metrics(spec, override) else {}
    else:
        decision, failing_since = _follow_metrics(decision, situation, history, forecaster, idle_since, last_seen_at)
    if decision.wakefulness:
        idle_since = decision.wakefulness.idle_since
    elif spec.idle and idle_since is None:
        idle_since = last_seen_at

    acting = decision.may_write and (decision.largest is not None or decision.settled_by not in _NOT_FOLLOWING)
    decision, peaks, troughs = _stabilize(decision, situation, history, unobserved, earlier, acting=acting)
    is_left_below_floor = history.after_override and current < bounds.floor.replicas
    if decision.largest is not None and decision.settled_by is not SettledBy.ASLEEP:
        decision = _limit(decision, situation)
    elif is_left_below_floor and decision.settled_by is SettledBy.OUT_OF_BOUNDS:
        decision = _climb_to_floor(decision, situation)
    if decision.current != current:
        decision = replace(decision, current=current)
    if override:
        # As with the scale-down window, the wait for sleep begins only when the override ends.
        decision, idle_since = _keep_frozen(decision), None
    decision, busy_wait, known_queues, habits = _spare_busy_pods(decision, situation, history)

    queue_logs = {each.metric.key: each.queue_log for each in decision.proposals if each.queue_log}

    if override and override.stops_rises and not history.after_override:
        # From the next decision on, a count below the floor would climb to it.
        situation.expire_now()
    # In Shadow mode, each period is compared with what the other autoscaler did.
    if spec.mode == "Shadow" or (decision.desired != current and decision.may_write):
        situation.expire_now()
    repeats_until = max(now, situation.holds_until - _ROUNDING)
    holds_until = now if situation.needs_each_period else repeats_until
    decision = replace(decision, holds_until=holds_until, repeats_until=repeats_until, acts_at=situation.acts_at)
    return decision, History(
        target_uid=seen.target_uid,
        decided_at=now,
        cap=bounds.cap.replicas,
        allowance=allowance,
        acting=acting,
        after_override=is_left_below_floor or bool(override and override.stops_rises),
        peaks=peaks,
        troughs=troughs,
        changes=changes,
        scaled_to_zero=current == 0 and (history.scaled_to_zero or _keeps_zero(decision)),
        failing_since=failing_since,
        early_rises=rises_before_answer(history.early_rises, decision),
        busy_wait=busy_wait,
        known_queues=known_queues,
        follows_idle=bool(spec.idle),
        idle_since=idle_since,
        habits=habits,
        queue_logs=queue_logs if decision.proposals else history.queue_logs,
    )


def carry_on(decision: Decision, history: History, time: float) -> History:
    """The history as it would be had `decision` been made at every period up to `time`, before its `repeats_until`.

    Call this for the periods that were skipped, or else `decide` takes them for an outage.
    """
    if time <= history.decided_at:
        return history
    if decision.largest is None:
        return history._replace(decided_at=time, peaks=paused(history.peaks, time - history.decided_at, time))
    peaks = (*history.peaks[:-1], PastProposal(history.peaks[-1].replicas, time))
    troughs = (*history.troughs[:-1], PastProposal(history.troughs[-1].replicas, time))
    return history._replace(decided_at=time, peaks=peaks, troughs=troughs)


def _unobserved(history: History, situation: Situation, period: float) -> float:
    """A decision may be a little late. After a longer gap or a restart, only the last period counts as observed."""
    idle, elapsed = situation.spec.idle, situation.now - history.decided_at
    if idle and idle.sync_period_seconds and situation.seen.replicas <= situation.spec.min_replicas:
        period = max(period, idle.sync_period_seconds)
    return max(elapsed - period, 0.0) if history.restored or elapsed > 2 * period + 2 else 0.0


def _only_tightening(changes: tuple[Change, ...], decision: Decision) -> tuple[Change, ...]:
    """Under a pin or a freeze, earlier changes only tighten the rate policies.

    A policy counts from the replicas at the start of its period, so a recent rise would otherwise allow a deeper fall
    when the hold ends, and the reverse.
    """
    if decision.pin is None and not decision.freeze:
        return changes
    may_rise = decision.pin is None and decision.freeze and not decision.freeze.stops_rises
    return tuple(change if may_rise and change.delta < 0 else change.as_intent() for change in changes)


def _allowance(history: History, current: int, bounds: Bounds, earlier: Bounds, override: Override | None) -> int:
    """The count above which replicas are cut at once. Up to it, the way down to the cap obeys `behavior`."""
    cap = bounds.cap.replicas
    if current <= cap:
        return cap
    if bounds.error or override or history.after_override:
        return current
    return cap if earlier.cap.replicas < history.cap else max(cap, min(history.allowance, current))


def _settle_without_metrics(decision: Decision, zero_is_ours: bool, allowance: int) -> Decision | None:
    current, floor = decision.current, decision.bounds.floor.replicas
    if decision.spec.mode == "Paused":
        return _order(decision, SettledBy.PAUSED, current)
    if (pin := decision.pin) is not None:
        return _pin(decision, pin)
    if current == 0 and not zero_is_ours and _is_switched_off(decision):
        return _order(decision, SettledBy.DISABLED, current)
    if current > allowance:
        return _order(decision, SettledBy.OUT_OF_BOUNDS, allowance)
    if current < floor:
        return _order(decision, SettledBy.OUT_OF_BOUNDS, floor)
    return None


def _order(decision: Decision, settled_by: SettledBy, desired: int) -> Decision:
    return replace(decision, settled_by=settled_by, desired=desired, is_order=True)


def _pin(decision: Decision, replicas: int) -> Decision:
    """Only a policy's maxReplicas binds a pin. From above that cap, the count comes down under `behavior`."""
    cap = decision.policy.cap if decision.policy else None
    if not (cap and replicas > cap.replicas):
        return _order(decision, SettledBy.PINNED, replicas)
    capped = replace(decision, bounds=Bounds(cap, cap), largest=replicas if decision.current > cap.replicas else None)
    return _order(capped, SettledBy.PINNED, cap.replicas)


def _is_switched_off(decision: Decision) -> bool:
    """Whether a count of 0 that we did not choose is someone's way to stop the autoscaling."""
    spec, floor = decision.spec, decision.bounds.floor
    # A policy that puts a namespace to sleep must not, when it ends, wake what someone had switched off.
    has_floor = floor.replicas > 0 or floor.policy is not None
    return spec.min_replicas > 0 and has_floor and spec.when_set_to_zero != "Resume"


def _keeps_zero(decision: Decision) -> bool:
    """Whether a count of 0 is our own choice, whoever first set it. We may leave such a zero later."""
    return decision.may_write and decision.desired == 0 and decision.settled_by is not SettledBy.DISABLED


def _follow_metrics(
    decision: Decision,
    situation: Situation,
    history: History,
    forecaster: Foresight | None,
    idle_since: float | None,
    last_seen_at: float,
) -> tuple[Decision, Mapping[str, float]]:
    """Also returns since when each metric with a fallback has been failing.

    For a workload that wakes, `current` in the result is the count that it wakes to, from which `behavior` goes on.
    """
    bounds, outlook = decision.bounds, None
    proposals, failing_since = propose(situation, history.failing_since, history.early_rises, history.queue_logs)
    spec = decision.spec
    may_sleep = not spec.idle and spec.min_replicas == bounds.floor.replicas == 0 and has_no_work(proposals)
    if may_sleep:
        let_sleep(proposals, situation)
    if forecaster:
        # It learns from every period, and what it expects moves on with the time.
        situation.keep_attending()
        outlook = forecaster.outlook(proposals, situation)
    if spec.idle:
        state = wakefulness(situation, bounds, proposals, outlook, idle_since, last_seen_at)
        decision = replace(decision, wakefulness=state, proposals=tuple(proposals), outlook=outlook)
        if state.phase is Phase.IN_DOUBT and decision.failures:
            return replace(decision, settled_by=SettledBy.HELD_BY_FAILURE), failing_since
        if state.phase is Phase.WAKING:
            decision = replace(decision, current=fewest_awake(spec, bounds), desired=fewest_awake(spec, bounds))
        elif state.phase is not Phase.AWAKE:
            count = bounds.floor.replicas if state.phase is Phase.ASLEEP else decision.current
            return replace(decision, settled_by=SettledBy.ASLEEP, largest=count, desired=count), failing_since
    decision = _take_largest(decision, tuple(proposals), outlook)
    if not (may_sleep and decision.largest == 0):
        decision = _keep_failing_pods(decision, situation)
    if (decision.largest is None or bounds.error) and decision.is_above_policy_cap:
        decision = replace(decision, settled_by=SettledBy.OUT_OF_BOUNDS, largest=decision.current)
    return decision, failing_since


def _take_largest(decision: Decision, proposals: Sequence[Proposal], outlook: Outlook | None) -> Decision:
    if not proposals:
        return replace(decision, outlook=outlook, largest=decision.bounds.floor.replicas)
    first, largest = None, None
    for proposal in proposals:
        if proposal.replicas is not None and (largest is None or proposal.replicas > largest):
            first, largest = proposal, proposal.replicas
    decision = replace(decision, proposals=proposals, outlook=outlook, largest_proposal=first, largest=largest)
    if largest is not None and outlook and (ahead := outlook.replicas) and ahead > largest:
        decision, largest = replace(decision, largest=ahead, led_by_forecast=True), ahead
    # At 0, metrics that ask for nothing do not make up for one that failed: it may be the one that has work.
    if largest is None or (largest < (decision.current or 1) and decision.failures):
        return replace(decision, settled_by=SettledBy.HELD_BY_FAILURE, largest=None)
    fewest = decision.spec.min_active_replicas or 1
    if largest < fewest and (largest or (decision.spec.idle and decision.bounds.floor.replicas < fewest)):
        return replace(decision, largest=fewest, raised_to_min_active=True)
    return decision


def _keep_failing_pods(decision: Decision, situation: Situation) -> Decision:
    asked, floor = decision.largest, decision.bounds.floor.replicas
    if asked is None or not decision.proposals or decision.current <= floor:
        return decision
    hold = hold_for_failing_pods(asked, situation)
    return replace(decision, failing_pods=hold, largest=hold.replicas) if hold and hold.replicas > floor else decision


def _stabilize(
    decision: Decision, situation: Situation, history: History, unobserved: float, earlier: Bounds, *, acting: bool
) -> tuple[Decision, PastProposals, PastProposals]:
    """Move the windows on, and hold the count to what they allow. `earlier` is the bounds at the last decision."""
    current, now, floor, cap = decision.current, decision.time, decision.bounds.floor, decision.bounds.cap
    up, down, is_blind = decision.spec.up.window, decision.spec.down.window, decision.is_blind

    peaks = paused(history.peaks, now - history.decided_at if is_blind else unobserved, now)
    troughs = paused(history.troughs, unobserved, now)
    # They also start afresh when a spec gains `idle`, which takes over from a long scale-down window.
    if not peaks or (acting and not history.acting) or (decision.spec.idle and not history.follows_idle):
        peaks = with_peak(() if decision.spec.rises_to_peak else peaks, current, now, down)
        troughs = with_trough(troughs, current, now, up)
    if earlier.floor.replicas > floor.replicas:
        peaks = with_peak(peaks, earlier.floor.replicas, now, down)
    if cap.replicas < history.cap and decision.is_above_policy_cap:
        # The scale-down window begins when a policy's cap arrives, whatever kept the count up until then.
        peaks = with_peak(peaks, current, now, down)

    if decision.settled_by is SettledBy.ASLEEP:
        # Time asleep holds back neither direction.
        peaks, troughs = with_peak(peaks, decision.desired, now, down), with_trough(troughs, cap.replicas, now, up)
    elif (wanted := decision.largest) is not None:
        if current > cap.replicas:
            wanted = min(wanted, cap.replicas)
        if is_blind:
            wanted = max(wanted, current)
        troughs = with_trough(troughs, wanted, now, up)
        if wanted < current and decision.freeze:
            # The scale-down window begins only when the freeze ends.
            peaks, stabilized = with_peak(peaks, current, now, down), wanted
        else:
            peaks = _with_wanted(peaks, wanted, decision)
            stabilized = stabilize(current, peaks, troughs)
            if decision.spec.rises_to_peak and stabilized >= wanted and not decision.is_order:
                stabilized = max(stabilized, min(peaks[0].replicas, cap.replicas))
        if current == 0:
            # No window keeps work waiting for its first pod.
            stabilized = max(stabilized, min(wanted, decision.spec.min_active_replicas or 1))
        held_by = until = None
        if stabilized < wanted:
            held_by, until = Reason.SCALE_UP_STABILIZED, held_until(stabilized, wanted, troughs, up)
        elif stabilized > wanted:
            held_by, until = Reason.SCALE_DOWN_STABILIZED, held_until(stabilized, wanted, peaks, down)
        decision = replace(decision, stabilized=stabilized, stabilized_by=held_by, stabilized_until=until)
    if len(peaks) > 1 or len(troughs) > 1:
        # A window is running. Its progress is stored as it goes, so that frequent restarts cannot hold it for ever.
        situation.keep_attending()
        for past, window in ((peaks, down), (troughs, up)):
            if len(past) > 1:
                situation.expire_at(now if is_blind else past[0].time + window)
    return decision, peaks, troughs


def _with_wanted(peaks: PastProposals, wanted: int, decision: Decision) -> PastProposals:
    """Pods that startWithinSeconds needs only for a backlog, or until it has measured, enter the window late."""
    first, now, window = decision.largest_proposal, decision.time, decision.spec.down.window
    if not (first and (release := first.release)) or first.replicas != wanted or decision.is_blind:
        return with_peak(peaks, wanted, now, window)
    others = (each.replicas or 0 for each in decision.proposals if each is not first)
    lasting = max(release.lasting, (decision.outlook and decision.outlook.replicas) or 0, *others)
    peaks = with_peak(peaks, min(lasting, wanted), now, window)
    brief = PastProposal(wanted, now - max(window - release.seconds, 0))
    if any(each.replicas >= wanted and each.time >= brief.time for each in peaks):
        return peaks
    higher = (each for each in peaks if each.replicas > wanted)
    return (*higher, brief, *(each for each in peaks if each.time > brief.time))


def _limit(decision: Decision, situation: Situation) -> Decision:
    spec, current, stabilized = decision.spec, decision.current, decision.stabilized
    floor, cap = decision.bounds.floor.replicas, decision.bounds.cap.replicas
    assert stabilized is not None and decision.largest is not None
    desired, rate = stabilized, None
    changes = while_awake(situation.changes, fewest_awake(spec, decision.bounds)) if spec.idle else situation.changes
    limited_by = Reason.TOO_MANY_REPLICAS if current > cap and decision.largest > cap else Reason.DESIRED_WITHIN_RANGE

    if stabilized > current:
        rate = rate_limit(spec.up, current, changes, situation, up=True)
        if rate.replicas < min(stabilized, cap):
            return _climb(decision, rate, situation)
        if stabilized > cap:
            desired, limited_by = cap, Reason.TOO_MANY_REPLICAS
    elif stabilized < current:
        rate = rate_limit(spec.down, current, with_last_rise(changes, spec.up), situation, up=False)
        if stabilized < (fewest := max(rate.replicas, floor)):
            desired, limited_by = fewest, Reason.SCALE_DOWN_LIMIT if fewest > floor else Reason.TOO_FEW_REPLICAS
    return replace(decision, desired=desired, rate=rate, limited_by=limited_by)


def _climb_to_floor(decision: Decision, situation: Situation) -> Decision:
    """No window holds this back, since a floor does not fluctuate as a metric does."""
    floor = decision.bounds.floor.replicas
    rate = rate_limit(decision.spec.up, decision.current, situation.changes, situation, up=True)
    if rate.policy and rate.replicas < floor:
        return _climb(replace(decision, stabilized=floor), rate, situation)
    return decision


def _climb(decision: Decision, rate: RateLimit, situation: Situation) -> Decision:
    """One step of a scale-up that a rate policy limits. Waiting for the next period would stretch every step."""
    if rate.until:
        situation.act_at(rate.until)
    return replace(decision, desired=rate.replicas, rate=rate, limited_by=Reason.SCALE_UP_LIMIT)


def _keep_frozen(decision: Decision) -> Decision:
    freeze, current, desired = decision.freeze, decision.current, decision.desired
    if freeze and (desired < current or (desired > current and freeze.stops_rises)):
        return replace(decision, unfrozen=desired, desired=current)
    return decision


def _spare_busy_pods(
    decision: Decision, situation: Situation, history: History
) -> tuple[Decision, ScaleDownWait, frozenset[str], WorkHabits]:
    """Also returns the History's `busy_wait`, `known_queues` and `habits`."""
    spec, seen, desired = decision.spec, situation.seen, decision.desired
    wait, habits = history.busy_wait, history.habits
    found = workers_seen(spec, seen, history.known_queues)
    if not (found.workers or spec.busy_pods) and wait is NO_WAIT:
        return decision, wait, found.known, habits
    habits = watch_work(habits, found.workers, seen, situation)
    if decision.settled_by is SettledBy.HELD_BY_FAILURE:
        return decision, wait, found.known, habits
    waits_for_no_job = decision.is_order or (spec.busy_pods is not None and spec.busy_pods.max_wait_seconds == 0)
    if waits_for_no_job and 0 < desired < decision.current:
        busy, wait = mark_before_cut(spec, seen, found, desired, wait, decision.time)
    elif decision.is_order:
        return decision, NO_WAIT, found.known, habits
    else:
        busy, wait = spare_busy_pods(spec, seen, found, desired, wait, decision.time, habits)
    if busy or desired < decision.current:
        # Pods use up their time, and marks are written and settle.
        situation.expire_now()
    if not busy:
        return decision, wait, found.known, habits
    if busy.look_again and decision.may_write:
        situation.act_at(decision.time + SETTLING_SECONDS)
    if busy.holds:
        decision = replace(decision, desired=busy.replicas, limited_by=Reason.PODS_BUSY)
    # Workers that stay out of sight delay one scale-down, and not every later one.
    known = found.known - found.lost if busy.has_given_up else found.known
    return replace(decision, busy=busy), wait, known, habits
