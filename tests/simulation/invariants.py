"""What must hold throughout a run. Each write is judged as it lands, and the whole cluster every few seconds.

A controller acts on what it has heard. So a write is allowed if any terms that it may still believe in allow it.
"""

import math
from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

from tests.simulation.api_server import key_of
from tests.simulation.loop import BOOT, current_process
from tests.simulation.metrics import RESOLUTION
from tests.simulation.truth import CLOCK_ERROR, Timeline
from tests.simulation.workloads import is_ready

# From the end of the last fault until the cluster counts as calm. A refused write is tried again within a minute.
RECOVERY = 100
# How old the controller's knowledge may be. A dead watch is noticed within 35 s, and a write may take 10 s more.
_BELIEF_IN_CALM, _BELIEF_UNDER_FAULTS = 1, 50
# Under faults, a change can be sent this long after the moment from which its budget counts.
_SENDING_DELAY = 15
_LEASE_TRUSTED_FOR = 10
_TOLERANCE = 0.1
_LOOK_EVERY = 5


class Violation(AssertionError):
    def __init__(self, invariant, details):
        super().__init__(f"{invariant}: {details}")
        self.invariant = invariant


class Change(NamedTuple):
    """Of a count, by a controller. The times are those at which it was sent."""

    time: float
    clock: float
    before: int
    after: int
    # False for one that rate policies do not bind, such as a rise to the floor.
    is_paced: bool = True


class Invariants:
    def __init__(self, world, truth):
        self._world, self._loop, self._truth = world, world.loop, truth
        # By namespace and name: every change of a count, and every Job, as (time, count).
        self.changes = defaultdict(list)
        # How often each invariant had something to judge.
        self.judged = Counter()
        # The start of a controller is like the end of a fault.
        self._faults = [[-math.inf, world.loop.now + 10]]
        self._budgets, self._forgotten_at = defaultdict(list), defaultdict(lambda: -math.inf)
        self._freezes, self._short_of_jobs_since = defaultdict(Timeline), {}
        self._holder, self._frozen_at = None, {}
        self._watch_fails_until = self._overlap_until = self._lease_made_at = 0.0
        world.network.listeners.append(self._on_request)
        world.metrics.datadog_listeners.append(self._on_rationed_request)
        for kind, listener in (("Lease", self._on_lease), ("Deployment", self._on_scale), ("Job", self._on_job)):
            world.server.listeners[kind].append(listener)
        world.loop.later(_LOOK_EVERY, self._look)

    def note_fault(self, seconds):
        """One that lasts this long from now."""
        now, last = self._loop.now, self._faults[-1]
        if now < last[1]:
            last[1] = max(last[1], now + seconds + RECOVERY)
        else:
            self._faults.append([now, now + seconds + RECOVERY])

    def note_unanswered_watch(self, seconds):
        """While the server answers other requests. The controller cannot tell that from a fault on its own side."""
        # A listing is given a minute.
        self._watch_fails_until = max(self._watch_fails_until, self._loop.now + seconds + 70)

    def note_lost_history(self, key=None):
        """What the controller had stored about this scaler, or about all, is gone."""
        for each in [key] if key else self._truth.terms:
            self._budgets[each] = [change._replace(is_paced=False) for change in self._budgets[each]]
            self._forgotten_at[each] = self._loop.now

    def _check(self, invariant, holds, details):
        self.judged[invariant] += 1
        if not holds:
            self._world.note(f"VIOLATED: {invariant}: {details()}")
            self._world.fail(Violation(invariant, details()))

    def _is_calm(self, since, until=math.inf):
        return not any(began <= until and since < ended for began, ended in self._faults[-4:])

    def _is_within_one_fault(self, since, until):
        return any(began <= since and until <= ended for began, ended in self._faults)

    # Each write

    def _on_lease(self, old, new):
        if request := self._world.network.serving:
            if old is None:
                # No one can wait for a Lease that came and went unseen: before their start, or since the last deletion.
                if self._holder and max(request.process.started_at, self._lease_made_at) > max(
                    self._faults[-1][0], BOOT + 1
                ):
                    self._overlap_until = self._loop.now + _LEASE_TRUSTED_FOR
                self._lease_made_at = self._loop.now
            self._holder = request.process if new["spec"].get("holderIdentity") else None

    def _on_request(self, request):
        if (
            request.method != "GET"
            and request.route.plural not in ("leases", "events")
            and "dryRun" not in request.query
        ):
            self._check(
                "one process writes at a time",
                request.process is self._holder or self._loop.now < self._overlap_until,
                lambda: f"{request.process.name} sent {request.method} {request.path} without the Lease",
            )

    def _on_rationed_request(self):
        process, now = current_process(), self._loop.now
        asked_at, until = self._world.metrics.pauses.get(process, (0, 0))
        self._check(
            "no request is sent during a pause",
            not asked_at < now < until,
            lambda: f"{process.name} asked Datadog {until - now:.0f} s too soon",
        )

    def _beliefs(self, key, sent_at):
        """The terms under which a write that was sent then may have been decided."""
        timeline = self._truth.terms[key]
        since = sent_at - CLOCK_ERROR - (_BELIEF_IN_CALM if self._is_calm(sent_at) else _BELIEF_UNDER_FAULTS)
        if not self._is_calm(sent_at) and any(each and each.is_served for each in timeline.since(self._faults[-1][0])):
            # Faults may keep the controller from editing the scaler that it has made, which then runs on.
            since = min(since, self._faults[-1][0] - _BELIEF_IN_CALM)
        return since, [*timeline.since(since), *self._truth.terms_ahead[key].since(since)]

    def _on_scale(self, old, new):
        request = self._world.network.serving
        if not (request and old and new) or (before := old["spec"]["replicas"]) == (after := new["spec"]["replicas"]):
            return
        key, sent_at = key_of(new), request.sent_at
        self._world.note(f"{request.process.name} scales {'/'.join(key)} from {before} to {after}")
        self.changes[key].append((self._world.now, after))
        change = Change(sent_at, self._world.clock() - (self._loop.now - sent_at), before, after)
        since, beliefs = self._beliefs(key, sent_at)

        def check(invariant, allows, among=beliefs):
            self._check(invariant, any(map(allows, among)), lambda: f"{key} went from {before} to {after}; {among}")

        if self._may_be_put_back(key, since):
            since = sent_at - CLOCK_ERROR - (_BELIEF_IN_CALM if self._is_calm(sent_at) else _BELIEF_UNDER_FAULTS)
            ahead = self._truth.freeze_on(key, self._world.clock() + CLOCK_ERROR)
            freezes = [*self._freezes[key].since(since - _LOOK_EVERY), ahead]
            check("no freeze is crossed", lambda freeze: _thawed_for(freeze, change), freezes)
            self.note_lost_history(key)
            # It may also be the first change of a successor, whose policies then count it.
            self._budgets[key].append(change._replace(is_paced=False))
            return
        check("only an active scaler writes", lambda terms: terms and terms.active)
        beliefs[:] = [each for each in beliefs if each and each.active]
        check("no freeze is crossed", lambda terms: _thawed_for(terms.freeze, change))
        check("a change stays within the bounds", lambda terms: _within_bounds(terms, change))
        if after < before:
            check("missing data removes nothing", lambda terms: self._may_remove(key, terms, change))
            check("a window holds its peak", lambda terms: self._is_past_window(key, terms, change))
        is_paced = not any(_is_order(terms, change) for terms in beliefs)
        if is_paced:
            check("no rate budget is spent twice", lambda terms: self._is_within_rate(key, terms, change))
        self._budgets[key] = [*self._budgets[key][-30:], change._replace(is_paced=is_paced)]

    def _may_be_put_back(self, key, since):
        """Whether a ScaledObject has been deleted, which may set the count that it first found."""
        known = self._truth.terms[key].since(0)
        was_served = any(each and each.kind == "ScaledObject" for each in known)
        return was_served and None in self._truth.terms[key].since(max(since, BOOT))

    def _may_remove(self, key, terms, change):
        if terms.pin is not None or change.after >= terms.cap:
            return True
        since = change.time - (5 if self._is_calm(change.time) else _BELIEF_UNDER_FAULTS)
        for metric in terms.metrics:
            values = [value for value in self._truth.load(key, metric).since(since - metric.lag) if value is not None]
            if not values or (metric.name != "cpu" and change.after < _fewest(min(values), metric)):
                return False
        return True

    def _is_past_window(self, key, terms, change):
        """A load counts if it lasted long enough to be seen, in a calm, under these very terms."""
        timeline, now = self._truth.terms[key], change.time
        is_sleep = terms.is_served and change.after == 0 and terms.pin is None and terms.cap > 0
        if (_is_order(terms, change) and not is_sleep) or terms != timeline.latest:
            return True
        # KEDA's step to 0 waits for its cooldown instead.
        window = terms.delay if is_sleep else terms.down.window
        since = max(now - window + CLOCK_ERROR, timeline.changed_at, self._forgotten_at[key])
        for metric in (each for each in terms.metrics if each.name != "cpu" and since < now):
            for began, ended, value in self._truth.load(key, metric).spans(since, now):
                is_seen = value and ended - began > terms.period + 2 and self._is_calm(began, began + terms.period + 2)
                held = min(_fewest(value or 0, metric), terms.cap, *self._truth.counts[key].since(began)[:-1])
                if is_seen and change.after < held:
                    return False
        return True

    def _is_within_rate(self, key, terms, change):
        is_rise, start_of_life = change.after > change.before, self._start_of_life(key, terms)
        for kind, value, seconds in (terms.up if is_rise else terms.down).policies:
            start = change.before
            for earlier in self._budgets[key]:
                ages = change.time - earlier.time, change.clock - earlier.clock
                slack = 0.1 if self._is_calm(earlier.time) else _SENDING_DELAY
                if (earlier.after > earlier.before) != is_rise:
                    counts = min(ages) < seconds + slack
                else:
                    counts = earlier.is_paced and max(ages) < seconds - slack and earlier.time > start_of_life
                start -= counts * (earlier.after - earlier.before)
            if terms.is_served and is_rise:
                # What lies below its minimum counts as waking, even if that minimum was raised since.
                start = max(start, terms.floor)
            step = value if kind == "Pods" else math.ceil(start * value / 100 + 1e-9)
            if change.after <= max(start + step, 1) if is_rise else change.after >= start - step:
                return True
        return False

    def _start_of_life(self, key, terms):
        spans = self._truth.terms[key].spans(0, self._loop.now)
        return max((ended for _, ended, each in spans if not each or each.uid != terms.uid), default=0)

    def _on_job(self, old, new):
        if old or not (request := self._world.network.serving):
            return
        namespace, name = key_of(new)
        key = namespace, name.rpartition("-")[0]
        counts = self._truth.counts[key]
        self._world.note(f"{request.process.name} starts {namespace}/{name}, and {counts.latest} are unfinished")
        self.changes[key].append((self._world.now, counts.latest))
        self._short_of_jobs_since.pop(key, None)
        since, beliefs = self._beliefs(key, request.sent_at)

        def check(invariant, allows):
            self._check(invariant, any(map(allows, beliefs)), lambda: f"{name} makes {counts.latest}; {beliefs}")

        def has_work(terms):
            items = (self._truth.load(key, metric).since(since - 10) for metric in terms.metrics)
            return counts.latest <= max(terms.floor, terms.pin or 0, *(value or 0 for each in items for value in each))

        def is_within_freeze(terms):
            spans = groupby(self._truth.terms[key].spans(0, self._loop.now), _is_frozen)
            thaws = [(run[0][0], run[-1][1]) for is_frozen, each in spans if not is_frozen and (run := list(each))]
            # A thaw that a fault has hidden leaves the controller with the count of the freeze before it.
            began = max(thaw[1] for thaw in thaws if thaw is thaws[0] or not self._is_within_one_fault(*thaw))
            lead = 600 if self._forgotten_at[key] >= began else _BELIEF_UNDER_FAULTS
            return terms.freeze != "Freeze" or counts.latest <= max(counts.since(began - lead)[:-1])

        check("only an active scaler writes", lambda terms: terms and terms.active)
        beliefs[:] = [each for each in beliefs if each and each.active]
        check(
            "no Job starts above the cap",
            lambda terms: counts.latest <= (terms.cap if terms.pin is None else terms.pin),
        )
        check("no Job starts twice", has_work)
        check("no freeze is crossed", is_within_freeze)

    # The whole cluster

    def _look(self):
        world, now = self._world, self._loop.now
        self._loop.later(_LOOK_EVERY, self._look)
        self._check("nothing is logged as an error", not world.errors, lambda: world.errors[0])
        self._check(
            "one process writes at a time",
            sum(each.leading() for each in world.running) < 2 or now < self._overlap_until,
            lambda: "two lead",
        )
        for replica in world.running:
            if replica.frozen:
                self._frozen_at[replica] = now
            elif now - self._frozen_at.get(replica, 0) > _LOOK_EVERY:
                fault = replica.health_fault()
                if fault and "watch of" in fault and now < self._watch_fails_until:
                    continue
                self._check(
                    "liveness holds", not fault, lambda replica=replica, fault=fault: f"{replica.name}: {fault}"
                )
        for key in self._truth.terms:
            self._freezes[key].add(now, self._truth.freeze_on(key, world.clock()))
        if not self._is_calm(now):
            self._short_of_jobs_since.clear()
            return
        faults = [replica.readiness_fault() for replica in world.running]
        self._check("a calm has a leader, and all are ready", world.leader and not any(faults), lambda: faults)
        for key, timeline in self._truth.terms.items():
            if terms := timeline.latest:
                since = max(self._faults[-1][1], timeline.changed_at)
                self._check_status(key, terms, now - max(since, self._forgotten_at[key]))
                if terms.active and terms.freeze != "Freeze":
                    (self._check_jobs if terms.starts_jobs else self._check_count)(key, terms, since)
                else:
                    self._short_of_jobs_since.pop(key, None)

    def _check_status(self, key, terms, steady_for):
        kind = "JobScaler" if terms.starts_jobs else "Autoscaler"
        body = self._world.server.objects[kind].get(key)
        # A metric that hangs is waited for.
        if steady_for < 15 + terms.period * (self._forgotten_at[key] > 0):
            return
        status = body["status"] if body else {}
        is_current = body and status.get("observedGeneration") == body["metadata"]["generation"]
        self._check("the status tells the truth", is_current, lambda: f"{key} has no status of its spec")
        loads = [self._truth.load(key, metric) for metric in terms.metrics]
        # A decision that only keeps the bounds does not look at the metrics.
        long_ago, counts = self._loop.now - terms.period - 30, self._truth.counts[key]
        changed_at = max(counts.changed_at, self._truth.pods_changed_at[key])
        is_blind = any(each.latest is None and max(each.changed_at, changed_at) < long_ago for each in loads)
        # With no ready pod, there is nothing to ask about.
        is_blind = is_blind and all(map(is_ready, self._world.workloads.pods_of(*key)))
        if (
            is_current
            and is_blind
            and terms.active
            and terms.pin is None
            and max(terms.floor, 1) <= counts.latest <= terms.cap
        ):
            ready = next(each for each in status["conditions"] if each["type"] == "Ready")
            self._check("the status tells the truth", ready["status"] == "False", lambda: f"{key} is blind: {ready}")

    def _check_count(self, key, terms, since):
        """A count is where a decision at every period would leave it, or is on its way there."""
        truth, now = self._truth, self._loop.now
        counts = truth.counts[key]
        count, since = counts.latest, max(since, counts.changed_at)
        if count == 0 and terms.minimum > 0 and terms.pin is None and not self._has_put_to_sleep(key, terms):
            return

        def check(fewest, most, within):
            if now - since > within:
                is_right = fewest <= count and (count <= most or terms.freeze)
                self._check(
                    "every count is what a plain loop gives",
                    is_right,
                    lambda: f"{key} has had {count} for {now - since:.0f} s, and needs {fewest} to {most}; {terms}",
                )

        def wait_of(direction):
            return direction.window + max(seconds for *_, seconds in direction.policies) + 2 * terms.period + 15

        if terms.pin is not None:
            check(terms.pin, math.inf, _LOOK_EVERY)
            check(terms.pin, terms.pin, wait_of(terms.down) if terms.pin >= terms.cap else _LOOK_EVERY)
            return
        was_overridden = any(each and each.is_overridden for each in truth.terms[key].since(now - 600))
        check(terms.floor, math.inf, wait_of(terms.up) if was_overridden else _LOOK_EVERY)

        pods = self._world.workloads.pods_of(*key)
        fewest, most, are_ready = terms.floor, terms.floor, all(map(is_ready, pods))
        for metric in terms.metrics:
            load = truth.load(key, metric)
            since = max(since, load.changed_at)
            if metric.name == "cpu":
                since = max(since, max(load.changed_at, truth.pods_changed_at[key]) + 3 * RESOLUTION)
            if load.latest is None or (metric.name == "cpu" and not are_ready):
                most = math.inf
            else:
                fewest, most = max(fewest, _fewest(load.latest, metric)), max(most, _most(load.latest, metric))
        check(min(fewest, terms.cap), math.inf, wait_of(terms.up))
        if are_ready and most < math.inf:
            # A pod that has restarted counts as failing for a minute.
            has_restarted = any(pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods)
            since = max(since, truth.pods_changed_at[key] + 60 * has_restarted, self._forgotten_at[key])
            check(0, min(most, terms.cap), wait_of(terms.down) + terms.delay)

    def _has_put_to_sleep(self, key, terms):
        """Whether the count of 0 is this scaler's own doing, so that it is not switched off."""
        since = self._truth.counts[key].changed_at
        lives = {(each.uid, each.active) if each else None for each in self._truth.terms[key].since(since - 60)}
        return lives == {(terms.uid, True)} and self._forgotten_at[key] < since - 60

    def _check_jobs(self, key, terms, since):
        now, count = self._loop.now, self._truth.counts[key].latest
        items = max(self._truth.load(key, metric).latest or 0 for metric in terms.metrics)
        needed = min(max(terms.floor, items), terms.cap) if terms.pin is None else terms.pin
        if count >= needed:
            self._short_of_jobs_since.pop(key, None)
        short_for = now - max(since, self._short_of_jobs_since.setdefault(key, now))
        self._check(
            "work gets its Jobs",
            short_for <= 2 * terms.period + terms.delay + 15,
            lambda: f"{key} has had {count} Jobs for {short_for:.0f} s, and needs {needed}; {terms}",
        )


def _fewest(value, metric):
    """The fewest replicas that the tolerance lets stand. CPU is rounded to a whole percentage."""
    return math.ceil(value / metric.target / (1 + _TOLERANCE + 0.03 * (metric.name == "cpu")) - 1e-9)


def _most(value, metric):
    within_tolerance = value / metric.target / (1 - _TOLERANCE - 0.03 * (metric.name == "cpu"))
    return max(
        math.ceil(value / metric.target * (1 + 0.02 * (metric.name == "cpu"))), math.floor(within_tolerance + 1e-9)
    )


def _is_frozen(span):
    return bool(span[2] and span[2].freeze == "Freeze")


def _thawed_for(freeze, change):
    return freeze is None or (freeze == "FreezeScaleDown" and change.after > change.before)


def _within_bounds(terms, change):
    if terms.pin is not None:
        return change.after == terms.pin or change.before > change.after > terms.pin
    return change.after <= terms.cap if change.after > change.before else change.after >= terms.floor


def _is_order(terms, change):
    """A pin, a floor and a lowered cap apply at once. So do KEDA's steps from 0 and to it."""
    if change.after == terms.pin or (terms.is_served and 0 in (change.before, change.after)):
        return True
    return change.after <= terms.floor if change.after > change.before else change.after >= terms.cap
