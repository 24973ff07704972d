"""The base of our resources' models: camelCase on the wire, and rules that hold in the API server and here alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, ValidationError, create_model, model_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from trimtab.api import INT32_MAX
from trimtab.api.names import DNS_LABEL, DNS_SUBDOMAIN, PATH_SEGMENT

Count = Annotated[int, Field(ge=0, le=INT32_MAX)]
PositiveCount = Annotated[int, Field(ge=1, le=INT32_MAX)]
DnsLabel = Annotated[str, Field(max_length=63, pattern=DNS_LABEL)]
DnsSubdomain = Annotated[str, Field(max_length=253, pattern=DNS_SUBDOMAIN)]
PathSegment = Annotated[str, Field(max_length=1024, pattern=PATH_SEGMENT)]


@dataclass(frozen=True)
class Rule:
    """A rule across fields: as CEL for `kubectl apply`, and as Python for files that meet no API server."""

    field: str
    message: str
    cel: str
    holds: Callable[[Any], bool]


def exactly_one_of(first: str, second: str) -> Rule:
    """Both are attributes' names. An underscore at the end of one is no part of its field's name."""
    one, other = (to_camel(name.removesuffix("_")) for name in (first, second))
    return Rule(
        one,
        f"set exactly one of {one} and {other}",
        f"has(self.{one}) != has(self.{other})",
        lambda block: (getattr(block, first) is None) != (getattr(block, second) is None),
    )


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        extra="forbid",
        frozen=True,
        # Most models are only ever validated as part of another, and need no validator of their own.
        defer_build=True,
        # By default the names and messages in parsed JSON are cached too, and outlive their objects.
        cache_strings="keys",
    )
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        broken = [f"{rule.field}: {rule.message}" for rule in self.rules if not rule.holds(self)]
        if broken:
            raise ValueError("; ".join(broken))
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        schema = handler(core_schema)
        if cls.rules:
            handler.resolve_ref_schema(schema)["x-kubernetes-validations"] = [
                {"rule": rule.cel, "message": rule.message, "fieldPath": f".{rule.field}"} for rule in cls.rules
            ]
        return schema

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def one_block_per_type(blocks: dict[str, str]) -> tuple[Rule, ...]:
    """Rules for a union: `type` names the one block that is set. `blocks` maps each type to its attribute."""

    def rule(kind: str, attribute: str) -> Rule:
        field = to_camel(attribute)
        return Rule(
            field,
            f"must be set when type is {kind}, and only then",
            f"(self.type == '{kind}') == has(self.{field})",
            lambda union: (union.type == kind) == (getattr(union, attribute) is not None),
        )

    return tuple(rule(kind, attribute) for kind, attribute in blocks.items())


M = TypeVar("M", bound=Model)


class Block(NamedTuple):
    """One member of a union."""

    attribute: str
    model: type[Model]


def extended(model: type[M], fields: Mapping[str, Any], rules: tuple[Rule, ...]) -> type[M]:
    """`model` with more fields, each an annotation and its Field, and with these rules in place of its own."""
    result = create_model(
        model.__name__,
        __base__=model,
        __module__=model.__module__,
        __doc__=model.__doc__,
        # It has no source of its own, and the search for one is slow.
        __cls_kwargs__={"use_attribute_docstrings": False},
        **fields,
    )
    result.rules = rules
    return result


def union_of(blocks: Mapping[str, Block]) -> Callable[[type[M]], type[M]]:
    """Gives a model a field for each type's block, and makes its `type` name the one that is set."""

    def decorate(model: type[M]) -> type[M]:
        names: Any = Literal[tuple(blocks)]
        fields = {"type": (names, Field(description=model.model_fields["type"].description))}
        fields |= {block.attribute: (block.model | None, Field(None)) for block in blocks.values()}
        rules = one_block_per_type({name: block.attribute for name, block in blocks.items()})
        return extended(model, fields, rules + model.rules)

    return decorate


def describe_errors(error: ValidationError, root: str) -> str:
    """Each fault with its field path, and without the input that caused it."""
    faults = []
    for fault in error.errors():
        path = root + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        faults.append(f"{path}: {fault['msg'].removeprefix('Value error, ')}")
    return "; ".join(faults)
