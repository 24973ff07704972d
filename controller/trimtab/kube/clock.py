"""The cluster's time."""

import time

_TOLERATED_SKEW = 2.0


class Clock:
    """Runs on the monotonic clock, and is set by the API server's.

    Samples, pods and stored histories are stamped by other machines, so this node's wall clock is the wrong one to
    trust. When the API server's clock jumps, `offset` jumps with it, and whoever holds times can shift them.
    """

    def __init__(self) -> None:
        self.offset = time.time() - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self.offset

    def observe(self, server_second: float, sent: float, received: float) -> None:
        """Take the `Date` of a reply, with the monotonic times around its request."""
        offset = server_second + 0.5 - (sent + received) / 2
        if received - sent < 1.0 and abs(offset - self.offset) > _TOLERATED_SKEW:
            self.offset = offset
