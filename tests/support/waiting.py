"""Waiting on conditions. `expected` is a value to equal, or a predicate; by default anything true will do."""

import time

from trimtab.tools.sandbox.client import RequestError

_NOT_YET = (RequestError, AssertionError, LookupError)


def eventually(read, expected=bool, *, timeout=60, interval=0.1):
    """Call `read` until it gives what is expected, and return that. Missing keys and API errors mean "not yet"."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        try:
            seen = read()
            if _fits(seen, expected):
                return seen
        except _NOT_YET as error:
            seen = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {_describe(expected)}; last saw {seen!r}")
        time.sleep(interval)


def consistently(read, expected=bool, *, seconds=3, interval=0.1):
    """Fail as soon as `read` gives anything else. First wait for a sign that the controller has looked."""
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while True:
        seen = read()
        if not _fits(seen, expected):
            raise AssertionError(f"expected {_describe(expected)} throughout; saw {seen!r}")
        if time.monotonic() > deadline:
            return seen
        time.sleep(interval)


def distant_period():
    """A sync period with no tick soon. Ticks fall on multiples of the period, on the machine's monotonic clock."""
    return max(range(1800, 3601), key=lambda period: -time.monotonic() % period)


def _fits(seen, expected):
    return expected(seen) if callable(expected) else seen == expected


def _describe(expected):
    if expected is bool:
        return "a true value"
    return f"a value that satisfies {getattr(expected, '__name__', expected)}" if callable(expected) else repr(expected)
