"""`status.history`: the stored form of an Autoscaler's memory. Every later release must be able to read it."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from trimtab.api.model import Count, Model

FORMAT = 1


class StoredProposal(Model):
    """A proposal that is still inside a stabilization window."""

    replicas: Count
    """The count that was proposed."""
    time: AwareDatetime
    """When it starts to age."""


class StoredChange(Model):
    """A change that counts against the rate policies."""

    time: AwareDatetime
    """When it was made."""
    from_replicas: Count
    """The count before."""
    delta: int
    """The replicas added, or removed if negative."""
    certain: bool
    """False when the write's fate is unknown. Such a change counts only where it tightens a limit."""


class StoredFailure(Model):
    """A metric with a fallback that is failing."""

    metric: str
    """A digest of what the metric measures."""
    since: AwareDatetime
    """When the unbroken run of failures began."""


class StoredCap(Model):
    """The upper bound, kept to tell a cap that the clock lowered from one that a person lowered."""

    replicas: Count
    """The cap that applied."""
    allowance: Count
    """The count that may remain while behavior brings it down to the cap."""


class StoredHistory(Model):
    """What a successor needs in order to keep the windows and rate limits."""

    format: int
    """The version of this structure."""
    target_uid: str
    """The workload that this is about."""
    acting: bool
    """Whether the metrics were in charge of the count."""
    scaled_to_zero: bool = False
    """Whether the count of 0 is one that Trimtab wrote."""
    after_override: bool | None = None
    """Whether a freeze or a pin left the count where it is, so that behavior brings it back within the bounds."""
    decided_at: AwareDatetime
    """The time of the latest decision in this record. Unobserved time after it does not count toward a window."""
    peaks: Annotated[tuple[StoredProposal, ...], Field(max_length=64)] = ()
    """The highest proposals in the scale-down window, rounded up. The last one stands until it is rewritten."""
    troughs: Annotated[tuple[StoredProposal, ...], Field(max_length=64)] = ()
    """The lowest proposals in the scale-up window, rounded down. The last one stands until it is rewritten."""
    changes: Annotated[tuple[StoredChange, ...], Field(max_length=256)] = ()
    """Recent changes, oldest first."""
    failures: Annotated[tuple[StoredFailure, ...], Field(max_length=64)] = ()
    """Metrics with a fallback that are failing."""
    known_queues: Annotated[tuple[str, ...], Field(max_length=64)] | None = None
    """Digests of the metrics whose workers have been seen. If such a metric shows none, every pod may be busy."""
    cap: StoredCap
    """The upper bound."""
