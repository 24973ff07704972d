"""Commands over one connection.

MongoDB's own driver would dial any host that a server names, past the address guard, and has no limit on replies.
"""

import asyncio
import hashlib
import struct
import time
from typing import Any

import bson
from scramp import ScramClient, ScramException
from scramp.core import IterationCount

from trimtab.sources.kinds.mongodb.address import X509, MongoAddress
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError, ReplyTooLargeError

# Of an OP_MSG: its length, its ID, the ID that it answers, its opcode, its flags, and the kind of its one section.
_HEADER, _OP_MSG = struct.Struct("<iiiiIB"), 2013
# The server chooses how long a login computes, and nothing can stop the thread. MongoDB's default is 15,000.
IterationCount.MAX_ITERATION_COUNT = 100_000
NOT_MONGODB = "the reply is not MongoDB's; check the port, and whether it requires TLS"
_BAD_LOGIN = "the server refused the login; check the user, the password and authSource"
_CAUSES = {
    2: "the query has an operator or a value that the server does not take",
    11: _BAD_LOGIN,
    18: _BAD_LOGIN,
    50: "the query took too long, and the server ended it; check the collection's indexes",
    73: "the name of the database or of the collection is not valid",
    334: "the user cannot log in with that authMechanism",
}
_CAUSES_IN_THE_SESSION = {
    # Also when the user has been deleted and made again.
    13: "the user may not read the collection; log in as one with the role read",
    **dict.fromkeys((91, 189, 10107, 11600, 11602, 13435, 13436), "the server is not the primary just now"),
}


class CommandError(ReadError):
    """The server refused a command, and the session can take the next."""


class SessionError(ReadError):
    """A new session may do better."""


class MongoSession:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.opened_at = time.monotonic()

    def close(self) -> None:
        self._writer.transport.abort()

    async def run(self, database: str, command: dict[str, Any]) -> dict[str, Any]:
        """A server's text may quote documents, so only its code is told."""
        body = bson.encode(command | {"$db": database})
        self._writer.write(_HEADER.pack(_HEADER.size + len(body), 1, 0, _OP_MSG, 0, 0) + body)
        length, _, _, opcode, _, section = _HEADER.unpack(await self._reader.readexactly(_HEADER.size))
        if opcode != _OP_MSG or section or length < _HEADER.size:
            raise ReadError(NOT_MONGODB)
        if length > MAX_SHORT_REPLY_BYTES:
            raise ReplyTooLargeError(MAX_SHORT_REPLY_BYTES)
        body = await self._reader.readexactly(length - _HEADER.size)
        try:
            # A checksum may follow the document.
            reply: dict[str, Any] = bson.decode(body[: int.from_bytes(body[:4], "little")])
        except bson.errors.InvalidBSON:
            raise ReadError(NOT_MONGODB) from None
        if reply.get("ok") == 1:
            return reply
        code = found if isinstance(found := reply.get("code"), int) else 0
        if code in _CAUSES_IN_THE_SESSION:
            raise SessionError(f"{_CAUSES_IN_THE_SESSION[code]} (code {code})")
        raise CommandError(f"{_CAUSES.get(code, 'the server refused the query')} (code {code})")

    async def hello(self, address: MongoAddress) -> dict[str, Any]:
        """It must come first. Its older name works on every version, and on the servers that imitate MongoDB."""
        application = {"name": address.options.get("appname", "trimtab")[:128]}
        client = {"application": application, "driver": {"name": "trimtab", "version": "1"}, "os": {"type": "Linux"}}
        ask = {"saslSupportedMechs": f"{address.login_database}.{address.user}"} if address.user else {}
        return await self.run("admin", {"isMaster": 1, "client": client, **ask})

    async def log_in(self, address: MongoAddress) -> None:
        offered = (await self.hello(address)).get("saslSupportedMechs", ())
        if address.mechanism == X509:
            await self.run("$external", {"authenticate": 1, "mechanism": X509})
        elif address.user:
            mechanism = address.mechanism or ("SCRAM-SHA-256" if "SCRAM-SHA-256" in offered else "SCRAM-SHA-1")
            try:
                await self._scram(address, mechanism)
            except (ScramException, KeyError, ValueError):
                raise ReadError(
                    "the server did not prove that it knows the login, or wants too many rounds of hashing"
                ) from None

    async def _scram(self, address: MongoAddress, mechanism: str) -> None:
        database, password = address.login_database, address.password
        if mechanism == "SCRAM-SHA-1":
            password = hashlib.md5(f"{address.user}:mongo:{password}".encode()).hexdigest()
        scram = ScramClient([mechanism], address.user, password)
        start = {"saslStart": 1, "mechanism": mechanism, "payload": scram.get_client_first().encode()}
        reply = await self.run(database, start)
        scram.set_server_first(reply["payload"].decode())
        carry_on = {"saslContinue": 1, "conversationId": reply["conversationId"]}
        proof = await asyncio.to_thread(scram.get_client_final)
        reply = await self.run(database, carry_on | {"payload": proof.encode()})
        scram.set_server_final(reply["payload"].decode())
        if not reply["done"]:
            await self.run(database, carry_on | {"payload": b""})
