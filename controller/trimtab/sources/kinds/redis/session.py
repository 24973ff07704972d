"""The commands of one reading."""

from typing import Any

from redis import exceptions

from trimtab.sources.kinds.redis.topology import Command, Topology


class Session:
    def __init__(self, topology: Topology, now: float) -> None:
        self._topology, self.now = topology, now
        # The names of the commands that the server would not let this login run.
        self.denied: set[str] = set()

    async def run(self, *commands: Command) -> list[Any]:
        """A refusal fails the reading."""
        replies = await self._topology.send(commands)
        for reply in replies:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        return replies

    async def attempt(self, *commands: Command, beside: str | None = None) -> list[Any]:
        """None for a command that the login may not run, and for a key of another type."""
        replies = await self._topology.send(commands, beside) if commands else []
        for command, reply in zip(commands, replies, strict=True):
            if is_denial(reply):
                self.denied.add(" ".join(map(str, command[: 2 if command[0] in ("CLIENT", "XINFO") else 1])))
            elif isinstance(reply, exceptions.ResponseError) and not is_wrong_type(reply):
                raise reply
        return [None if isinstance(reply, exceptions.ResponseError) else reply for reply in replies]

    async def clients(self, containing: bytes, beside: str) -> list[dict[str, str]] | None:
        """The connections to this database whose line in CLIENT LIST has that text."""
        (listing,) = await self.attempt(("CLIENT", "LIST"), beside=beside)
        if listing is None:
            return None
        lines = (text(line) for line in listing.splitlines() if containing in line)
        clients = (dict(field.partition("=")[::2] for field in line.split(" ")) for line in lines)
        return [
            each | {"ip": each.get("addr", "").rpartition(":")[0].strip("[]").removeprefix("::ffff:")}
            for each in clients
            if each.get("db") == str(self._topology.database)
        ]


def is_denial(reply: object) -> bool:
    """Managed servers hide commands, and a replica takes no writes."""
    if isinstance(reply, exceptions.NoPermissionError | exceptions.ReadOnlyError):
        return True
    return isinstance(reply, exceptions.ResponseError) and str(reply).lower().startswith("unknown ")


def is_wrong_type(reply: object) -> bool:
    return isinstance(reply, exceptions.ResponseError) and "WRONGTYPE" in str(reply)


def text(reply: bytes | None) -> str:
    return (reply or b"").decode(errors="replace")


def as_dict(reply: list[Any]) -> dict[str, Any]:
    return dict(zip(map(text, reply[::2]), reply[1::2], strict=True))
