"""The jobs of Azure Pipelines, for self-hosted agents."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.kind import Kind
from trimtab.api.logins import AzureIdentity
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import PositiveCount, Rule, exactly_one_of
from trimtab.api.rationed import RationedQueues

_Name = Annotated[str, Field(min_length=1, max_length=256)]


class AzurePipelinesSource(RationedQueues):
    """One organization of Azure DevOps. Set token or azureIdentity. Either needs to read agent pools."""

    url: Url
    """Such as https://dev.azure.com/shop, or the address of a collection on Azure DevOps Server."""
    token: SecretKey | None = None
    """A personal access token."""
    azure_identity: AzureIdentity | None = None
    """Log in as the controller. Only for a MetricSource in the controller's namespace."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

    rules = (url_rule("http", "https"), tls_needs_scheme("https"), exactly_one_of("token", "azure_identity"))


class AzurePipelinesMetric(SourcedMetric):
    """The unfinished jobs of an agent pool in Azure Pipelines. Set pool or poolId."""

    pool: _Name | None = None
    """The pool's name."""
    pool_id: PositiveCount | None = None
    """The pool's ID in the organization."""
    include_running: bool = True
    """Whether jobs count that an agent has received, so that busy agents stay."""
    parent: _Name | None = None
    """Count only the jobs that this agent of the pool could run. It may be offline."""
    demands: Annotated[tuple[_Name, ...], Field(max_length=100)] | None = None
    """Count only the jobs whose demands match these, such as maven or "os -equals linux". Agent.Version is ignored."""
    demands_match: Literal["Within", "Exactly", "AtLeast"] = "Within"
    """A job's demands must be within those, exactly those, or at least those."""
    ignore_case: bool = False
    """Whether demands match in any case."""

    rules = (
        *SourcedMetric.rules,
        exactly_one_of("pool", "pool_id"),
        Rule(
            "demands",
            "cannot be set with parent",
            "!has(self.demands) || !has(self.parent)",
            lambda block: block.demands is None or block.parent is None,
        ),
    )

    @property
    def label(self) -> str:
        return f"agent pool {self.pool or self.pool_id}"


KIND = Kind(
    __name__, "AzurePipelines", AzurePipelinesMetric, AzurePipelinesSource, manual="hosted-services.md", is_queue=True
)
