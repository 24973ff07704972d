"""Whether a controller still keeps a status, judged from the Lease that the status names."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from trimtab.fleetview.text import clock, moment

CANNOT_TELL = "Either nothing has changed since or there is no leader. The Lease that would tell cannot be read."


class Leadership(NamedTuple):
    # As namespace/name.
    lease: str
    # None if the Lease cannot be read.
    is_led: bool | None
    renewed_at: datetime | None = None

    @classmethod
    def of(cls, lease: str, body: dict[str, Any], now: datetime) -> "Leadership":
        """`body` is empty for a Lease that does not exist. One that was renewed in the future proves nothing."""
        spec = body.get("spec") or {}
        if not spec.get("renewTime"):
            return cls(lease, is_led=False)
        renewed_at = moment(spec["renewTime"])
        is_fresh = -1 <= (now - renewed_at).total_seconds() <= spec.get("leaseDurationSeconds", 0)
        return cls(lease, is_fresh and bool(spec.get("holderIdentity")), renewed_at)


def no_leader_in_words(found: Iterable[Leadership | None], now: datetime) -> list[str]:
    """A paragraph for each Lease that nobody holds."""
    paragraphs = []
    for lease, _, renewed_at in sorted({each for each in found if each and each.is_led is False}):
        last = f"was last renewed at {clock(renewed_at, now)}" if renewed_at else "is held by nobody"
        paragraphs.append(
            f"NO LEADER: Lease {lease} {last}. What is marked NoLeader is not being scaled, and its status shows"
            f" the past. Check the controller's pods in namespace {lease.partition('/')[0]}."
        )
    return paragraphs
