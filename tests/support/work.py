"""Measures work by counting it, since the time that it takes depends on the machine."""

import sys


def calls_made_by(function, *args):
    """The calls of Python and of native functions. One takes about a third of a microsecond."""
    calls = 0

    def count(_frame, event, _argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        function(*args)
    finally:
        sys.setprofile(None)
    return calls
