"""Servers that speak KEDA's gRPC protocol for external scalers."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import GRPC_TLS, VALUE_OR_VALUE_FROM, HostAndPort, SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import DnsSubdomain, Model

_Name = Annotated[str, Field(min_length=1, max_length=253)]
_Text = Annotated[str, Field(max_length=16_384)]


class MetadataEntry(Model):
    """One entry of a scaler's metadata. Set value or valueFrom."""

    name: _Name
    """The key."""
    value: _Text | None = None
    """The value."""
    value_from: SecretKey | None = None
    """The value, from a Secret."""

    rules = (VALUE_OR_VALUE_FROM,)


class ExternalScalerSource(Model):
    """An external scaler that was written for KEDA."""

    address: HostAndPort
    """The scaler's host:port."""
    metadata: Annotated[tuple[MetadataEntry, ...], Field(max_length=64)] | None = None
    """Metadata to send with each call. It overrides a metric's."""
    tls: Tls | None = None
    """Turns TLS on, even when it is empty. The scaler's certificate is verified."""

    rules = (GRPC_TLS,)


class ExternalScalerMetric(SourcedMetric):
    """What an external scaler reports."""

    scaled_object_name: DnsSubdomain | None = None
    """The name that the scaler is told. Default: the Autoscaler's. The namespace is always the Autoscaler's."""
    metadata: Annotated[dict[str, _Text], Field(max_length=64)] | None = None
    """The scaler's own settings, as in a KEDA trigger's metadata."""
    metric_name: _Name | None = None
    """Which of the scaler's metrics to read. Default: all, and the highest counts."""
    value: Literal["Relative", "Raw"] = "Relative"
    """Relative divides the value by the scaler's own target, so that a target of 1 gives KEDA's count. Raw takes the
    value as it is."""
    push: bool = False
    """Listen to the scaler's stream, and decide at once when it says that there is work."""

    @property
    def label(self) -> str:
        return f"scaler {self.source_ref.name}" + (f" metric {self.metric_name}" if self.metric_name else "")


KIND = Kind(
    __name__,
    "ExternalScaler",
    ExternalScalerMetric,
    ExternalScalerSource,
    manual="other-sources.md",
    extra="external-scaler",
    libraries=("grpc", "google.protobuf"),
    pushes=True,
    needs_requester=True,
)
