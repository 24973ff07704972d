"""A gRPC channel to a scaler: bounded in size and time, and failing in our own words."""

import os
import ssl
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

# gRPC's core writes its own log to stderr, past our logging, and reads this as it loads.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
from google.protobuf.message import DecodeError

from trimtab.api.connection import Tls
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.external_scaler.messages import SERVICE
from trimtab.sources.replies import NoAnswerError, ReadError
from trimtab.sources.tls import ssl_context

MAX_REPLY_BYTES = 2**20
_OPTIONS = {
    "grpc.max_receive_message_length": MAX_REPLY_BYTES,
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
    grpc.StatusCode.RESOURCE_EXHAUSTED: "the reply is larger than 1 MiB, or the scaler is limiting our calls",
}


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
