"""Settings that the triggers of hosted services share."""

import re

from trimtab.keda.translate.spec import HPA_PERIOD
from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json


def period(trigger: Trigger, default: int) -> Json:
    """The source's periodSeconds, where its default would leave an answer in use for longer than KEDA does."""
    kedas = trigger.draft.spec.get("syncPeriodSeconds") or HPA_PERIOD
    return {"periodSeconds": kedas} if kedas < default else {}


def whole_number(trigger: Trigger, key: str, default: int) -> int:
    """It may be 0."""
    if not re.fullmatch("[0-9]{1,9}", text := trigger.text(key, str(default))):
        raise trigger.error(key, "must be a whole number that is not negative")
    return int(text)


def stand_in_value(trigger: Trigger, key: str) -> str | None:
    """What is to count while there is no data. Below 0 it asks for nothing, as 0 does."""
    text = trigger.text(key, "")
    if re.fullmatch(r"-[0-9.]+", text):
        return "0"
    return f"{trigger.number(key).normalize():f}" if text else None
