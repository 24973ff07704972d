"""Temporal's task queues."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import GRPC_TLS, HostAndPort, SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.kinds.sql import HOST
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule

TaskType = Literal["Workflow", "Activity", "Nexus"]
_Name = Annotated[str, Field(min_length=1, max_length=1000)]


class TemporalSource(Model):
    """One namespace of a Temporal server, or of Temporal Cloud."""

    address: HostAndPort
    """The frontend's gRPC host:port, such as temporal-frontend.temporal:7233."""
    namespace: Annotated[str, Field(max_length=255, pattern="^[ -~]+$")] = "default"
    """Temporal's namespace."""
    api_key: SecretKey | None = None
    """An API key, or another bearer token. It turns TLS on."""
    tls: Tls | None = None
    """Turns TLS on, even when it is empty."""
    server_name: Annotated[str, Field(max_length=253, pattern=HOST)] | None = None
    """The name that the server's certificate must have. Default: the address's."""

    rules = (GRPC_TLS,)


class WorkerDeploymentVersion(Model):
    """One version of a Worker Deployment."""

    deployment_name: _Name
    """The Worker Deployment."""
    build_id: _Name
    """The version's build ID."""


class LegacyVersions(Model):
    """Versions under Temporal's deprecated versioning rules. Their backlogs are added up."""

    build_id: _Name | None = None
    """One build ID."""
    unversioned: bool = False
    """The tasks that have no version."""
    all_active: bool = False
    """Every version that has had tasks or workers lately."""


class TemporalMetric(SourcedMetric):
    """The tasks of a Temporal task queue that wait or run."""

    task_queue: _Name
    """The task queue."""
    task_types: Annotated[tuple[TaskType, ...], Field(min_length=1, max_length=3)] | None = None
    """The types of task to count. Default: all."""
    include_running: bool = True
    """Add the tasks that workers report in their heartbeats. It has no effect with legacyVersions."""
    version: WorkerDeploymentVersion | None = None
    """Count only this version's tasks."""
    legacy_versions: LegacyVersions | None = None
    """Count only these versions' waiting tasks."""

    rules = (
        *SourcedMetric.rules,
        Rule(
            "version",
            "cannot be set with legacyVersions",
            "!has(self.version) || !has(self.legacyVersions)",
            lambda block: not (block.version and block.legacy_versions),
        ),
    )

    @property
    def label(self) -> str:
        return f"task queue {self.task_queue}" + (f" of build {self.version.build_id}" if self.version else "")


KIND = Kind(
    __name__,
    "Temporal",
    TemporalMetric,
    TemporalSource,
    manual="queues.md",
    is_queue=True,
    extra="temporal",
    libraries=("grpc", "google.protobuf"),
)
