"""The forms that a trigger's setting takes: plain text, text that is kept elsewhere, or a mix of the two."""

import re
from dataclasses import dataclass
from typing import Literal

from trimtab.manifests.inputs import ObjectKey

Store = Literal["Secret", "ConfigMap"]


@dataclass(frozen=True)
class Reference:
    """One key of a Secret or a ConfigMap."""

    kind: Store
    namespace: str | None
    name: str
    key: str

    @property
    def holder(self) -> ObjectKey:
        return ObjectKey("", self.kind, self.namespace, self.name)

    def __str__(self) -> str:
        return f"key {self.key} of {self.holder}"


@dataclass(frozen=True)
class Composed:
    """Such as the variable amqp://$(USER):$(PASSWORD)@rabbitmq."""

    pieces: tuple[str | Reference, ...]


Value = str | Reference | Composed


@dataclass(frozen=True, repr=False)
class Credential:
    """A value for a field that takes a key of a Secret. Plain text moves into a Secret of the output, as `key`."""

    key: str
    value: str | Reference


def pieces_of(value: Value) -> tuple[str | Reference, ...]:
    return value.pieces if isinstance(value, Composed) else (value,)


def joined(*values: Value) -> Value:
    pieces: list[str | Reference] = []
    for piece in (piece for value in values for piece in pieces_of(value) if piece):
        if pieces and isinstance(pieces[-1], str) and isinstance(piece, str):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return Composed(tuple(pieces)) if len(pieces) > 1 else next(iter(pieces), "")


def matched(pattern: re.Pattern[str], value: Value) -> dict[str, Value] | None:
    """The named groups of a full match, in which each reference counts as one character."""
    units = [unit for piece in pieces_of(value) for unit in (piece if isinstance(piece, str) else [piece])]
    match = pattern.fullmatch("".join(unit if isinstance(unit, str) else "\0" for unit in units))
    return match and {name: joined(*units[slice(*match.span(name))]) for name in pattern.groupindex}
