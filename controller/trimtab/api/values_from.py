"""`valuesFrom`: any setting of a MetricSource's block, taken from Secrets or ConfigMaps.

A kind declares its block as if every setting were written out, and its client only ever sees a block that is whole.
"""

import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_args, get_origin

from pydantic import Field, ValidationError
from pydantic.alias_generators import to_camel

from trimtab.api.connection import SecretKey
from trimtab.api.model import Model, Rule, describe_errors, extended


class ValuesFromError(ValueError):
    """The message never repeats a value."""


class ValueFrom(Model):
    """One setting of this block, from Secrets or ConfigMaps."""

    field: Annotated[str, Field(max_length=64, pattern="^[A-Za-z0-9]+([.][A-Za-z0-9]+)*$")]
    """The setting, such as url. A list is written with commas between its items."""
    keys: Annotated[tuple[SecretKey, ...], Field(min_length=1, max_length=8)]
    """Where its text is."""
    format: Annotated[str, Field(max_length=2048)] = "{}"
    """The setting, with one {} for each key, in order, as in redis://{}:{}."""

    def text(self, content: Callable[[SecretKey], str]) -> str:
        first, *rest = self.format.split("{}")
        return first + "".join(content(key).strip() + after for key, after in zip(self.keys, rest, strict=True))

    rules = (
        Rule(
            "format",
            "needs one {} for each of keys",
            "size(self.format.split('{}')) == size(self.keys) + 1",
            lambda value: value.format.count("{}") == len(value.keys),
        ),
    )


def with_values_from(block: type[Model]) -> type[Model]:
    """The block as a MetricSource holds it. A setting may be left to valuesFrom, and its rules then wait for it."""
    required = {
        name: field
        for name, field in block.model_fields.items()
        if field.is_required() and not _model_in(field.annotation)
    }
    fields: dict[str, Any] = {
        name: (
            Annotated[field.rebuild_annotation(), Field(json_schema_extra=field.json_schema_extra)] | None,
            Field(None, description=f"{field.description} Required, here or in valuesFrom."),
        )
        for name, field in required.items()
    }
    fields["values_from"] = (
        Annotated[tuple[ValueFrom, ...], Field(max_length=16)] | None,
        Field(None, description="Settings of this block that come from Secrets or ConfigMaps."),
    )
    presence = [_deferred(_is_set(name), ()) for name in required]
    return extended(block, fields, (*presence, *(_deferred(rule, required) for rule in block.rules)))


def resolve(block: Model, content: Callable[[SecretKey], str]) -> Model:
    """The whole block, held to the same rules as one that is written out."""
    values: tuple[ValueFrom, ...] | None = getattr(block, "values_from", None)
    if not values:
        return block
    settings = block.to_json()
    del settings["valuesFrom"]
    for value in values:
        _put(settings, type(block), value.field.split("."), value.text(content))
    try:
        return type(block).model_validate(settings)
    except ValidationError as error:
        raise ValuesFromError(f"with its valuesFrom, {describe_errors(error, 'the block')}") from None


def _put(settings: dict[str, Any], model: type[Model], path: list[str], text: str) -> None:
    name, *rest = path
    annotation = next((field.annotation for field in model.model_fields.values() if field.alias == name), None)
    inner = _model_in(annotation)
    if annotation is None or bool(rest) != bool(inner) or inner is SecretKey or (inner and _is_list(annotation)):
        raise ValuesFromError(f"valuesFrom names {name}, which is not a setting that it can give")
    if inner:
        _put(settings.setdefault(name, {}), inner, rest, text)
    else:
        settings[name] = [item.strip() for item in text.split(",")] if _is_list(annotation) else text


def _model_in(annotation: Any) -> type[Model] | None:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is tuple or any(map(_is_list, get_args(annotation)))


def _is_set(name: str) -> Rule:
    field = to_camel(name)
    message = "is required, here or in valuesFrom"
    return Rule(field, message, f"has(self.{field})", lambda block: getattr(block, name) is not None)


def _deferred(rule: Rule, required: Collection[str]) -> Rule:
    """`rule`, unless a field that it reads is yet to come, or is missing, which has a rule of its own."""
    # CEL spells a field whose name is a reserved word as __namespace__.
    read = sorted(set(re.findall(r"\bself\.(?:__)?([A-Za-z0-9]+)", rule.cel)))
    needed = [name for name in required if to_camel(name) in read]
    pattern = f"^({'|'.join(read)})([.]|$)"
    excuses = [f"(has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('{pattern}')))"]
    excuses += [f"!has(self.{to_camel(name)})" for name in needed]

    def holds(block: Any) -> bool:
        return (
            any(re.match(pattern, value.field) for value in block.values_from or ())
            or any(getattr(block, name) is None for name in needed)
            or rule.holds(block)
        )

    return Rule(rule.field, rule.message, " || ".join([*excuses, f"({rule.cel})"]), holds)
