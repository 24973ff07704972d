"""How many calls a server can have at once, and still answer each in time."""

from collections import deque

# An answer that takes more than this share of the deadline is slow.
_SLOW = 0.7
_LOWEST = 8


class AdaptiveLimit:
    """A server that has given 70 answers in the last 7 s can work off 70 calls in 7 s.

    The limit rises to that number, and past it while answers leave time to spare. A slow answer brings it back. So one
    tenant's slow queries never leave less room than the others have been using.
    """

    def __init__(self, first: int, most: int, timeout: float) -> None:
        self.value = min(first, most)
        self._most, self._timeout = most, timeout
        self._exact = float(self.value)
        self._answer_times: deque[float] = deque(maxlen=most)

    def note_answer(self, seconds: float, now: float) -> None:
        self._answer_times.append(now)
        while self._answer_times[0] <= now - _SLOW * self._timeout:
            self._answer_times.popleft()
        answers = len(self._answer_times)
        if seconds > _SLOW * self._timeout:
            self._exact = max(answers, _LOWEST)
        else:
            self._exact = max(answers, self._exact + min(_SLOW - seconds / self._timeout, 0.5))
        self._exact = min(self._exact, self._most)
        self.value = int(self._exact)
