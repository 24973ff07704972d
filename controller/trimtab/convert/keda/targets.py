"""KEDA's thresholds, which are text, as a metric's target."""

import re
from decimal import Decimal

from trimtab.convert.draft import Json

_NUMBER = re.compile(r"([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?")
NOT_A_NUMBER = "must be a plain number that is not negative, such as 100 or 0.5"


def plain_number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def in_thousandths(threshold: Decimal) -> Decimal:
    """KEDA hands the HPA whole thousandths, rounded down."""
    return Decimal(int(threshold * 1000)) / 1000


def target_fields(form: str, threshold: Decimal, activation: Decimal) -> Json:
    return {
        "target": {"type": form, "value" if form == "Value" else "averageValue": f"{threshold.normalize():f}"},
        "activationThreshold": f"{activation.normalize():f}" if activation else None,
    }
