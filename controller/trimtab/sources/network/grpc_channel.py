"""Calls to a source over gRPC, with no generated code: bounded in size and time, and failing in our own words."""

import os
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

# gRPC's core writes its own log to stderr, past our logging, and reads this as it loads.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from trimtab.api.connection import Tls
from trimtab.concurrency.budgets import hold
from trimtab.sources.interface import Setup
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import NoAnswerError, ReadError

_OPTIONS = {
    "grpc.primary_user_agent": "trimtab",
    # Only the MetricSource says where calls go and how: not the environment, DNS records or another source.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.use_local_subchannel_pool": 1,
    # By default a server that is back may go unnoticed for two minutes.
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.dns_min_time_between_resolutions_ms": 2000,
    # Go's servers hang up on a client that pings more often than every five minutes.
    "grpc.keepalive_time_ms": 360_000,
}


class GrpcService(NamedTuple):
    name: str
    # What each status means, by its name. UNAVAILABLE is required, and so is UNKNOWN, which stands for all the rest.
    causes: Mapping[str, str]
    # Of one reply.
    most_bytes: int


class GrpcError(ReadError):
    def __init__(self, message: str, status: str) -> None:
        super().__init__(message)
        self.status = status


def message_classes(**messages: Mapping[int, str]) -> SimpleNamespace:
    """Each message's fields by number, as a .proto file declares them. A map is sent as a list of keys and values."""
    file = FileDescriptorProto(name="messages.proto", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, declaration in fields.items():
            *repeated, declared, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if declared in messages:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{declared}"
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{declared.upper()}")
    return SimpleNamespace(**message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))


class GrpcChannel:
    def __init__(
        self, service: GrpcService, address: str, tls: Tls | None, setup: Setup, server_name: str | None = None
    ) -> None:
        """With `server_name`, the certificate must be for that, and not for the address."""
        host, _, port = address.rpartition(":")
        self._host, self._port, self._setup = setup.host(host.strip("[]")), int(port), setup
        self._service, self._authority = service, server_name or self._with_port(self._host)
        self._timeout, self._credentials = setup.timeout, _credentials(tls, setup) if tls else None
        self._open: tuple[str, grpc.aio.Channel] | None = None

    async def close(self) -> None:
        if self._open:
            await self._open[1].close(None)

    async def wait_until_connected(self) -> None:
        channel = await self._channel()
        while (state := channel.get_state(try_to_connect=True)) != grpc.ChannelConnectivity.READY:
            if state == grpc.ChannelConnectivity.TRANSIENT_FAILURE:
                raise ReadError(self._service.causes["UNAVAILABLE"])
            await channel.wait_for_state_change(state)

    async def _channel(self) -> grpc.aio.Channel:
        """Under a guard it goes to one IP address, so it is replaced when the name leads to another."""
        host = await self._setup.dial_at(self._host, self._port)
        if self._open and self._open[0] == host:
            return self._open[1]
        # With the scheme given, a host named unix is no socket file.
        target = f"dns:///{self._with_port(host)}"
        options = [
            *_OPTIONS.items(),
            ("grpc.default_authority", self._authority),
            ("grpc.max_receive_message_length", self._service.most_bytes),
        ]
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

    async def call(self, method: str, request: Any, reply_type: Any, headers: Sequence[tuple[str, str]] = ()) -> Any:
        send: Any = (await self._channel()).unary_unary(f"/{self._service.name}/{method}")
        try:
            reply = await send(request.SerializeToString(), timeout=self._timeout, metadata=tuple(headers))
        except grpc.aio.AioRpcError as error:
            raise self._fault(method, error) from None
        await hold(len(reply))
        return _decode(method, reply, reply_type)

    async def stream(self, method: str, request: Any, reply_type: Any) -> AsyncIterator[Any]:
        send: Any = (await self._channel()).unary_stream(f"/{self._service.name}/{method}")
        call = send(request.SerializeToString(), wait_for_ready=True)
        try:
            async for reply in call:
                yield _decode(method, reply, reply_type)
        except grpc.aio.AioRpcError as error:
            raise self._fault(method, error) from None
        finally:
            call.cancel()

    def _fault(self, method: str, error: grpc.aio.AioRpcError) -> ReadError:
        """Never the error's details, in which a server may quote a login."""
        code = error.code()
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return NoAnswerError(self._timeout)
        causes = self._service.causes
        return GrpcError(f"{causes.get(code.name, causes['UNKNOWN'])} ({method}: {code.name})", code.name)


def _decode(method: str, reply: bytes, reply_type: Any) -> Any:
    try:
        return reply_type.FromString(reply)
    except DecodeError:
        raise ReadError(f"the reply to {method} is malformed") from None


def _credentials(tls: Tls, setup: Setup) -> grpc.ChannelCredentials:
    ssl_context(tls, setup)  # names a Secret that is not PEM, which gRPC would not
    authorities = [setup.secrets[tls.ca]] if tls.ca else []
    if (not tls.ca or tls.keep_system_authorities) and (system := ssl.get_default_verify_paths().cafile):
        authorities.append(Path(system).read_bytes())
    key, cert = (setup.secrets[each] if each else None for each in (tls.key, tls.cert))
    if key and tls.key_password and b"ENCRYPTED" in key:
        key = _decrypted(key, setup.line(tls.key_password))
    return grpc.ssl_channel_credentials(b"\n".join(authorities) or None, key, cert)


def _decrypted(key: bytes, password: bytes) -> bytes:
    """gRPC takes no password. The library is large, so it is loaded only for this."""
    from cryptography.hazmat.primitives import serialization as pem

    # OpenSSL has checked it already.
    opened = pem.load_pem_private_key(key, password, unsafe_skip_rsa_key_validation=True)
    return opened.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
