"""Connections to a Kafka cluster's brokers. They carry single requests: there is no consumer to join or commit."""

import asyncio
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import create_conn

from trimtab.sources.interface import Setup
from trimtab.sources.kinds.kafka import KafkaSource
from trimtab.sources.lazy_connection import Closer, LazyConnection
from trimtab.sources.logins.aws import KafkaToken
from trimtab.sources.network_faults import network_fault
from trimtab.sources.replies import ReadError
from trimtab.sources.tls import ssl_context

_MOST_TRIES_PER_DEADLINE = 3


class Broker(NamedTuple):
    host: str
    port: int


class _IamToken(KafkaToken, AbstractTokenProvider):  # type: ignore[misc]
    """aiokafka takes a token only from its own class."""


class Brokers:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        addresses = (each.rpartition(":") for each in source.bootstrap_servers)
        self._bootstrap = [Broker(setup.host(host.strip("[]")), int(port)) for host, _, port in addresses]
        self._patience = setup.timeout / min(len(self._bootstrap), _MOST_TRIES_PER_DEADLINE)
        self._connections: dict[Broker, LazyConnection[Any]] = {}
        self._closer, self._setup, self._tls = Closer(), setup, source.tls
        self._options: dict[str, Any] = {
            "client_id": "trimtab",
            "request_timeout_ms": setup.timeout * 1000,
            "security_protocol": ("SASL_" if source.sasl else "") + ("SSL" if source.tls else "PLAINTEXT"),
            "ssl_context": ssl_context(source.tls, setup) if source.tls else None,
        }
        if source.sasl:
            self._options |= {
                "sasl_mechanism": source.sasl.mechanism,
                "sasl_plain_username": setup.text(source.sasl.username),
                "sasl_plain_password": setup.text(source.sasl.password),
            }
        if source.aws_iam:
            self._options |= {
                "security_protocol": "SASL_SSL",
                "sasl_mechanism": "OAUTHBEARER",
                "sasl_oauth_token_provider": _IamToken(source.aws_iam, source.bootstrap_servers, setup),
            }

    async def close(self) -> None:
        self._close(list(self._connections))
        await self._closer.finish()

    def keep_only(self, advertised: Collection[Broker]) -> None:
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

    async def ask(self, broker: Broker, request: Any) -> Any:
        if broker not in self._connections:
            dial = partial(self._dial, broker)
            self._connections[broker] = LazyConnection(dial, lambda each: each.close(), lambda each: each.connected())
        try:
            async with self._connections[broker].use() as connection:
                return await connection.send(request)
        except TimeoutError:
            raise
        except errors.SaslAuthenticationFailed:
            raise ReadError("the broker refused the login; check sasl or awsIam") from None
        except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
            raise ReadError("the broker does not offer this SASL mechanism on this port") from None
        except (errors.IncompatibleBrokerVersion, NotImplementedError):
            raise ReadError(
                "the broker does not support a request that is needed; check its version, and sasl"
            ) from None
        except (errors.KafkaError, OSError) as error:
            whose = "" if broker in self._bootstrap else "a broker that the cluster advertises: "
            raise ReadError(f"{whose}{network_fault(error)}") from None

    async def _dial(self, broker: Broker) -> Any:
        setup, options = self._setup, self._options
        if setup.guard and self._tls:
            options = options | {"ssl_context": ssl_context(self._tls, setup, broker.host)}
        return await create_conn(await setup.dial_at(*broker), broker.port, **options)

    def _close(self, brokers: Collection[Broker]) -> None:
        for broker in brokers:
            self._closer.start(self._connections.pop(broker).close)
