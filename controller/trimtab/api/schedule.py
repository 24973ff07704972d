"""Bounds and values that apply at certain times."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from trimtab.api.model import Count, DnsLabel, Model, PositiveCount, Rule

_Zone = Annotated[str, Field(max_length=64, pattern="^[A-Za-z][-+_A-Za-z0-9/]*$")]
Cron = Annotated[str, Field(max_length=256, pattern=r"^\s*\S+(\s+\S+){4}\s*$")]


class CronWindow(Model):
    """A value that applies whenever the next end comes no later than the next start."""

    time_zone: _Zone | None = None
    """The IANA zone of start and end, such as Europe/Berlin. Default: UTC."""
    start: Cron
    """When the window opens, as a five-field cron expression."""
    end: Cron
    """When the window closes, as a five-field cron expression."""
    value: PositiveCount
    """The value while it is open."""


class Schedule(Model):
    """A floor, a cap or both, in a recurring window (start, end) or a one-off window (from, until)."""

    name: DnsLabel
    """The schedule's name in status and events."""
    time_zone: _Zone | None = None
    """The IANA zone of start and end, such as Europe/Berlin. Default: UTC."""
    start: Cron | None = None
    """When the window opens, as a five-field cron expression."""
    end: Cron | None = None
    """When the window closes, as a five-field cron expression."""
    from_: Annotated[AwareDatetime | None, Field(alias="from")] = None
    """When a one-off window opens, such as 2027-03-01T09:00:00Z."""
    until: AwareDatetime | None = None
    """When a one-off window closes."""
    min_replicas: Count | None = None
    """The floor while the window is open. To go above the spec's maxReplicas, set maxReplicas here too."""
    max_replicas: Count | None = None
    """The cap while the window is open, in place of the spec's. To go below the spec's minReplicas, set minReplicas
    here too."""

    rules = (
        Rule(
            "start",
            "set either start and end, or from and until",
            "has(self.start) == has(self.end) && has(self.from) == has(self.until)"
            " && has(self.start) != has(self.from)",
            lambda s: (s.start is None) == (s.end is None) != (s.from_ is None) == (s.until is None),
        ),
        Rule(
            "end",
            "must differ from start",
            "!has(self.start) || !has(self.end) || self.start != self.end",
            lambda s: s.start is None or s.start != s.end,
        ),
        Rule(
            "until",
            "must be later than from",
            "!has(self.from) || !has(self.until) || self.from < self.until",
            lambda s: s.from_ is None or s.until is None or s.from_ < s.until,
        ),
        Rule(
            "timeZone",
            "applies to start and end only; from and until carry their own offset",
            "!has(self.timeZone) || !has(self.from)",
            lambda s: s.time_zone is None or s.from_ is None,
        ),
        Rule(
            "minReplicas",
            "set minReplicas, maxReplicas or both",
            "has(self.minReplicas) || has(self.maxReplicas)",
            lambda s: s.min_replicas is not None or s.max_replicas is not None,
        ),
        Rule(
            "maxReplicas",
            "must not be less than minReplicas",
            "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",
            lambda s: s.min_replicas is None or s.max_replicas is None or s.min_replicas <= s.max_replicas,
        ),
    )


Schedules = Annotated[
    tuple[Schedule, ...],
    Field(max_length=64, json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}),
]
