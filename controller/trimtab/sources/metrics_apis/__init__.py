"""Kubernetes' three metrics APIs, and what they have in common: what their errors mean, and how they spell times."""

from datetime import datetime
from functools import lru_cache

import durationpy

from trimtab.kube.client import ApiError
from trimtab.sources.replies import ReadError

_LONGEST_TIME = 64


def explain(error: ApiError, api: str, provider: str) -> ReadError:
    advice = {
        403: f"; let the controller get and list {api}",
        404: f"; check that {provider} is installed and serves this metric",
        503: f"; check that {provider} is running (kubectl get apiservices)",
    }
    return ReadError(f"{api}: {error}{advice.get(error.status, '')}")


@lru_cache(maxsize=4096)
def parse_time(text: str) -> float:
    if len(text) > _LONGEST_TIME or (moment := datetime.fromisoformat(text)).tzinfo is None:
        raise ValueError("not a time with a UTC offset")
    return moment.timestamp()


@lru_cache(maxsize=4096)
def parse_duration(text: str) -> float:
    """Go's spelling, such as 15.5s or 1m0s."""
    if len(text) > _LONGEST_TIME:
        raise ValueError("not a duration")
    return max(float(durationpy.from_str(text).total_seconds()), 0.0)
