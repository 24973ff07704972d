"""One decision: observe, propose per metric, take the largest, stabilize, limit the rate, keep the bounds."""

from trimtab.api.autoscaler import DEFAULT_SYNC_PERIOD, AutoscalerSpec
from trimtab.api.reasons import Reason
from trimtab.decide.behavior import Marks, held_until, paused, rate_limit, remembered, stabilize, with_peak, with_trough
from trimtab.decide.bounds import Bounds, bounds_at
from trimtab.decide.busy_pods import NO_WAIT, Sightings, Wait, mark_before_cut, sightings_in, spare_busy_pods
from trimtab.decide.decision import Decision, SettledBy
from trimtab.decide.forecast.outlook import Foresight
from trimtab.decide.history import Change, History
from trimtab.decide.observation import Observation
from trimtab.decide.overrides import Override, pin_of
from trimtab.decide.pod_health import hold_for_failing_pods
from trimtab.decide.policy import Policy, bounds_under
from trimtab.decide.proposal import Situation
from trimtab.decide.propose import has_no_work, let_sleep, propose, still_overtaken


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
    current, own, override = seen.replicas, bounds_at(spec, now), seen.override if spec.mode == "Active" else None
    bounds = bounds_under(seen.policy, own, now)
    if history is None or history.target_uid != seen.target_uid:
        history = History(seen.target_uid, now, cap=own.cap.replicas, allowance=own.cap.replicas)
    # The present spec's bounds at the last decision. They differ from `bounds` only if a schedule opened or closed.
    own_earlier = bounds_at(spec, history.decided_at) if spec.schedules else own
    earlier = bounds_under(seen.policy, own_earlier, history.decided_at)
    allowance = _allowance(history, current, own, own_earlier, override)
    changes = remembered(history.changes, spec.up, spec.down, now)

    decision = Decision(spec, now, current, current, bounds, seen.rival, override=override, policy=seen.policy)
    changes = _without_credit(changes, decision)
    follows_metrics = reads_metrics(spec, override)
    failing_since = history.failing_since if follows_metrics else {}
    if not _settle_without_metrics(decision, history.scaled_to_zero, allowance):
        situation = Situation(spec, seen, changes, now)
        decision.proposals, failing_since = propose(situation, failing_since, history.overtaken)
        may_sleep = spec.min_replicas == bounds.floor.replicas == 0 and has_no_work(decision.proposals)
        if may_sleep:
            let_sleep(decision.proposals, situation)
        if forecaster:
            decision.outlook = forecaster.outlook(decision.proposals, situation)
        _take_largest(decision)
        if not (may_sleep and decision.largest == 0):
            _keep_failing_pods(decision, situation)
        decision.proposals_expire_at = situation.expires_at
        if decision.is_above_policy_cap and (decision.largest is None or bounds.error):
            decision.settled_by, decision.largest = SettledBy.OUT_OF_BOUNDS, current

    is_paced = decision.largest is not None or (follows_metrics and decision.settled_by is not SettledBy.DISABLED)
    acting = decision.may_write and is_paced
    peaks, troughs = _aged_marks(history, decision, period)
    if not peaks or (acting and not history.acting):
        peaks = with_peak(peaks, current, now, spec.down.window)
        troughs = with_trough(troughs, current, now, spec.up.window)
    if earlier.floor.replicas > bounds.floor.replicas:
        peaks = with_peak(peaks, earlier.floor.replicas, now, spec.down.window)
    if decision.is_above_policy_cap and bounds.cap.replicas < history.cap:
        # The scale-down window begins when a policy's cap arrives, whatever kept the count up until then.
        peaks = with_peak(peaks, current, now, spec.down.window)
    is_left_below_floor = history.after_override and current < bounds.floor.replicas
    if decision.largest is not None:
        peaks, troughs = _stabilize(decision, decision.largest, peaks, troughs)
        _limit(decision, changes)
    elif is_left_below_floor and decision.settled_by is SettledBy.OUT_OF_BOUNDS:
        _climb_to_floor(decision, changes)
    _keep_frozen(decision)
    sightings = sightings_in(spec, seen, history.known_queues)
    busy_wait = _spare_busy_pods(decision, seen, sightings, history.busy_wait)
    known_queues = sightings.known
    if decision.busy and decision.busy.has_given_up:
        # Workers that stay out of sight delay one scale-down, and not every later one.
        known_queues -= sightings.lost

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
        overtaken=still_overtaken(history.overtaken, decision),
        busy_wait=busy_wait,
        known_queues=known_queues,
    )


def _without_credit(changes: tuple[Change, ...], decision: Decision) -> tuple[Change, ...]:
    """A rise lets a rate policy fall that much further, and the reverse. A count that was held keeps no such credit."""
    if decision.pin is None and not decision.freeze:
        return changes
    may_rise = decision.pin is None and decision.freeze and not decision.freeze.stops_rises
    return tuple(change if may_rise and change.delta < 0 else change.as_intent() for change in changes)


def _keeps_zero(decision: Decision) -> bool:
    """Whether a count of 0 is our own choice, whoever first set it. We may leave such a zero later."""
    return decision.may_write and decision.desired == 0 and decision.settled_by is not SettledBy.DISABLED


def _is_switched_off(decision: Decision) -> bool:
    """Whether a count of 0 that we did not choose is someone's way to stop the autoscaling."""
    spec, floor = decision.spec, decision.bounds.floor
    # A policy that puts a namespace to sleep must not, when it ends, wake what someone had switched off.
    has_floor = floor.replicas > 0 or floor.policy is not None
    return spec.min_replicas > 0 and has_floor and spec.when_set_to_zero != "Resume"


def _allowance(history: History, current: int, bounds: Bounds, earlier: Bounds, override: Override | None) -> int:
    """The count above which replicas are cut at once. Up to it, the way down to the cap obeys `behavior`."""
    if bounds.error or override or history.after_override:
        return max(bounds.cap.replicas, current)
    if earlier.cap.replicas < history.cap:
        return bounds.cap.replicas
    return max(bounds.cap.replicas, min(history.allowance, current))


def _settle_without_metrics(decision: Decision, zero_is_ours: bool, allowance: int) -> bool:
    spec, current, bounds = decision.spec, decision.current, decision.bounds
    if spec.mode == "Paused":
        decision.settled_by = SettledBy.PAUSED
    elif decision.pin is not None:
        _pin(decision, decision.pin)
    elif current == 0 and not zero_is_ours and _is_switched_off(decision):
        decision.settled_by = SettledBy.DISABLED
    elif current > allowance:
        decision.settled_by, decision.desired = SettledBy.OUT_OF_BOUNDS, allowance
    elif current < bounds.floor.replicas:
        decision.settled_by, decision.desired = SettledBy.OUT_OF_BOUNDS, bounds.floor.replicas
    else:
        return False
    return True


def _pin(decision: Decision, replicas: int) -> None:
    """Only a policy's maxReplicas binds a pin. From above that cap, the count comes down under `behavior`."""
    decision.settled_by, decision.desired = SettledBy.PINNED, replicas
    cap = decision.policy.cap if decision.policy else None
    if cap and replicas > cap.replicas:
        decision.bounds, decision.desired = Bounds(cap, cap), cap.replicas
        if decision.current > cap.replicas:
            decision.largest = replicas


def _climb_to_floor(decision: Decision, changes: tuple[Change, ...]) -> None:
    """No window holds this back, since the floor is no metric that might change its mind."""
    rules, floor = decision.spec.up, decision.bounds.floor.replicas
    rate = rate_limit(rules, decision.current, changes, decision.time, up=True)
    if rate.policy and rate.replicas < floor:
        decision.stabilized, decision.rate = floor, rate
        decision.desired, decision.limited_by = rate.replicas, Reason.SCALE_UP_LIMIT


def _keep_frozen(decision: Decision) -> None:
    freeze, current, desired = decision.freeze, decision.current, decision.desired
    if freeze and (desired < current or (desired > current and freeze.stops_rises)):
        decision.unfrozen, decision.desired = desired, current


def _take_largest(decision: Decision) -> None:
    if not decision.proposals:
        decision.largest = decision.bounds.floor.replicas
        return
    counted = [proposal for proposal in decision.proposals if proposal.replicas is not None]
    decision.largest_proposal = max(counted, key=lambda proposal: proposal.replicas or 0, default=None)
    largest = decision.largest_proposal.replicas if decision.largest_proposal else None
    if largest is not None and decision.outlook and (ahead := decision.outlook.replicas) and ahead > largest:
        largest, decision.led_by_forecast = ahead, True
    # At 0, metrics that ask for nothing do not make up for one that failed: it may be the one that has work.
    if largest is None or (largest < max(decision.current, 1) and decision.failures):
        decision.settled_by = SettledBy.HELD_BY_FAILURE
    elif 0 < largest < (decision.spec.min_active_replicas or 0):
        decision.largest, decision.raised_to_min_active = decision.spec.min_active_replicas, True
    else:
        decision.largest = largest


def _keep_failing_pods(decision: Decision, situation: Situation) -> None:
    asked, floor = decision.largest, decision.bounds.floor.replicas
    if asked is None or not decision.proposals or decision.current <= floor:
        return
    hold = hold_for_failing_pods(asked, situation)
    if hold and hold.replicas > floor:
        decision.failing_pods, decision.largest = hold, hold.replicas


def _spare_busy_pods(decision: Decision, seen: Observation, sightings: Sightings, wait: Wait) -> Wait:
    if decision.settled_by is SettledBy.HELD_BY_FAILURE:
        return wait
    is_order = decision.largest is None or decision.settled_by is SettledBy.PINNED
    if is_order and not 0 < decision.desired < decision.current:
        return NO_WAIT
    spare = mark_before_cut if is_order else spare_busy_pods
    decision.busy, wait = spare(decision.spec, seen, sightings, decision.desired, wait, decision.time)
    if decision.busy and decision.busy.holds:
        decision.desired, decision.limited_by = decision.busy.replicas, Reason.PODS_BUSY
    return wait


def _aged_marks(history: History, decision: Decision, period: float) -> tuple[Marks, Marks]:
    """The windows' marks, with the time that must not count taken out."""
    now = decision.time
    elapsed = now - history.decided_at
    # A decision may be a little late. After a longer gap or a restart, only the last period counts as observed.
    unobserved = elapsed - period if history.restored or elapsed > 2 * period + 2 else 0.0
    return (
        paused(history.peaks, elapsed if decision.is_blind else unobserved, now),
        paused(history.troughs, unobserved, now),
    )


def _stabilize(decision: Decision, largest: int, peaks: Marks, troughs: Marks) -> tuple[Marks, Marks]:
    spec, current, cap, now = decision.spec, decision.current, decision.bounds.cap.replicas, decision.time
    wanted = min(largest, cap) if current > cap else largest
    if decision.is_blind:
        wanted = max(wanted, current)
    troughs = with_trough(troughs, wanted, now, spec.up.window)
    if decision.freeze and wanted < current:
        # The scale-down window begins only when the freeze ends.
        decision.stabilized = wanted
        return with_peak(peaks, current, now, spec.down.window), troughs
    peaks = with_peak(peaks, wanted, now, spec.down.window)

    stabilized = decision.stabilized = stabilize(current, peaks, troughs)
    if stabilized < wanted:
        decision.stabilized_by = Reason.SCALE_UP_STABILIZED
        decision.stabilized_until = held_until(stabilized, wanted, troughs, spec.up.window)
    elif stabilized > wanted:
        decision.stabilized_by = Reason.SCALE_DOWN_STABILIZED
        decision.stabilized_until = held_until(stabilized, wanted, peaks, spec.down.window)
    return peaks, troughs


def _limit(decision: Decision, changes: tuple[Change, ...]) -> None:
    spec, current, stabilized = decision.spec, decision.current, decision.stabilized
    floor, cap = decision.bounds.floor.replicas, decision.bounds.cap.replicas
    assert stabilized is not None and decision.largest is not None
    decision.desired, decision.limited_by = stabilized, Reason.DESIRED_WITHIN_RANGE

    if stabilized > current:
        decision.rate = rate_limit(spec.up, current, changes, decision.time, up=True)
        most = min(decision.rate.replicas, cap)
        if stabilized > most:
            decision.desired = most
            decision.limited_by = Reason.SCALE_UP_LIMIT if most < cap else Reason.TOO_MANY_REPLICAS
    elif stabilized < current:
        decision.rate = rate_limit(spec.down, current, changes, decision.time, up=False)
        fewest = max(decision.rate.replicas, floor)
        if stabilized < fewest:
            decision.desired = fewest
            decision.limited_by = Reason.SCALE_DOWN_LIMIT if fewest > floor else Reason.TOO_FEW_REPLICAS

    if current > cap and decision.largest > cap and decision.limited_by is Reason.DESIRED_WITHIN_RANGE:
        decision.limited_by = Reason.TOO_MANY_REPLICAS
