"""For how long a decision holds, when it acts next, and what in it is news.

The property test knows none of the rules. One that depends on the time and does not say so fails it, provided that
the specs and observations made here reach that rule.
"""

import math
from datetime import UTC, datetime
from enum import Enum
from random import Random

import pytest
from msgspec.structs import replace
from pytest import approx

from tests.decide.test_properties import random_rules
from tests.sources.queues.support import metric_spec
from tests.support.core import DOWN, NOW, Run, cpu, first_decision, per_pod, pods, queue, rules, spec, total
from trimtab.api.autoscaler_policy import AutoscalerPolicySpec
from trimtab.decide.core import carry_on, decide, reads_metrics
from trimtab.decide.decision import Decision
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.observation import NO_ANSWER_YET, Observation, Sample
from trimtab.decide.overrides import Override, in_force
from trimtab.decide.policy import combined
from trimtab.decide.waiting_time import Progress
from trimtab.decide.workers import Workers

FALLBACK = {"replicas": 9, "failureDurationSeconds": 45}


def between(opens, closes, **bounds):
    opens, closes = (datetime.fromtimestamp(NOW + seconds, UTC) for seconds in (opens, closes))
    return {"name": "launch", "from": opens, "until": closes, **bounds}


def policy_of(**limits):
    return combined({"team": AutoscalerPolicySpec.model_validate({"namespaceSelector": {}, **limits})})


def random_schedules(random):
    bounds = random.choice([{"minReplicas": 6}, {"maxReplicas": 2}])
    once = between(opens := random.randint(0, 1500), opens + random.randint(20, 600), **bounds)
    return [random.choice([once, {"name": "often", "start": "*/7 * * * *", "end": "3-59/7 * * * *", **bounds}])]


def random_spec(random):
    busy = per_pod("400m") | {"name": "busy"}
    metrics = random.sample([cpu(50), busy, queue(1, "Value"), queue(name="b", fallback=FALLBACK)], 2)
    if random.random() < 0.1:
        metrics.append(metric_spec("Redis", list="jobs", startWithinSeconds=60))
    low = random.randint(0, 1) if any(metric["type"] == "External" for metric in metrics) else 1
    fields = random.choice([{}] * 9 + [{"mode": "Shadow"}, {"mode": "Paused"}, {"pinnedReplicas": 3}])
    if random.random() < 0.3:
        fields["schedules"] = random_schedules(random)
    if random.random() < 0.3:
        fields["busyPods"] = {"maxWaitSeconds": 60, **({"metric": "busy"} if busy in metrics else {})}
    if random.random() < 0.1:
        fields["forecast"] = {}
    if low == 0 and random.random() < 0.6:
        switches = random.choice([{}, {}, {"sleeps": False}, {"wakes": False}, {"initialDelaySeconds": 0}])
        fields |= {
            "idle": {"afterSeconds": 40, **switches},
            "minActiveReplicas": 2,
            "risesToPeak": random.random() < 0.5,
        }
    return spec(*metrics, low=low, high=20, up=random_rules(random), down=random_rules(random), **fields)


def random_pod(random, now, level):
    age = random.choice([3600, 3600, random.randint(0, 320)])
    odd = [
        {"ready": "False"},
        {"ready": "False", "ready_changed_at": now - random.randint(0, age)},
        {"ready_changed_at": now - random.randint(0, min(age, 40)), "restarted": random.random() < 0.5},
        {"phase": "Pending", "ready": None, "unschedulable": True, "created_at": now - random.randint(700, 900)},
        {"usage": None},
        {"sample_age": random.randint(400, 600)},
        {"sample_age": -20},
    ]
    usual = {"usage": int(500 * level), "age": age, "created_at": now - age, "owner_kind": "ReplicaSet"}
    return usual | (random.choice(odd) if random.random() < 0.4 else {})


def random_observation(random, autoscaler, replicas, now):
    level = random.choice([0, 0.3, 0.8, 1, 1.3, 3])
    made, samples = pods(*(random_pod(random, now, level) for _ in range(replicas)), now=now)
    # As after a scale-up of a moment ago, whose pods have just become ready.
    if random.random() < 0.3:
        fresh = {"created_at": now, "started_at": now, "ready_changed_at": now}
        made = [pod._replace(**fresh, ready=random.choice(["True", "True", "False"])) for pod in made]

    def reading(metric):
        if random.random() < 0.1:
            return random.choice([DOWN, NO_ANSWER_YET])
        if metric.type == "Redis":
            return total(100 * level, now)._replace(progress=Progress({"": int(now - NOW)}))
        if metric.type != "External":
            return samples
        value = level if metric.block.goal.form == "Value" else level * replicas
        sample = total(value, now - random.choice([0, 0, 30, 550]), random.choice([0, 60]))
        at_work = frozenset(pod.name for pod in made if random.random() < 0.7)
        return sample._replace(workers=Workers(at_work)) if autoscaler.busy_pods else sample

    override = policy = None
    if random.random() < 0.2:
        action = random.choice(["Freeze", "FreezeScaleDown", "Pin"])
        override = Override(action, "shop/sale", now + random.randint(1, 300), "a sale", "ada", 5)
    if random.random() < 0.2:
        limits = random.choice([{"maxReplicas": 4}, {"schedules": random_schedules(random)}])
        policy = policy_of(**limits)
    readings = [reading(metric) for metric in autoscaler.effective_metrics]
    rival = "HorizontalPodAutoscaler web" if random.random() < 0.1 else None
    return Observation(replicas, readings, made, rival=rival, override=override, policy=policy)


def as_seen_at(now, autoscaler, seen):
    override = in_force([seen.override] if seen.override else [], now)
    return seen._replace(override=override, readings=seen.readings if reads_metrics(autoscaler, override) else ())


def timeless(decision):
    """A rate policy that has counted no change yet runs from the decision's own time."""
    rate = decision.rate and decision.rate._replace(until=None)
    return replace(decision, time=0, holds_until=0, repeats_until=0, acts_at=0, rate=rate)


def is_plain(value):
    """Whether its repr is the same in every process. A set's is not, nor that of an object which shows its address."""
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | int | float | Enum)


@pytest.mark.parametrize("seed", range(8))
def test_until_a_decision_stops_holding_deciding_again_gives_the_same_decision_and_history(seed):
    random, held, moved_by_time = Random(seed), 0, 0
    for _ in range(25):
        autoscaler, replicas, period = random_spec(random), random.randint(1, 8), random.choice([5, 15])
        now, history, forecaster = NOW, None, autoscaler.forecast and Forecaster(autoscaler)
        for _ in range(10):
            seen, first, first_history = random_observation(random, autoscaler, replicas, now), None, None
            for _ in range(random.choice([1, 3, 60])):
                decision, history = decide(
                    autoscaler, as_seen_at(now, autoscaler, seen), history, now, period, forecaster
                )
                assert now <= decision.holds_until <= decision.acts_at > now
                assert decision.holds_until <= decision.repeats_until <= decision.acts_at
                assert is_plain(decision.news)
                if first and now < first.repeats_until:
                    held += 1
                    assert timeless(decision) == timeless(first)
                    assert history == carry_on(first, first_history, now)
                else:
                    moved_by_time += bool(first and not first.change and decision.news != first.news)
                    first, first_history = decision, history
                if change := decision.change:
                    history, replicas = history.with_change(change), decision.desired
                    seen = seen._replace(replicas=replicas)
                now += period
    assert held > 500
    assert moved_by_time > 10


@pytest.mark.parametrize("seed", range(4))
def test_while_a_decision_holds_a_sample_that_is_only_newer_changes_nothing(seed):
    def restamped(reading, seconds):
        return reading._replace(time=reading.time + seconds) if isinstance(reading, Sample) else reading

    def verdict(decision):
        return decision.news, decision.largest, [(each.basis, each.replicas) for each in decision.proposals]

    random, held = Random(seed), 0
    for _ in range(150):
        autoscaler, replicas, now, history = random_spec(random), random.randint(1, 8), NOW, None
        if random.random() < 0.5:
            autoscaler = spec(queue(1, "Value"), high=20, up=random_rules(random), down=rules())
        for _ in range(4):
            seen, began, first = random_observation(random, autoscaler, replicas, now), now, None
            for _ in range(random.choice([2, 15])):
                newer = seen._replace(replicas=replicas, readings=[restamped(r, now - began) for r in seen.readings])
                decision, history = decide(autoscaler, as_seen_at(now, autoscaler, newer), history, now)
                if first and now < first.holds_until:
                    held += 1
                    assert verdict(decision) == verdict(first)
                else:
                    first = decision
                if change := decision.change:
                    history, replicas = history.with_change(change), decision.desired
                now += 5
    assert held > 300


def test_a_steady_workload_holds_until_its_sample_is_stale():
    decision = first_decision(spec(queue()), 4, total(4))
    assert (decision.holds_until, decision.acts_at) == (approx(NOW + 600, abs=0.01), math.inf)


def test_a_paused_autoscaler_holds_for_ever():
    assert first_decision(spec(queue(), mode="Paused"), 4).holds_until == math.inf


@pytest.mark.parametrize(
    ("fields", "reading"),
    [({"mode": "Shadow"}, total(4)), ({}, DOWN), ({}, total(2)), ({}, total(8))],
    ids=["is compared with the HPA", "counts a failure", "runs a window", "makes a change"],
)
def test_a_decision_that_has_work_at_every_period_does_not_hold(fields, reading):
    assert first_decision(spec(queue(), **fields), 4, reading).holds_until == NOW


def test_while_a_window_runs_a_decision_repeats_until_its_end():
    assert first_decision(spec(queue()), 4, total(2)).repeats_until == approx(NOW + 300, abs=0.01)


def test_a_decision_with_a_forecast_does_not_hold():
    autoscaler = spec(queue(), forecast={})
    decision, _ = decide(autoscaler, Observation(4, [total(4)]), None, NOW, forecaster=Forecaster(autoscaler))
    assert decision.holds_until == NOW


def test_it_acts_when_a_schedule_opens_or_closes():
    autoscaler = spec(queue(), schedules=[between(25, 85, minReplicas=4)])
    times = [first_decision(autoscaler, 4, total(4), now=NOW + seconds).acts_at - NOW for seconds in (0, 25, 85)]
    assert times == [25, 85, math.inf]


def test_it_acts_when_a_policys_schedule_opens():
    policy = policy_of(schedules=[between(25, 85, maxReplicas=2)])
    assert first_decision(spec(queue()), 4, total(4), policy=policy).acts_at == NOW + 25


def test_it_acts_when_an_override_ends():
    freeze = Override("Freeze", "shop/sale", NOW + 42, "a sale", "ada")
    assert first_decision(spec(queue()), 4, total(4), override=freeze).acts_at == NOW + 42


def test_it_acts_when_a_rate_policy_frees_the_next_step_up():
    run = Run(spec(queue(), up=rules(("Pods", 2, 17))), 4)
    assert (run.step(20), run.decision.acts_at) == (6, NOW + 17)
    assert (run.step(20), run.decision.acts_at) == (6, NOW + 17)


def test_it_acts_once_the_marks_on_idle_pods_have_settled():
    made, _ = pods(*[{"owner_kind": "ReplicaSet"}] * 4)
    reading = Sample(1000, NOW, workers=Workers(busy=frozenset({"pod-0"})))
    decision = first_decision(spec(queue(), down=rules()), 4, reading, pods=made)
    assert (len(decision.busy.costs), decision.acts_at) == (3, NOW + 1)


@pytest.mark.parametrize(
    ("fields", "replicas", "is_order"),
    [({"pinnedReplicas": 2}, 4, True), ({"maxReplicas": 3}, 4, True), ({"minReplicas": 5}, 4, True), ({}, 4, False)],
)
def test_a_count_that_no_metric_could_change_is_an_order(fields, replicas, is_order):
    assert first_decision(spec(queue(), **fields), replicas, NO_ANSWER_YET).is_order is is_order


def test_a_new_value_is_no_news_but_a_failure_a_note_or_a_new_count_is():
    def news(reading):
        return first_decision(spec(queue()), 4, reading).news

    assert news(total(4)) == news(total(4.1))
    assert len({news(each) for each in (total(4), total(8), DOWN, total(4)._replace(note="the queue is paused"))}) == 4


def test_a_field_is_news_unless_it_says_otherwise():
    decision = first_decision(spec(queue()), 4, total(4))
    plain = [name for name, hint in Decision.__annotations__.items() if not hasattr(hint, "__metadata__")]
    assert "desired" in plain
    assert all(replace(decision, **{name: "another"}).news != decision.news for name in plain)


def test_a_decision_cannot_be_changed():
    with pytest.raises(AttributeError):
        first_decision(spec(queue()), 4, total(4)).desired = 5
