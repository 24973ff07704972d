"""What the three metrics APIs have in common: how values are spelled, and what their errors mean."""

from datetime import datetime
from functools import lru_cache
from typing import TypeVar

import durationpy
import msgspec

from trimtab.decide.observation import Failure
from trimtab.kube.client import ApiError

T = TypeVar("T")
# What decoding a server's bytes can raise.
UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)


class ReadError(Exception):
    """A metric cannot be read. The message says why, and what to do."""

    @property
    def failure(self) -> Failure:
        return Failure(str(self))


class NoAnswerError(ReadError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer within {seconds:g} s")


def decode(reply: bytes | bytearray, decoder: msgspec.json.Decoder[T], api: str) -> T:
    try:
        return decoder.decode(reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ReadError(f"{api} sent a malformed reply ({str(error)[:120]}); check its adapter") from None


def explain(error: ApiError, api: str, provider: str) -> ReadError:
    advice = {
        403: f"; let the controller get and list {api}",
        404: f"; check that {provider} is installed and serves this metric",
        503: f"; check that {provider} is running (kubectl get apiservices)",
    }
    return ReadError(f"{api}: {error}{advice.get(error.status, '')}")


@lru_cache(maxsize=4096)
def parse_time(text: str) -> float:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError("no UTC offset")
    return moment.timestamp()


@lru_cache(maxsize=4096)
def parse_duration(text: str) -> float:
    """Go's spelling, such as 15.5s or 1m0s."""
    return max(float(durationpy.from_str(text).total_seconds()), 0.0)
