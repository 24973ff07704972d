"""What the forecast finds by itself, and what it is not fooled by."""

import numpy as np
import pytest

from tests.autoscaler.forecast.rig import DAY, HOUR, MINUTE, MONDAY, WEEK, Rig, bursts, forecasting, noisy
from tests.support.core import at, queue

NINE = 9 * HOUR
DAILY = bursts(DAY, NINE, HOUR)


def minutes_ready_before(rise, load, known, autoscaler=None, needed=10, **options):
    """For how long before `rise` the count was already enough."""
    rig = Rig(autoscaler or forecasting(), load, rise - 90 * MINUTE, known, **options)
    counts = rig.run(90 * MINUTE)
    return next((n for n, count in enumerate(reversed(counts)) if count < needed), len(counts)) * rig.period / 60


@pytest.mark.parametrize(
    ("period", "known"), [(HOUR, 6 * HOUR), (HOUR // 3, 5 * HOUR), (DAY, 5 * DAY), (WEEK, 3 * WEEK)]
)
@pytest.mark.parametrize("spread", [0, 0.03])
def test_capacity_is_there_one_lead_before_a_repeating_rise_and_not_much_sooner(period, known, spread):
    load = noisy(bursts(period, NINE, min(period / 4, HOUR), high=104 if spread else 100), spread)
    assert 3 <= minutes_ready_before(MONDAY + NINE, load, known) <= 5


@pytest.mark.parametrize(("lead", "period"), [(30, 5), (180, 5), (600, 15), (3600, 60), (180, 300)])
@pytest.mark.parametrize("second", [0, 1, 59])
def test_any_lead_and_period_is_early_enough_wherever_in_the_minute_the_rise_comes(lead, period, second):
    autoscaler, load = forecasting(forecast={"leadSeconds": lead}), bursts(DAY, NINE + second, 2 * HOUR)
    early = 60 * minutes_ready_before(MONDAY + NINE + second, load, 5 * DAY, autoscaler, period=period)
    assert lead <= early <= lead + period + 2 * MINUTE


def test_a_pattern_is_learned_from_decisions_alone():
    rig = Rig(forecasting(), bursts(HOUR, 0, 10 * MINUTE), period=20)
    rig.run(3 * HOUR)
    assert (rig.decision.outlook.reason, rig.replicas) == ("TooLittleHistory", 2)
    rig.run(4 * HOUR - 3 * MINUTE)
    assert (rig.decision.outlook.reason, rig.replicas) == ("Predictable", 10)


def test_weekends_are_told_from_weekdays():
    def office(time):
        return np.where((time - MONDAY) % WEEK < 5 * DAY, DAILY(time), 20)

    assert minutes_ready_before(MONDAY + NINE, office, 3 * WEEK) >= 3
    assert max(Rig(forecasting(), office, MONDAY + 5 * DAY + NINE - HOUR, 3 * WEEK).run(2 * HOUR)) <= 3


def test_a_trend_is_followed_beyond_all_that_was_seen():
    def ramp(time):
        return 5 * (time - MONDAY) / MINUTE

    rig = Rig(forecasting(), ramp, MONDAY + 5 * HOUR, 5 * HOUR)
    for _ in range(60):
        needed = ramp(rig.now + 3 * MINUTE) / 10
        assert needed <= rig.step() <= needed + 2


@pytest.mark.parametrize(
    ("change", "hours_before", "hours_after"), [("2027-03-28T01:00:00Z", 1, 2), ("2027-10-31T01:00:00Z", 2, 1)]
)
@pytest.mark.parametrize("days_after", [0, 1])
def test_the_rise_follows_the_local_clock_when_that_changes(change, hours_before, hours_after, days_after):
    def berlin(time):
        return DAILY(time + HOUR * np.where(time < at(change), hours_before, hours_after))

    rise = at(change) - HOUR + days_after * DAY + NINE - hours_after * HOUR
    local = forecasting(forecast={"timeZone": "Europe/Berlin"})
    assert 3 <= minutes_ready_before(rise, berlin, 2 * WEEK, local) <= 5
    if not days_after:
        assert minutes_ready_before(rise, berlin, 2 * WEEK) == 0


def test_gaps_hide_no_pattern():
    lost = np.random.default_rng(1).random(9973) < 0.1

    def patchy(time):
        outage = (time > MONDAY - 2 * DAY) & (time < MONDAY + NINE - 10 * MINUTE)
        return np.where(outage | (lost[np.asarray(time // 60, int) % 9973] & (time < MONDAY)), np.nan, DAILY(time))

    assert 3 <= minutes_ready_before(MONDAY + NINE, patchy, 10 * DAY) <= 5


@pytest.mark.parametrize(("since", "most"), [(20 * MINUTE, 15), (2 * HOUR, 7), (DAY, 7), (WEEK, 7)])
def test_a_spike_of_1500_replicas_has_no_echo_beyond_its_own_hour(since, most):
    noon, usual = MONDAY + 12 * HOUR, noisy(bursts(WEEK, NINE, DAY // 24, low=50))

    def spiked(time):
        return usual(time) * np.where((time >= noon - since) & (time < noon - since + 10 * MINUTE), 300, 1)

    rig = Rig(forecasting(), spiked, noon - 9 * MINUTE, 3 * WEEK)
    assert max(rig.run(HOUR)) <= most
    assert rig.decision.outlook.reason == "Predictable"


def test_a_spike_does_not_cost_it_the_pattern():
    def spiked(time):
        return DAILY(time) * np.where(abs(time - (MONDAY - DAY / 2)) < 10 * MINUTE, 300, 1)

    assert 3 <= minutes_ready_before(MONDAY + NINE, spiked, WEEK) <= 5


@pytest.mark.parametrize("level", [0, 50, 54])
def test_it_abstains_on_steady_load(level):
    rig = Rig(forecasting(), lambda time: level + 0 * time, known=2 * DAY, replicas=5)
    assert set(rig.run(10 * MINUTE)) == {5 if level else 1}
    assert rig.decision.outlook.reason == "NoBetterThanReacting"


def test_it_abstains_on_bursts_that_nothing_announces():
    starts = np.random.default_rng(2).random(20_011) < 0.004
    rig = Rig(forecasting(), lambda time: 20 + 80 * starts[np.asarray(time // 60, int) % 20_011], known=10 * DAY)
    rig.step()
    assert rig.decision.outlook.reason == "NoBetterThanReacting"


def test_it_stops_acting_when_its_pattern_ends():
    hourly = bursts(HOUR, 0, 10 * MINUTE)
    rig = Rig(forecasting(), lambda time: np.where(time < MONDAY, hourly(time), 20), known=8 * HOUR)
    rig.step()
    assert rig.decision.outlook.reason == "Predictable"
    rig.run(12 * HOUR)
    assert set(rig.run(HOUR)) == {2}
    assert rig.decision.outlook.reason == "NoBetterThanReacting"


def test_a_pattern_wakes_a_workload_and_noise_does_not_keep_it_awake():
    load = noisy(bursts(DAY, NINE, 8 * HOUR, low=0), 0.2)
    counts = Rig(forecasting(queue(10), low=0), load, MONDAY + 6 * HOUR, WEEK, replicas=0).run(13 * HOUR)
    assert set(counts[: 3 * 60 - 30]) == set(counts[11 * 60 + 30 :]) == {0}
    assert min(counts[3 * 60 - 3 : 3 * 60]) >= 8


@pytest.mark.parametrize("jump", [-400 * DAY, -HOUR, -MINUTE, 3 * DAY, 400 * DAY])
def test_a_clock_that_jumps_brings_no_wild_count(jump):
    rig = Rig(forecasting(), noisy(DAILY), MONDAY + 3 * HOUR, 5 * DAY)
    rig.run(10 * MINUTE)
    rig.now, rig.history = rig.now + jump, rig.history.shifted(jump)
    assert set(rig.run(30 * MINUTE)) <= {2, 3}


@pytest.mark.parametrize("unit", [1e-3, 1e12])
def test_the_unit_does_not_matter(unit):
    autoscaler = forecasting(queue(f"{10 * unit:f}"))
    assert 3 <= minutes_ready_before(MONDAY + NINE, lambda time: unit * DAILY(time), 5 * DAY, autoscaler) <= 5


@pytest.mark.parametrize("seed", range(30))
def test_any_history_gives_a_finite_forecast_or_none(seed):
    rng = np.random.default_rng(seed)
    count, scale = int(rng.choice([241, 300, 1500, 4000])), 10 ** rng.uniform(-3, 15)
    values = scale * rng.lognormal(0, rng.choice([0, 0.1, 5]), count) * (rng.random(count) < rng.choice([0.01, 0.5, 1]))
    values = np.where(rng.random(count) < rng.choice([0, 0.5, 0.95]), np.nan, np.minimum(values, 1e15))
    autoscaler = forecasting(forecast={"leadSeconds": int(rng.choice([1, 3600]))})
    with np.errstate(all="raise"):
        rig = Rig(autoscaler, lambda time: values[np.asarray(time // 60, int) % count], known=60 * count)
        assert all(1 <= replicas <= 10_000 for replicas in rig.run(20 * MINUTE))
