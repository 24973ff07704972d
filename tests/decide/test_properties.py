"""Invariants of the core, on seeded random specs and loads."""

import math
from copy import copy
from random import Random

import pytest

from tests.support.core import DOWN, NOW, Run, cpu, first_decision, per_pod, pods, queue, rules, spec, total
from trimtab.decide import narrate
from trimtab.decide.behavior import MAX_CHANGES
from trimtab.decide.storage import restore, store, stored_is_enough

SEEDS = pytest.mark.parametrize("seed", range(8))


def random_rules(random):
    policies = [
        (random.choice(["Pods", "Percent"]), random.choice([1, 2, 10, 50, 100]), random.choice([1, 15, 60, 300]))
        for _ in range(random.randint(1, 3))
    ]
    select = random.choice(["Max", "Max", "Min", "Min", "Disabled"])
    tolerance = random.choice([0, "0.1", "0.5"])
    return rules(*policies, window=random.choice([0, 0, 30, 120]), selectPolicy=select, tolerance=tolerance)


def random_run(random):
    low = random.choice([0, 1, 3])
    high = low + random.choice([1, 20, 80])
    metrics = [queue(1, random.choice(["Value", "AverageValue"])), queue(name="second")]
    autoscaler = spec(*metrics, low=low, high=high, up=random_rules(random), down=random_rules(random))
    return Run(autoscaler, random.randint(max(low, 1), high), period=random.choice([1, 5, 15]))


def random_loads(random, steps, failures=0.1):
    level = 10.0
    for _ in range(steps):
        level = random.choice([0, 0.5, 2, 60]) if random.random() < 0.1 else level * random.uniform(0.8, 1.2)
        bad = random.choice([DOWN, -1, total(1, NOW - 1000)])
        yield [bad if random.random() < failures else value for value in (level, random.uniform(0, 3))]


@SEEDS
def test_bounds_hold_and_failed_data_removes_nothing(seed):
    random, moves = Random(seed), 0
    for _ in range(20):
        run = random_run(random)
        for values in random_loads(random, 100):
            before = run.replicas
            after = run.step(*values)
            assert run.spec.min_replicas <= after <= run.spec.max_replicas
            if not all(isinstance(value, int | float) and value >= 0 for value in values):
                assert after >= before
            assert narrate.steps(run.decision)[-1].replicas == after
            assert narrate.summary(run.decision)
        moves += len(run.changes)
    assert moves > 20


def allowed_by_policies(direction, counts, now, *, up):
    limits = []
    for policy in direction.policies:
        start = next(count for time, count in reversed(counts) if now - time >= policy.period_seconds)
        # The HPA's rounding in doubles can turn an exact percentage into one pod more.
        step = policy.value if policy.type == "Pods" else start * policy.value // 100 + 1
        limits.append(start + step if up else start - step)
    return (max if up == (direction.select_policy == "Max") else min)(limits)


@SEEDS
def test_every_change_fits_its_rate_budget_across_restarts(seed):
    random = Random(seed)
    for _ in range(20):
        run = random_run(random)
        counts = [(-math.inf, run.replicas)]
        for values in random_loads(random, 150):
            before, now = run.replicas, run.now
            after = run.step(*values)
            if after != before:
                direction = run.spec.up if after > before else run.spec.down
                limit = allowed_by_policies(direction, counts, now, up=after > before)
                assert direction.select_policy != "Disabled"
                assert after <= limit if after > before else after >= limit
                counts.append((now, after))
            if random.random() < 0.05:
                run.restart(after=random.choice([0, 20]))


def test_rate_budgets_hold_when_there_are_too_many_changes_to_keep():
    random = Random(0)
    budget = rules(("Pods", 5, 1800), tolerance=0)
    run = Run(spec(queue(), up=budget, down=budget), 50, period=1)
    for _ in range(1500):
        assert 45 <= run.step(random.randint(40, 60), pods=()) <= 55
        assert len(run.history.changes) <= MAX_CHANGES + 1
    assert len(run.changes) > MAX_CHANGES


@SEEDS
def test_no_change_goes_past_a_proposal_in_its_window(seed):
    random = Random(seed)
    for _ in range(20):
        run = random_run(random)
        proposed = [(run.now, run.replicas)]
        for values in random_loads(random, 100, failures=0):
            before, now = run.replicas, run.now
            after = run.step(*values)
            proposed.append((now, run.decision.largest))
            window = run.spec.up.window if after > before else run.spec.down.window
            recent = [count for time, count in proposed if now - time < window or time == now]
            if after != before and window:
                assert after <= min(recent) if after > before else after >= max(recent)


@SEEDS
def test_a_successor_never_moves_sooner_or_further(seed):
    """The status is rewritten only when what it stores is no longer enough, and the crash comes at any time."""
    random, compared = Random(seed), 0
    for _ in range(20):
        run, stored, published = random_run(random), None, None
        for values in random_loads(random, 100):
            successor = copy(run)
            before = run.replicas
            after = run.step(*values)
            if published:
                successor.changes, successor.history = [], restore(published, successor.now)
                assert min(before, after) <= successor.step(*values) <= max(before, after)
                compared += after != before
            if stored is None or not stored_is_enough(stored, run.history, run.spec, run.replicas):
                stored, published = run.history, store(run.history)
    assert compared > 10


def random_pod(random):
    odd = [{"phase": "Pending"}, {"phase": "Succeeded"}, {"terminating": True}, {"ready": "False"}, {"age": 10}]
    usage = None if random.random() < 0.15 else random.randint(0, 1200)
    return {
        "usage": usage,
        "request": random.choice([200, 1000]),
        **(random.choice(odd) if random.random() < 0.3 else {}),
    }


@SEEDS
def test_more_load_never_means_fewer_replicas(seed):
    random, differences = Random(seed), 0
    for _ in range(250):
        described = [random_pod(random) for _ in range(random.randint(1, 12))]
        metric = random.choice([cpu(50), cpu(150), per_pod("400m"), queue(1, "Value"), queue(1)])
        autoscaler = spec(metric, queue(name="idle"), low=random.randint(0, 1), up=random_rules(random), down=rules())
        replicas, counts = random.randint(1, 12), []
        for factor in (0, 0.1, 0.5, 0.9, 1, 1.2, 2, 10, 10**12):
            made, samples = pods(*({**p, "usage": p["usage"] and int(p["usage"] * factor)} for p in described))
            reading = total(factor) if metric["type"] == "External" else samples
            counts.append(first_decision(autoscaler, replicas, reading, total(0), pods=made).desired)
        assert counts == sorted(counts)
        differences += counts[0] != counts[-1]
    assert differences > 100
