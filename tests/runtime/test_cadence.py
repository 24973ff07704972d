from collections import Counter
from itertools import pairwise

import pytest
from pytest import approx

from tests.support.core import cpu, queue, spec
from trimtab.runtime.cadence import Cadence, Renewals


def ticks(cadence, autoscaler, namespace="shop", until=300):
    found = [100.0]
    while found[-1] < until:
        found.append(cadence.next_tick(namespace, autoscaler, found[-1]))
    return found[1:]


@pytest.mark.parametrize("interval", [14.9, 15, 15.1, 60])
@pytest.mark.parametrize("period", [1, 5, 7, 15])
def test_a_tick_follows_each_renewal_of_the_samples_at_little_extra_cost(period, interval):
    found = ticks(Cadence(period, Counter(shop=1), lambda: Renewals(3.3, interval)), spec(cpu(50)))
    renewals = [time for step in range(30) if 101 < (time := 3.3 + step * interval) < 300]
    assert all(any(tick == approx(renewal, abs=0.01) for tick in found) for renewal in renewals)
    assert max(later - earlier for earlier, later in pairwise(found)) <= period * 1.25 + 0.01
    assert len(found) <= 1.15 * 200 / period + 1


def test_a_long_period_stays_long():
    found = ticks(Cadence(60, Counter(shop=1), lambda: Renewals(3.3, 15)), spec(cpu(50)))
    assert found == approx([123.3, 183.3, 243.3, 303.3], abs=0.01)


@pytest.mark.parametrize(("metric", "renewals"), [(cpu(50), None), (queue(), Renewals(3.3, 15))])
def test_without_a_rhythm_to_follow_the_period_rules(metric, renewals):
    assert ticks(Cadence(5, Counter(shop=1), lambda: renewals), spec(metric), until=115) == [105, 110, 115]


@pytest.mark.parametrize(("size", "spread"), [(10, 0.5), (100, 5)])
def test_a_fleet_is_spread_over_the_time_that_it_needs(size, spread):
    sizes = Counter({f"team-{index}": 2 * size for index in range(50)})
    cadence = Cadence(5, sizes, lambda: Renewals(0, 15))
    after = [ticks(cadence, spec(cpu(50)), namespace)[0] % 5 for namespace in sizes]
    assert min(after) < 0.2 * spread and 0.8 * spread < max(after) < spread
