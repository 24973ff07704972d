"""Connections to a Kafka cluster's brokers, whose replies are held to the budgets."""

import asyncio
import io
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import AIOKafkaConnection

from trimtab.api.kinds.kafka import KafkaSource
from trimtab.concurrency.budgets import charged_namespace, charged_to, hold, metered
from trimtab.sources.interface import Setup
from trimtab.sources.logins.aws import KafkaToken
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.connections import Closer, LazyConnection, ssl_context
from trimtab.sources.replies import ReadError, ReplyTooLargeError, network_fault

_MOST_TRIES_PER_DEADLINE = 3
# A broker sends a whole batch of messages however little is asked for. Bytes cost nothing to decode, and fields do.
_MAX_REPLY_BYTES, _MOST_FIELDS = 16 * 2**20, 40_000
# Kafka's own limit.
_MOST_SCRAM_ITERATIONS = 16_384


class BrokerAddress(NamedTuple):
    host: str
    port: int


class _IamToken(KafkaToken, AbstractTokenProvider):  # type: ignore[misc]
    """aiokafka takes a token only from its own class."""


class _OAuth2Token(OAuth2Login, AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        assert source.oauth2
        super().__init__(source.oauth2, setup)
        self._extensions = dict(each.split("=", 1) for each in source.oauth_extensions or ())

    def extensions(self) -> dict[str, str]:
        return self._extensions


class Brokers:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        addresses = (each.rpartition(":") for each in source.bootstrap_servers)
        self._bootstrap = [BrokerAddress(setup.host(host.strip("[]")), int(port)) for host, _, port in addresses]
        self._patience = setup.timeout / min(len(self._bootstrap), _MOST_TRIES_PER_DEADLINE)
        self._connections: dict[BrokerAddress, LazyConnection[Any]] = {}
        self._closer, self._setup, self._tls = Closer(), setup, source.tls
        self._login_fields = "oauth2 and oauthExtensions" if source.oauth2 else "sasl or awsIam"
        self._options: dict[str, Any] = {
            "client_id": "trimtab",
            "request_timeout_ms": setup.timeout * 1000,
            "security_protocol": ("SASL_" if source.sasl or source.oauth2 else "")
            + ("SSL" if source.tls else "PLAINTEXT"),
            "ssl_context": ssl_context(source.tls, setup) if source.tls else None,
        }
        if source.sasl:
            self._options |= {
                "sasl_mechanism": source.sasl.mechanism,
                "sasl_plain_username": setup.text(source.sasl.username),
                "sasl_plain_password": setup.text(source.sasl.password),
            }
        if source.oauth2:
            self._options |= {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": _OAuth2Token(source, setup)}
        if source.aws_iam:
            self._options |= {
                "security_protocol": "SASL_SSL",
                "sasl_mechanism": "OAUTHBEARER",
                "sasl_oauth_token_provider": _IamToken(source.aws_iam, source.bootstrap_servers, setup),
            }

    async def close(self) -> None:
        self._close(list(self._connections))
        await self._closer.finish()

    def keep_only(self, advertised: Collection[BrokerAddress]) -> None:
        self._close(self._connections.keys() - {*advertised, *self._bootstrap})

    async def ask_any(self, request: Any) -> Any:
        """Asks the bootstrap servers in turn. One that fails goes to the back."""
        failure: Exception
        for broker in list(self._bootstrap):
            try:
                async with asyncio.timeout(self._patience):
                    return await self.ask(broker, request)
            except (ReadError, TimeoutError) as error:
                failure = error
                self._bootstrap.remove(broker)
                self._bootstrap.append(broker)
        raise failure

    async def ask(self, broker: BrokerAddress, request: Any) -> Any:
        if broker not in self._connections:
            dial = partial(self._dial, broker)
            self._connections[broker] = LazyConnection(dial, lambda each: each.close(), lambda each: each.connected())
        connection = self._connections[broker]
        try:
            # A broker ends a login that has expired, as MSK does each hour, only at the next request.
            if connection.is_open:
                with suppress(errors.KafkaConnectionError):
                    async with connection.use() as used:
                        return await used.send(request)
            async with connection.use() as used:
                return await used.send(request)
        except TimeoutError:
            raise
        except errors.SaslAuthenticationFailed:
            raise ReadError(f"the broker refused the login; check {self._login_fields}") from None
        except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
            raise ReadError("the broker does not offer this SASL mechanism on this port") from None
        except (errors.IncompatibleBrokerVersion, NotImplementedError):
            raise ReadError(
                "the broker does not support a request that is needed; check its version, and sasl"
            ) from None
        except (errors.KafkaError, OSError) as error:
            if isinstance(error.__cause__, ReplyTooLargeError):
                raise ReadError(
                    f"{error.__cause__}, or is not Kafka's; check the port, and whether TLS is needed"
                ) from None
            whose = "" if broker in self._bootstrap else "a broker that the cluster advertises: "
            raise ReadError(f"{whose}{network_fault(error)}") from None

    async def _dial(self, broker: BrokerAddress) -> Any:
        setup, options = self._setup, self._options
        if setup.guard and self._tls:
            options = options | {"ssl_context": ssl_context(self._tls, setup, server_name=broker.host)}
        connection = _Connection(await setup.dial_at(*broker), broker.port, **options)
        await connection.connect()
        return connection

    def _close(self, brokers: Collection[BrokerAddress]) -> None:
        for broker in brokers:
            self._closer.start(self._connections.pop(broker).close)


class _Fields(io.BytesIO):
    _count = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._count += 1
        if self._count > _MOST_FIELDS:
            raise ReplyTooLargeError(_MOST_FIELDS, "fields")
        return io.BytesIO.read(self, size)


class _Connection(AIOKafkaConnection):  # type: ignore[misc]
    """The library takes a reply of any size, and decodes it in a task of its own. Here the caller does that."""

    async def send(self, request: Any) -> Any:
        pending = super().send(request)
        _, sent, _ = self._requests[-1]
        reply_type, sent.RESPONSE_TYPE = sent.RESPONSE_TYPE, SimpleNamespace(decode=io.BytesIO.read)
        reply = await pending
        await hold(len(reply))
        try:
            return await metered(charged_namespace(), reply_type.decode, _Fields(reply))
        except ValueError:
            raise ReadError("the reply is not Kafka's; check the port, and whether it needs tls") from None

    @staticmethod
    async def _read(reference: Callable[[], Any]) -> None:
        reader = reference()._reader
        while True:
            size = int.from_bytes(await reader.readexactly(4))
            if size > _MAX_REPLY_BYTES:
                raise ReplyTooLargeError(_MAX_REPLY_BYTES)
            with charged_to(charged_namespace()):
                await hold(size)
                frame = await reader.readexactly(size)
            reference()._handle_frame(frame)

    def authenticator_oauth(self) -> Any:
        oauth = super().authenticator_oauth()

        async def step(challenge: bytes | None) -> Any:
            # A broker refuses a token with a challenge (RFC 7628), which the library would take for success.
            if challenge and b'"status"' in challenge:
                raise errors.SaslAuthenticationFailed
            return await oauth.step(challenge)

        return SimpleNamespace(step=step)

    def authenticator_scram(self) -> Any:
        scram = super().authenticator_scram()
        salt_password = scram.create_salted_password

        def within_limit(salt: bytes, iterations: int) -> None:
            if iterations > _MOST_SCRAM_ITERATIONS:
                raise ReadError(f"the broker asks for more than {_MOST_SCRAM_ITERATIONS:,} SCRAM iterations")
            salt_password(salt, iterations)

        scram.create_salted_password = within_limit
        return scram
