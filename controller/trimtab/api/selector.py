"""Label selectors: parsing, matching and canonical text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from trimtab.api.names import is_label_key, is_label_value

Operator = Literal["in", "notin", "exists", "absent", ">", "<"]

MAX_LENGTH = 16_384
# Each term may be tried on every pod of a namespace.
MAX_TERMS = 64
_WORD = r"[^\s,()!=<>]"
_TERM = re.compile(
    rf"""\s*+(?:
        !\s*+(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++)(?:
            \s*+(?P<comparison>==|!=|=|>|<)\s*+(?P<value>{_WORD}*+)
          | \s++(?P<membership>in|notin)\s*+\((?P<values>[^()]*+)\)
        )?
    )\s*+(?P<end>,|\Z)""",
    re.VERBOSE,
)
_INTEGER = re.compile("[0-9]{1,18}")
_OPERATORS: dict[str, Operator] = {
    "=": "in",
    "==": "in",
    "in": "in",
    "!=": "notin",
    "notin": "notin",
    ">": ">",
    "<": "<",
}


class SelectorError(ValueError):
    """The text is not a label selector."""


@dataclass(frozen=True, slots=True, order=True)
class Requirement:
    key: str
    operator: Operator
    values: tuple[str, ...] = ()
    _value_set: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_value_set", frozenset(self.values))

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "in":
                return value in self._value_set
            case "notin":
                return value not in self._value_set
            case "exists":
                return value is not None
            case "absent":
                return value is None
        if value is None or not _INTEGER.fullmatch(value):
            return False
        return int(value) > int(self.values[0]) if self.operator == ">" else int(value) < int(self.values[0])

    def __str__(self) -> str:
        match self.operator:
            case "in" if len(self.values) == 1:
                return f"{self.key}={self.values[0]}"
            case "in" | "notin":
                return f"{self.key} {self.operator} ({','.join(self.values)})"
            case "exists":
                return self.key
            case "absent":
                return f"!{self.key}"
        return f"{self.key}{self.operator}{self.values[0]}"


@dataclass(frozen=True, slots=True)
class Selector:
    """Requirements that must all hold. With none, everything matches."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, requirements: Iterable[Requirement]) -> "Selector":
        return cls(tuple(sorted(Requirement(r.key, r.operator, tuple(sorted(set(r.values)))) for r in requirements)))

    @classmethod
    def from_structure(
        cls, match_labels: Mapping[str, str], match_expressions: Iterable[tuple[str, str, Iterable[str]]]
    ) -> "Selector":
        """From the `matchLabels` and `matchExpressions` (key, operator, values) of a validated object."""
        operators: dict[str, Operator] = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "absent"}
        equalities = [Requirement(key, "in", (value,)) for key, value in match_labels.items()]
        expressions = [Requirement(key, operators[name], tuple(values)) for key, name, values in match_expressions]
        return cls.of(equalities + expressions)

    @classmethod
    def parse(cls, text: str) -> "Selector":
        if len(text) > MAX_LENGTH:
            raise SelectorError(f"longer than {MAX_LENGTH} characters")
        requirements: list[Requirement] = []
        position, more = 0, bool(text.strip())
        while more:
            term = _TERM.match(text, position)
            if term is None:
                raise SelectorError(f"expected a term such as app=web at character {position + 1}")
            if len(requirements) == MAX_TERMS:
                raise SelectorError(f"has more than {MAX_TERMS} terms")
            requirements.append(_requirement(term))
            position, more = term.end(), bool(term["end"])
        return cls.of(requirements)

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


def _requirement(term: re.Match[str]) -> Requirement:
    key = term["absent"] or term["key"]
    if not is_label_key(key):
        raise SelectorError(f"{key[:80]!r} is not a label key")
    if term["absent"]:
        return Requirement(key, "absent")
    if term["comparison"]:
        operator, values = _OPERATORS[term["comparison"]], [term["value"]]
    elif term["membership"]:
        operator, values = _OPERATORS[term["membership"]], [value.strip() for value in term["values"].split(",")]
    else:
        return Requirement(key, "exists")
    for value in values:
        if not is_label_value(value):
            raise SelectorError(f"{value[:80]!r} is not a label value")
        if operator in (">", "<") and not _INTEGER.fullmatch(value):
            raise SelectorError(f"{key}{operator} needs an integer")
    return Requirement(key, operator, tuple(values))
