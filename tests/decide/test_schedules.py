"""Any schedule that the API server accepts is quick to look up in the calendar."""

from datetime import datetime
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from tests.support.core import NOW, at
from tests.support.work import calls_made_by
from trimtab.api.schedule import Schedule
from trimtab.decide.schedules import Firings, ScheduleError, needs_search, next_change, window_at

NEVER = "0 0 */31 * 1#2"


def schedule(start, end="7 7 * * *", zone="Europe/Berlin"):
    return Schedule(name="s", start=start, end=end, time_zone=zone, min_replicas=1)


@pytest.mark.parametrize("start", ["59 22 * 2 1#5", NEVER, "0-59 0-23 * * *", "* * * * *", "0 0 29 2 */7"])
@pytest.mark.parametrize("now", ["2026-10-25T01:59:30Z", "2026-03-29T01:00:00Z", "2099-06-01T00:00:00Z"])
def test_one_search_is_a_few_milliseconds_of_work(start, now):
    assert calls_made_by(next_change, [schedule(start)], at(now)) < 12_000


def test_a_start_that_never_fires_is_searched_for_once():
    never = schedule(NEVER)
    with pytest.raises(ScheduleError, match="never fires"):
        window_at(never, NOW)
    assert not needs_search(never, NOW + 10**8)


def test_the_rarest_start_is_found_across_the_turn_of_a_century():
    window = window_at(schedule("0 0 * 2 1#5", zone="UTC"), at("2072-03-01T00:00Z"))
    assert window == (False, at("2112-02-29T00:00Z"))


def test_questions_about_the_past_do_not_push_the_present_out_of_the_cache():
    daily = schedule("0 6 * * *")
    for days in range(20):
        window_at(daily, NOW - days * 86400)
    assert not needs_search(daily, NOW)


def test_a_field_of_seconds_cannot_be_slipped_in():
    with pytest.raises(ScheduleError, match="wrong number of fields"):
        window_at(schedule("*\x1c* * * * *"), NOW)


@pytest.mark.parametrize("reverse", [False, True])
def test_passing_over_months_misses_no_firing(reverse):
    random = Random(0)
    days, months = ["*", "*", "31", "L", "LW", "*/15"], ["*", "1,2", "*/5"]
    for _ in range(100):
        fields = (["0", "*/30"], ["2", "*/12"], days, months, ["*", "5", "1#5", "6L"])
        expression = " ".join(map(random.choice, fields))
        start = datetime.fromtimestamp(NOW + random.uniform(0, 10**8), ZoneInfo("America/New_York"))
        ours, plain = Firings(expression, start, reverse=reverse), CronSim(expression, start, reverse)
        assert list(islice(ours, 6)) == list(islice(plain, 6))
