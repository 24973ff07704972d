"""Deciding only when something can have changed gives what deciding every period gives."""

import math
from random import Random

import pytest

from tests.decide.test_properties import random_rules
from tests.support.core import DOWN, NOW, Run, cpu, per_pod, pods, queue, spec, total
from trimtab.decide import narrate
from trimtab.decide.core import decide, reads_metrics
from trimtab.decide.observation import Observation
from trimtab.decide.repeats import repeated, repeats_until, take_new_samples

FALLBACK = {"replicas": 9, "failureDurationSeconds": 45}


def random_spec(random):
    metrics = random.sample([cpu(50), per_pod("400m"), queue(1, "Value"), queue(name="b", fallback=FALLBACK)], 2)
    low = random.randint(0, 1) if any(metric["type"] == "External" for metric in metrics) else 1
    mode = random.choice([{}] * 9 + [{"mode": "Shadow"}, {"mode": "Paused"}, {"pinnedReplicas": 3}])
    return spec(*metrics, low=low, high=20, up=random_rules(random), down=random_rules(random), **mode)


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
    usual = {"usage": int(500 * level), "age": age, "created_at": now - age}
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
            return DOWN
        if metric.type != "External":
            return samples
        value = level if metric.block.goal.form == "Value" else level * replicas
        return total(value, now - random.choice([0, 0, 30, 550]), random.choice([0, 60]))

    metrics = autoscaler.effective_metrics if reads_metrics(autoscaler) else ()
    return Observation(replicas, [reading(metric) for metric in metrics], made)


def resampled(reading, factor, now):
    if isinstance(reading, dict):
        return {pod: resampled(sample, factor, now) for pod, sample in reading.items()}
    return reading if reading is DOWN else reading._replace(amount=int(reading.amount * factor), time=now)


def outcome(decision):
    return decision.desired, [(step.replicas, step.message, step.left_out) for step in narrate.steps(decision)]


@pytest.mark.parametrize("seed", range(8))
def test_skipping_repeats_changes_no_decision_and_no_history(seed):
    random, skipped, moved_by_time = Random(seed), 0, 0
    for _ in range(12):
        autoscaler, replicas, period = random_spec(random), random.randint(1, 8), random.choice([5, 15])
        now, history, lazy_history, lazy, due = NOW, None, None, None, NOW
        for _ in range(10):
            seen, is_news = random_observation(random, autoscaler, replicas, now), True
            for _ in range(random.choice([1, 3, 50])):
                decision, history = decide(autoscaler, seen, history, now, period)
                if is_news or now >= due:
                    moved_by_time += not is_news and not lazy.change and outcome(lazy) != outcome(decision)
                    if lazy and lazy.time < now - period:
                        lazy_history = repeated(lazy, lazy_history, now - period)
                    lazy, lazy_history = decide(autoscaler, seen, lazy_history, now, period)
                    due, is_news = repeats_until(lazy, lazy_history), False
                    assert lazy_history == history
                else:
                    skipped += 1
                    assert repeated(lazy, lazy_history, now) == history
                assert outcome(lazy) == outcome(decision)
                if change := decision.change:
                    history = lazy_history = history.with_change(change)
                    replicas, seen = decision.desired, seen._replace(replicas=decision.desired)
                now += period
    assert skipped > 500
    assert moved_by_time > 10


@pytest.mark.parametrize("seed", range(8))
def test_taking_new_samples_gives_what_deciding_on_them_gives(seed):
    random, taken, refused = Random(seed), 0, 0
    for _ in range(150):
        metrics = random.sample([cpu(50), per_pod("400m"), queue(), queue(1, "Value", name="b")], random.randint(1, 2))
        low = random.randint(0 if any(metric["type"] == "External" for metric in metrics) else 1, 3)
        autoscaler = spec(*metrics, low=low, up=random_rules(random), down=random_rules(random))
        replicas, now = random.randint(0, 6), NOW
        seen = random_observation(random, autoscaler, replicas, now)
        lazy, history = decide(autoscaler, seen, None, now, 5)
        while (now := now + 5) < min(repeats_until(lazy, history), NOW + 100):
            factor = random.choice([1, 0.98, 1.02, 0.5, 2])
            new = seen._replace(readings=[resampled(each, factor, now) for each in seen.readings])
            caught_up = repeated(lazy, history, now - 5)
            decision, after = decide(autoscaler, new, caught_up, now, 5)
            if not take_new_samples(lazy, history, new, now):
                refused += 1
                break
            taken += 1
            assert (outcome(lazy), repeated(lazy, history, now)) == (outcome(decision), after)
            assert repeats_until(lazy, history) <= repeats_until(decision, after)
    assert min(taken, refused) > 10


def test_a_steady_workload_repeats_until_its_sample_is_stale():
    run = Run(spec(queue()), 4)
    run.step(4)
    assert repeats_until(run.decision, run.history) == pytest.approx(NOW + 600, abs=0.01)


def test_a_paused_autoscaler_repeats_for_ever():
    run = Run(spec(queue(), mode="Paused"), 4)
    run.step()
    assert repeats_until(run.decision, run.history) == math.inf
