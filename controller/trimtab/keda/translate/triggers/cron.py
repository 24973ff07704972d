"""The cron trigger."""

import re

from trimtab.api.schedule import CronWindow
from trimtab.decide.schedules import ScheduleError, cron_window_at
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json
from trimtab.manifests.validation import validated

# Any fixed time, so that the output does not depend on the day.
_CHECKED_AT = 1_704_067_200
# A check searches the calendar while every other object waits. Past these, a fault shows when the metric is read.
_MOST_CHECKED_IN_THE_CONTROLLER = 8


def cron_metric(trigger: Trigger) -> Json:
    window = {
        "timeZone": trigger.text("timezone"),
        "start": _expression(trigger, "start"),
        "end": _expression(trigger, "end"),
        "value": trigger.count("desiredReplicas"),
    }
    model = validated(CronWindow, window, trigger.draft.manifest, trigger.path())
    try:
        if trigger.index < _MOST_CHECKED_IN_THE_CONTROLLER or not trigger.draft.options.unattended:
            cron_window_at(model, _CHECKED_AT)
    except ScheduleError as error:
        key, _, message = str(error).partition(": ")
        raise trigger.error(key.lower(), message) from None
    if trigger.is_input:
        return {"type": "Cron", "cron": {"windows": [window]}}
    if trigger.form != "AverageValue":
        raise trigger.error("metricType", "must be AverageValue for cron; with Value, KEDA multiplies the count")
    return {"type": "Cron", "cron": {"windows": [window], "target": {"type": "AverageValue", "averageValue": "1"}}}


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


TRIGGERS = {"cron": cron_metric}
