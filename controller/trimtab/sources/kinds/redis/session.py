"""The commands of one reading."""

import re
from typing import Any, NamedTuple

from redis import exceptions

from trimtab.concurrency.budgets import give_way
from trimtab.sources.kinds.redis.topology import Command, Topology
from trimtab.sources.replies import ReplyTooLargeError

_CLIENT_FIELD = re.compile(rb" (addr|name|idle|flags|db)=([^ ]*)")
# More than a real server lists within the limit on a reply.
_MOST_CLIENTS, _LONGEST_CLIENT_LINE = 30_000, 2048


class RedisClient(NamedTuple):
    ip: str
    name: str
    # Waiting in a command such as BRPOP.
    blocked: bool
    # Whether it has sent a command within the last second.
    active: bool


class Session:
    def __init__(self, topology: Topology, now: float) -> None:
        self._topology, self.now = topology, now
        # The names of the commands that the server would not let this login run.
        self.denied: set[str] = set()
        # The names of those whose replies were too large to read.
        self.too_large: set[str] = set()

    async def run(self, *commands: Command) -> list[Any]:
        """A refusal fails the reading."""
        replies = await self._topology.send(commands)
        for reply in replies:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        return replies

    async def attempt(self, *commands: Command, beside: str | None = None) -> list[Any]:
        """None for a command that the login may not run, for a key of another type, and for too large a reply."""
        try:
            replies = await self._topology.send(commands, beside) if commands else []
        except ReplyTooLargeError:
            self.too_large.update(map(_name_of, commands))
            return [None] * len(commands)
        for command, reply in zip(commands, replies, strict=True):
            if is_denial(reply):
                self.denied.add(_name_of(command))
            elif isinstance(reply, exceptions.ResponseError) and not is_wrong_type(reply):
                raise reply
        return [None if isinstance(reply, exceptions.ResponseError) else reply for reply in replies]

    async def clients(self, matching: bytes, beside: str) -> list[RedisClient] | None:
        """The connections to this database whose line in CLIENT LIST matches that pattern."""
        (listing,) = await self.attempt(("CLIENT", "LIST"), beside=beside)
        if listing is None:
            return None
        clients, pattern = [], re.compile(matching)
        for line in listing.split(b"\n", _MOST_CLIENTS)[:_MOST_CLIENTS]:
            await give_way()
            if not pattern.search(line):
                continue
            fields = dict(_CLIENT_FIELD.findall(line[:_LONGEST_CLIENT_LINE]))
            if fields.get(b"db") == b"%d" % self._topology.database:
                ip = text(fields.get(b"addr")).rpartition(":")[0].strip("[]").removeprefix("::ffff:")
                blocked = b"b" in fields.get(b"flags", b"")
                clients.append(RedisClient(ip, text(fields.get(b"name")), blocked, fields.get(b"idle") == b"0"))
        return clients


def _name_of(command: Command) -> str:
    return " ".join(map(str, command[: 2 if command[0] in ("CLIENT", "XINFO") else 1]))


def is_denial(reply: object) -> bool:
    """Managed servers hide commands, and a replica takes no writes."""
    if isinstance(reply, exceptions.NoPermissionError | exceptions.ReadOnlyError):
        return True
    return isinstance(reply, exceptions.ResponseError) and str(reply).lower().startswith("unknown ")


def is_wrong_type(reply: object) -> bool:
    return isinstance(reply, exceptions.ResponseError) and "WRONGTYPE" in str(reply)


def text(reply: bytes | None) -> str:
    return (reply or b"").decode(errors="replace")


def whole_number(reply: bytes | str | None) -> int:
    """Of a counter. One that is missing, or is no counter, stands at 0."""
    return int(reply) if reply and reply.isascii() and reply.isdigit() and len(reply) < 19 else 0


def as_dict(reply: list[Any]) -> dict[str, Any]:
    return dict(zip(map(text, reply[::2]), reply[1::2], strict=True))
