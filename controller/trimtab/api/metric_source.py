"""The MetricSource's spec and status."""

from collections.abc import Collection
from typing import Annotated

from pydantic import Field

from trimtab.api.kinds import KINDS
from trimtab.api.logins import with_identity_verified
from trimtab.api.model import Block, Model, union_of
from trimtab.api.names import DNS_LABEL
from trimtab.api.status import Condition
from trimtab.api.values_from import with_values_from

ALL_NAMESPACES = "*"
LONGEST_TIMEOUT = 300
_SOURCE_BLOCKS = {
    kind.type: Block(kind.name, with_values_from(with_identity_verified(kind.source)))
    for kind in KINDS.values()
    if kind.source
}
BLOCKS = {source_type: block.attribute for source_type, block in _SOURCE_BLOCKS.items()}


def covers(namespaces: Collection[str], namespace: str) -> bool:
    return namespace in namespaces or ALL_NAMESPACES in namespaces


_NamespaceOrAll = Annotated[str, Field(max_length=63, pattern=f"^[*]$|{DNS_LABEL}")]
_Address = Annotated[str, Field(max_length=260, pattern="^[-*._:/A-Za-z0-9]+$")]


@union_of(_SOURCE_BLOCKS)
class MetricSourceSpec(Model):
    """Where a system is, how to log in, and who may query it. Set type, and the block of that name."""

    type: str
    """Which block is set."""
    allowed_namespaces: Annotated[tuple[_NamespaceOrAll, ...], Field(max_length=10_000)] | None = None
    """The namespaces whose Autoscalers may use this source, besides its own. "*" stands for all of them."""
    allowed_addresses: Annotated[tuple[_Address, ...], Field(min_length=1, max_length=256)] | None = None
    """The only addresses that it may call, whatever its Secrets or its servers say. Each is HOST, HOST:PORT, *.DOMAIN
    or a network such as 10.96.0.0/12. Default: any."""
    max_concurrent_requests: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The most requests under way at once, of which one namespace gets half. Default: 256 for Prometheus, and 32 for
    most other types."""
    timeout_seconds: Annotated[int, Field(ge=1, le=LONGEST_TIMEOUT)] | None = None
    """How long a reading may take. Default: the controller's --metric-timeout, 10 s."""

    @property
    def block(self) -> Model:
        block: Model = getattr(self, BLOCKS[self.type])
        return block


class MetricSourceStatus(Model):
    """Whether the controller can reach the system. Queries are sent whatever this says."""

    observed_generation: int = -1
    """The generation of the spec that this status is about."""
    conditions: tuple[Condition, ...] | None = None
    """Ready says whether the system answered the latest check. Overloaded appears while readings wait their turn,
    and Insecure with tls.insecureSkipVerify."""
