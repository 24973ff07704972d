"""Loopback ports that no other process is handed in the meantime."""

import atexit
import socket
import sys
from collections import deque

LOOPBACK = "127.0.0.1"
_MOST_RESERVATIONS = 200
_reservations: deque[socket.socket] = deque()


def free_port() -> int:
    """Return a port for a server that sets SO_REUSEADDR, as those in Go and asyncio do.

    The port stays bound here without listening. Linux then lets the server bind it, also after a restart, but gives
    it to no one who asks for any free port.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((LOOPBACK, 0))
    port: int = reservation.getsockname()[1]
    _reservations.append(reservation)
    if len(_reservations) > (_MOST_RESERVATIONS if sys.platform == "linux" else 0):
        _reservations.popleft().close()
    return port


@atexit.register
def _release_all() -> None:
    for reservation in _reservations:
        reservation.close()
