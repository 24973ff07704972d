"""A count of documents, always from the primary, since a secondary's may be old."""

import asyncio
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

import bson
from bson import json_util
from bson.raw_bson import RawBSONDocument

from trimtab.api.connection import Tls
from trimtab.api.kinds.mongodb import MongoDBMetric, MongoDBSource
from trimtab.concurrency.race import first_answer
from trimtab.sources.interface import Measured, SecretError, Setup
from trimtab.sources.kinds.mongodb.address import MongoAddress, host_and_port, looked_up, parse
from trimtab.sources.kinds.mongodb.session import NOT_MONGODB, CommandError, MongoSession, SessionError
from trimtab.sources.languages import parsed_once
from trimtab.sources.languages.mongodb import parse_filter
from trimtab.sources.network.connections import ssl_context
from trimtab.sources.replies import ReadError, network_fault

# Of a session, so that a name which has moved to another server, or a revoked password, is soon noticed.
LONGEST_LIFE = 60
_MISSING = "the collection does not exist"


class MongoDB:
    def __init__(self, source: MongoDBSource, setup: Setup) -> None:
        self._setup, self._address = setup, _address(source, setup)
        self._database = source.database or self._address.database
        if not self._database:
            raise ReadError("the connection string names no database; set database")
        self._tls = ssl_context(source.tls or Tls(), setup) if source.tls or self._address.uses_tls else None
        # Logged in, and not in use.
        self._idle: list[MongoSession] = []

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def check(self) -> None:
        await self._has_collection("trimtab")

    async def read(self, metric: MongoDBMetric) -> float | Measured:
        pipeline = [{"$match": await parsed_once(metric, _encoded, metric.query)}, {"$count": "count"}]
        match await self._documents({"aggregate": metric.collection, "pipeline": pipeline}):
            case [{"count": int(count) | float(count)}]:
                return count
            case []:
                if await self._has_collection(metric.collection):
                    return 0
                if metric.when_missing == "Zero":
                    return Measured(0, note=_MISSING)
                raise ReadError(f"{_MISSING}; check its name, or set whenMissing: Zero if the first job makes it")
        raise ReadError(NOT_MONGODB)

    async def _has_collection(self, name: str) -> bool:
        # In this form it needs no right beyond reading the collection.
        command = {"listCollections": 1, "filter": {"name": name}, "nameOnly": True, "authorizedCollections": True}
        return bool(await self._documents(command))

    async def _documents(self, command: dict[str, Any]) -> list[Any]:
        command |= {"cursor": {}, "maxTimeMS": self._setup.servers_milliseconds}
        if self._address.is_direct:
            command["$readPreference"] = {"mode": "primaryPreferred"}
        if any(each.opened_at + LONGEST_LIFE < time.monotonic() for each in self._idle):
            await self.close()
        try:
            if self._idle:
                with suppress(OSError, EOFError, SessionError):
                    return await self._run(self._idle.pop(), command)
                await self.close()
            return await self._run(await self._log_in(), command)
        except (OSError, EOFError) as error:
            raise network_fault(error) from None
        except asyncio.CancelledError:
            # If the server has gone silent, so has each connection to it.
            await self.close()
            raise

    async def _run(self, session: MongoSession, command: dict[str, Any]) -> list[Any]:
        try:
            reply = await session.run(self._database, command)
        except CommandError:
            self._idle.append(session)
            raise
        except BaseException:
            session.close()
            raise
        self._idle.append(session)
        match reply:
            case {"cursor": {"firstBatch": list(documents)}}:
                return documents
        raise ReadError(NOT_MONGODB)

    async def _log_in(self) -> MongoSession:
        address = await looked_up(self._address) if self._address.is_srv else self._address
        primary = await first_answer(self._primary_named_by(host, address) for host in address.hosts)
        if primary is None:
            raise ReadError("the replica set has no primary just now")
        with ExitStack() as on_failure:
            session = on_failure.enter_context(closing(await self._dial(*primary)))
            await session.log_in(address)
            on_failure.pop_all()
        return session

    async def _primary_named_by(self, host: tuple[str, int], address: MongoAddress) -> tuple[str, int] | None:
        if address.is_direct:
            return host
        with closing(await self._dial(*host)) as session:
            hello = await session.hello(address)
        if address.options.get("replicaset") not in (None, hello.get("setName")):
            raise ReadError("the server is not in the replica set that the connection string names")
        if "primary" not in hello:
            return host if hello.get("ismaster") else None
        try:
            return host_and_port(str(hello["primary"]))
        except ValueError:
            raise ReadError(NOT_MONGODB) from None

    async def _dial(self, host: str, port: int) -> MongoSession:
        name = self._setup.host(host)
        streams = await asyncio.open_connection(
            await self._setup.dial_at(name, port), port, ssl=self._tls, server_hostname=name if self._tls else None
        )
        return MongoSession(*streams)


connect = MongoDB


def _address(source: MongoDBSource, setup: Setup) -> MongoAddress:
    key = source.connection_string
    try:
        address = parse(setup.text(key) if key else source.url or "")
    except ValueError as error:
        raise SecretError(f"{key or 'url'} {error}") from None
    return replace(
        address,
        user=setup.text(source.username) if source.username else address.user,
        password=setup.text(source.password) if source.password else address.password,
    )


def _encoded(query: str) -> RawBSONDocument:
    try:
        return RawBSONDocument(bson.encode(parse_filter(query, json_util.object_hook)))
    except ReadError:
        raise
    except Exception:  # the library raises whatever a malformed value runs into
        raise ReadError("the query has a value that is not valid Extended JSON") from None
