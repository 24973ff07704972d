"""Option values with units. Light to import, since the command line loads it for every command."""

import re
from datetime import datetime
from typing import Any

import click

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_NUMBER = r"\d{1,12}(?:\.\d+)?"
_LONGEST = 3660 * 86400


def seconds(value: Any) -> float:
    text = str(value).strip()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    if not re.fullmatch(f"(?:{_NUMBER}[smhdw] ?)+", text):
        raise click.BadParameter(f"{value!r} is not a duration such as 90s, 3m, 1h30m or 14d")
    total = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(f"({_NUMBER})([smhdw])", text))
    if total > _LONGEST:
        raise click.BadParameter(f"{value!r} is longer than 10 years")
    return total


def sample_window(value: Any) -> float:
    window = seconds(value)
    if window and not 10 <= window <= 3600:
        raise click.BadParameter(f"{value!r} must be from 10s to 1h, or 0 for exact readings")
    return window


def load(value: Any) -> float:
    from trimtab.api.quantity import QuantityError, to_nano

    try:
        amount = to_nano(value) / 10**9
    except QuantityError as error:
        raise click.BadParameter(f"{value!r} is {error}") from None
    if not 0 < amount <= 1e18:
        raise click.BadParameter(f"{value!r} must be greater than 0, and at most 1e18")
    return amount


def share(value: Any) -> float:
    # A bare 0.5 could be a half or half a percent.
    match = re.fullmatch(r"(\d*\.?\d+) ?%|0", str(value).strip())
    if not match or float(match[1] or 0) >= 100:
        raise click.BadParameter(f"{value!r} is not a percentage under 100 with its sign, such as 0.5%")
    return float(match[1] or 0) / 100


def moment(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a time such as 2027-03-01T09:00:00Z") from None
