"""An external scaler's metrics, its word on whether there is work, and its pushes."""

import asyncio
import math
import os
import ssl
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

# gRPC's core writes its own log to stderr, past our logging, and reads this as it loads.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from trimtab.api.connection import Tls
from trimtab.api.kinds.external_scaler import ExternalScalerMetric, ExternalScalerSource
from trimtab.sources.interface import Measured, Requester, Setup
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, NoAnswerError, ReadError

_PACKAGE = "externalscaler"
SERVICE = f"{_PACKAGE}.ExternalScaler"
_OPTIONS = {
    "grpc.max_receive_message_length": MAX_SHORT_REPLY_BYTES,
    "grpc.primary_user_agent": "trimtab",
    # Only the MetricSource says where calls go and how: not the environment, DNS records or another source.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.use_local_subchannel_pool": 1,
    # By default a scaler that is back may go unnoticed for two minutes.
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.dns_min_time_between_resolutions_ms": 2000,
    # Go's servers hang up on a client that pings more often than every five minutes.
    "grpc.keepalive_time_ms": 360_000,
}
_CAUSES = {
    grpc.StatusCode.UNAVAILABLE: "the scaler is down or cannot be reached; check the address, and tls",
    grpc.StatusCode.UNIMPLEMENTED: "the server is not an external scaler, or lacks this call",
    grpc.StatusCode.UNAUTHENTICATED: "the scaler refused the login",
    grpc.StatusCode.PERMISSION_DENIED: "the scaler denied access",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "the reply is larger than 64 KiB, or the scaler is limiting our calls",
}
_MOST_METRICS = 16
# So that a scaler that floods its stream cannot take the controller's core.
_PAUSE_BETWEEN_PUSHES = 0.01
# The reading that a push asks for may fail, and then the next push must ask again.
_PATIENCE_FOR_READING = 1


# Each message's fields, numbered from 1, with their types. A list holds the type of a repeated field.
_FIELDS: dict[str, dict[str, str | list[str]]] = {
    # A map is sent as a list of these.
    "Entry": {"key": "string", "value": "string"},
    "Reference": {"name": "string", "namespace": "string", "metadata": ["Entry"]},
    "Activity": {"active": "bool"},
    "MetricsRequest": {"reference": "Reference", "metric_name": "string"},
    # A metric's target and its value have the same layout. Older scalers set only the whole number.
    "Amount": {"metric_name": "string", "whole": "int64", "exact": "double"},
    "Amounts": {"amounts": ["Amount"]},
}


def _classes() -> dict[str, Any]:
    file = FileDescriptorProto(name=f"{_PACKAGE}.proto", package=_PACKAGE, syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, (field_name, declared) in enumerate(fields.items(), 1):
            field = message.field.add(name=field_name, number=number, label=FieldDescriptorProto.LABEL_OPTIONAL)
            if isinstance(declared, list):
                field.label, declared = FieldDescriptorProto.LABEL_REPEATED, declared[0]
            if declared in _FIELDS:
                field.type, field.type_name = FieldDescriptorProto.TYPE_MESSAGE, f".{_PACKAGE}.{declared}"
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{declared.upper()}")
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return {name: classes[f"{_PACKAGE}.{name}"] for name in _FIELDS}


_CLASSES = _classes()
Reference, Activity = _CLASSES["Reference"], _CLASSES["Activity"]
MetricsRequest, Amounts = _CLASSES["MetricsRequest"], _CLASSES["Amounts"]


class Channel:
    def __init__(self, address: str, tls: Tls | None, setup: Setup) -> None:
        host, _, port = address.rpartition(":")
        self._host, self._port, self._setup = setup.host(host.strip("[]")), int(port), setup
        self._timeout, self._credentials = setup.timeout, _credentials(tls, setup) if tls else None
        self._open: tuple[str, grpc.aio.Channel] | None = None

    async def close(self) -> None:
        if self._open:
            await self._open[1].close(None)

    async def wait_until_connected(self) -> None:
        channel = await self._channel()
        while (state := channel.get_state(try_to_connect=True)) != grpc.ChannelConnectivity.READY:
            if state == grpc.ChannelConnectivity.TRANSIENT_FAILURE:
                raise ReadError(_CAUSES[grpc.StatusCode.UNAVAILABLE])
            await channel.wait_for_state_change(state)

    async def _channel(self) -> grpc.aio.Channel:
        """Under a guard it goes to one IP address, so it is replaced when the name leads to another."""
        host = await self._setup.dial_at(self._host, self._port)
        if self._open and self._open[0] == host:
            return self._open[1]
        # With the scheme given, a host named unix is no socket file.
        target = f"dns:///{self._with_port(host)}"
        options = [*_OPTIONS.items(), ("grpc.default_authority", self._with_port(self._host))]
        channel = (
            grpc.aio.secure_channel(target, self._credentials, options)
            if self._credentials
            else grpc.aio.insecure_channel(target, options)
        )
        old, self._open = self._open, (host, channel)
        if old:
            await old[1].close(None)
        return channel

    def _with_port(self, host: str) -> str:
        return f"[{host}]:{self._port}" if ":" in host else f"{host}:{self._port}"

    async def call(self, method: str, request: Any, reply_type: Any) -> Any:
        send: Any = (await self._channel()).unary_unary(f"/{SERVICE}/{method}")
        try:
            return _decode(method, await send(request.SerializeToString(), timeout=self._timeout), reply_type)
        except grpc.aio.AioRpcError as error:
            raise self._fault(method, error) from None

    async def stream(self, method: str, request: Any, reply_type: Any) -> AsyncIterator[Any]:
        send: Any = (await self._channel()).unary_stream(f"/{SERVICE}/{method}")
        call = send(request.SerializeToString(), wait_for_ready=True)
        try:
            async for reply in call:
                yield _decode(method, reply, reply_type)
        except grpc.aio.AioRpcError as error:
            raise self._fault(method, error) from None
        finally:
            call.cancel()

    def _fault(self, method: str, error: grpc.aio.AioRpcError) -> ReadError:
        """Never the error's details, in which a scaler may quote its metadata."""
        code = error.code()
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return NoAnswerError(self._timeout)
        cause = _CAUSES.get(code, "the scaler reported an error; check metadata, and see the scaler's log")
        return ReadError(f"{cause} ({method}: {code.name})")


def _decode(method: str, reply: bytes, reply_type: Any) -> Any:
    try:
        return reply_type.FromString(reply)
    except DecodeError:
        raise ReadError(f"the scaler's reply to {method} is malformed") from None


def _credentials(tls: Tls, setup: Setup) -> grpc.ChannelCredentials:
    ssl_context(tls, setup)  # names a Secret that is not PEM, which gRPC would not
    authorities = [setup.secrets[tls.ca]] if tls.ca else []
    if (not tls.ca or tls.keep_system_authorities) and (system := ssl.get_default_verify_paths().cafile):
        authorities.append(Path(system).read_bytes())
    key, cert = (setup.secrets[each] if each else None for each in (tls.key, tls.cert))
    return grpc.ssl_channel_credentials(b"\n".join(authorities) or None, key, cert)


@dataclass
class _Stream:
    # A push counts in the next reading, even if the scaler has gone back to idle by then.
    pushed: bool = False
    # Some scalers repeat themselves several times a second, and only news needs a decision.
    read_as_active: bool = False


class ExternalScaler:
    def __init__(self, source: ExternalScalerSource, setup: Setup) -> None:
        self._metadata = {
            entry.name: setup.text(entry.value_from) if entry.value_from else entry.value or ""
            for entry in source.metadata or ()
        }
        self._channel = Channel(source.address, source.tls, setup)
        self._streams: WeakValueDictionary[tuple[str, str, str], _Stream] = WeakValueDictionary()

    async def close(self) -> None:
        await self._channel.close()

    async def check(self) -> None:
        # Every call of the protocol is about some object, so none suits a check.
        await self._channel.wait_until_connected()

    async def read(self, metric: ExternalScalerMetric, requester: Requester) -> Measured:
        reference = self._reference(metric, requester)
        value = max([await self._value(metric, reference, target) for target in await self._targets(metric, reference)])
        active = (await self._channel.call("IsActive", reference, Activity)).active
        if stream := self._streams.get(_stream_key(metric, requester)):
            active = active or stream.pushed
            stream.pushed, stream.read_as_active = False, active
        return Measured(value, active=active)

    async def watch(self, metric: ExternalScalerMetric, requester: Requester) -> AsyncIterator[None]:
        stream = self._streams[_stream_key(metric, requester)] = _Stream()
        woken_at = -math.inf
        async for reply in self._channel.stream("StreamIsActive", self._reference(metric, requester), Activity):
            if reply.active:
                awaits_reading = stream.pushed and time.monotonic() < woken_at + _PATIENCE_FOR_READING
                stream.pushed = True
                if not (stream.read_as_active or awaits_reading):
                    woken_at = time.monotonic()
                    yield
            await asyncio.sleep(_PAUSE_BETWEEN_PUSHES)

    def _reference(self, metric: ExternalScalerMetric, requester: Requester) -> Any:
        entries = [{"key": key, "value": value} for key, value in ((metric.metadata or {}) | self._metadata).items()]
        return Reference(
            name=metric.scaled_object_name or requester.name, namespace=requester.namespace, metadata=entries
        )

    async def _targets(self, metric: ExternalScalerMetric, reference: Any) -> list[Any]:
        offered = (await self._channel.call("GetMetricSpec", reference, Amounts)).amounts
        targets = [target for target in offered if metric.metric_name in (None, target.metric_name)]
        if not targets:
            raise ReadError("the scaler has no metric" + (" of that name" if offered else " for this metadata"))
        if len(targets) > (1 if metric.value == "Raw" else _MOST_METRICS):
            raise ReadError(f"the scaler has {len(targets)} metrics; set metricName")
        return targets

    async def _value(self, metric: ExternalScalerMetric, reference: Any, target: Any) -> float:
        request = MetricsRequest(reference=reference, metric_name=target.metric_name)
        values = [_number(each) for each in (await self._channel.call("GetMetrics", request, Amounts)).amounts]
        if not values:
            raise ReadError("the scaler gave no value")
        # Checked here, since a sum or the highest of several metrics would hide it.
        if not all(0 <= value < math.inf for value in values):
            raise ReadError("the scaler's value is negative, infinite or NaN")
        if metric.value == "Raw":
            return sum(values)
        if not 0 < _number(target) < math.inf:
            raise ReadError("the scaler gave no target; set value: Raw, and the target here")
        return sum(values) / _number(target)


connect = ExternalScaler


def _number(amount: Any) -> float:
    return float(amount.exact or amount.whole)


def _stream_key(metric: ExternalScalerMetric, requester: Requester) -> tuple[str, str, str]:
    return requester.namespace, requester.name, metric.measures
