"""The cron trigger. KEDA makes it a metric with a target of 1, which amounts to a floor."""

import re
from datetime import UTC, datetime
from heapq import merge
from itertools import islice, pairwise, repeat, takewhile

from trimtab.api.names import is_dns_label
from trimtab.api.schedule import Schedule
from trimtab.decide.schedules import Firings, ScheduleError, window_at
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json
from trimtab.manifests.validation import validated

# Fixed, so that the output does not depend on the day. A weekend, a month and a year begin a few firings after it.
_EPOCH = datetime(2021, 12, 31, 20, tzinfo=UTC)
_HORIZON = datetime(2026, 1, 1, tzinfo=UTC)
_FIRINGS_COMPARED = 72


def cron_schedule(trigger: Trigger) -> Json:
    if trigger.spec.metric_type not in (None, "AverageValue"):
        raise trigger.error("metricType", "must be AverageValue for cron; with Value, KEDA multiplies the count")
    name = trigger.spec.name or ""
    schedule: Json = {
        "name": name if is_dns_label(name) else f"cron-{trigger.index}",
        "timeZone": trigger.text("timezone"),
        "start": _expression(trigger, "start"),
        "end": _expression(trigger, "end"),
        "minReplicas": trigger.count("desiredReplicas"),
    }
    if any(schedule["name"] == other["name"] for other in trigger.draft.spec["schedules"]):
        raise trigger.error(None, f"another trigger has the name {schedule['name']}")
    try:
        window_at(validated(Schedule, schedule, trigger.draft.manifest, trigger.path()), _EPOCH.timestamp())
    except ScheduleError as error:
        key, _, message = str(error).partition(": ")
        raise trigger.error(key.lower(), message) from None
    if trigger.draft.manifest.kind == "ScaledJob":
        trigger.remark(None, "becomes the number of Jobs that are kept warm, and replaced as they finish")
    else:
        trigger.remark(None, "becomes a floor, which applies at once when it starts, whatever behavior.scaleUp says")
    if not _take_turns(schedule["start"], schedule["end"]):
        trigger.remark(
            "end",
            "start and end do not take turns. The window will run from a start to the first end after it;"
            " KEDA's is open whenever the next start is no sooner than the next end",
        )
    return schedule


def _expression(trigger: Trigger, key: str) -> str:
    fields = trigger.text(key).replace("?", "*").split()
    if len(fields) != 5:
        raise trigger.error(key, "must have five fields: minute, hour, day, month and weekday")
    minute, hour, day, month, weekday = fields
    # KEDA's week ends on 6, where cron's has Sunday again as 7.
    weekday = re.sub(r"(?<![^,])([0-6])/", r"\1-6/", weekday)
    # With both set, either one is enough. Cron takes */2 for unset in that rule, and KEDA does not.
    if not {day, weekday} & {"*", "*/1"}:
        day, weekday = day.replace("*", "1-31"), weekday.replace("*", "0-6")
    return " ".join((minute, hour, day, month, weekday))


def _take_turns(start: str, end: str) -> bool:
    starts, ends = (zip(Firings(text, _EPOCH), repeat(text)) for text in (start, end))
    firings = takewhile(lambda firing: firing[0] < _HORIZON, islice(merge(starts, ends), _FIRINGS_COMPARED))
    return all(first[0] != second[0] and first[1] != second[1] for first, second in pairwise(firings))
