"""Schedules on the running controller."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.sources.objects import scaled
from tests.support.builders import condition, external_metric, replicas
from tests.support.waiting import consistently, eventually

ZONE = "Asia/Kathmandu"


def daily(opens_in_hours, closes_in_hours, **fields):
    def cron(hours):
        moment = datetime.now(ZoneInfo(ZONE)) + timedelta(hours=hours)
        return f"{moment.minute} {moment.hour} * * *"

    return {"name": "daily", "timeZone": ZONE, "start": cron(opens_in_hours), "end": cron(closes_in_hours), **fields}


def test_floors_and_caps_apply_while_their_windows_are_open(api, namespace, metrics, controller):
    metrics.set_external(namespace, "queue", 30)
    queue = external_metric()
    cases = {
        "floor": (6, [queue], {"schedules": [daily(-1, 1, minReplicas=6)]}),
        "closed": (3, [queue], {"schedules": [daily(1, 2, minReplicas=6)]}),
        "cap": (2, [queue], {"schedules": [daily(-1, 1, maxReplicas=2)]}),
        "weekend": (0, [queue], {"schedules": [daily(-1, 1, minReplicas=0, maxReplicas=0)], "minReplicas": 2}),
        "cut-short": (20, [queue], {"schedules": [daily(-1, 1, minReplicas=25)], "maxReplicas": 20}),
        "alone": (4, [], {"schedules": [daily(-1, 1, minReplicas=4)], "start": 0, "minReplicas": 0}),
        "alone-closed": (0, [], {"schedules": [daily(1, 2, minReplicas=4)], "start": 4, "minReplicas": 0}),
    }
    made = {name: scaled(api, namespace, name, *given, **spec) for name, (_, given, spec) in cases.items()}
    eventually(lambda: [replicas(api, target) for target, _ in made.values()], [case[0] for case in cases.values()])
    eventually(lambda: condition(api, made["alone"][1], "ScalingActive")["reason"], "SchedulesOnly")
    conflict = eventually(lambda: condition(api, made["cut-short"][1], "BoundsConflict"))
    assert "the floor of 25 in schedule daily; set maxReplicas to 25 or more" in conflict["message"]


def test_the_clock_opens_one_window_and_closes_another(api, namespace, controller):
    now = datetime.now(UTC)
    past, turn, future = ((now + timedelta(seconds=seconds)).isoformat() for seconds in (-3600, 4, 3600))

    def between(name, opens, closes, start):
        schedule = {"name": name, "from": opens, "until": closes, "minReplicas": 4}
        return scaled(api, namespace, name, schedules=[schedule], start=start, minReplicas=0)

    opening, closing = between("opening", turn, future, 0), between("closing", past, turn, 4)
    eventually(lambda: (replicas(api, opening[0]), replicas(api, closing[0])), (4, 0))
    for _, scaler in (opening, closing):
        (change,) = eventually(lambda scaler=scaler: api.get(scaler)["status"]["recentChanges"])
        assert datetime.fromisoformat(change["time"]) >= datetime.fromisoformat(turn) - timedelta(milliseconds=1)


def test_a_bad_schedule_stalls_and_removes_no_replicas(api, namespace, metrics, controller):
    metrics.set_external(namespace, "queue", 10)
    good = daily(1, 2, minReplicas=6)
    faults = {
        "expression": ({"start": "61 8 * * *"}, "'61 8 * * *' is not a cron expression"),
        "zone": ({"timeZone": "Europe/Atlantis"}, "'Europe/Atlantis' is not an IANA zone"),
    }
    made = {
        name: scaled(api, namespace, name, external_metric(), schedules=[good | fault], start=5)
        for name, (fault, _) in faults.items()
    }

    def counts():
        return [replicas(api, target) for target, _ in made.values()]

    for name, (_, scaler) in made.items():
        stalled = eventually(lambda scaler=scaler: condition(api, scaler, "Stalled"))
        assert (stalled["status"], stalled["reason"]) == ("True", "InvalidSchedule")
        assert faults[name][1] in stalled["message"]
    consistently(counts, [5, 5], seconds=2)
    metrics.set_external(namespace, "queue", 70)
    eventually(counts, [7, 7])

    metrics.set_external(namespace, "queue", 10)
    api.patch(made["zone"][1], {"spec": {"schedules": [good]}})
    eventually(counts, [7, 1])
    eventually(lambda: condition(api, made["zone"][1], "Stalled"), {})
