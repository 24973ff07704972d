"""`valuesFrom`: any setting of a MetricSource's block, taken from Secrets or ConfigMaps.

A kind declares its block as if every setting were written out, and its client only ever sees a block that is whole.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Annotated, Any, get_args, get_origin

from pydantic import Field, ValidationError
from pydantic.alias_generators import to_camel

from trimtab.api.connection import SecretKey
from trimtab.api.model import Model, Rule, describe_errors, extended

# Attribute names, from a block down to one of its settings.
_Path = tuple[str, ...]
_RESERVED_IN_CEL = ("namespace", "package", "function", "import")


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
    fields, rules, required = _relaxed(block)
    fields["values_from"] = (
        Annotated[tuple[ValueFrom, ...], Field(max_length=16)] | None,
        Field(None, description="Settings of this block that come from Secrets or ConfigMaps."),
    )
    presence = [_unless_yet_to_come(_is_set(path), [_spelled(path)]) for path in required]
    return extended(block, fields, (*presence, *(_unless_yet_to_come(rule, _read_by(rule)) for rule in rules)))


def _relaxed(model: type[Model]) -> tuple[dict[str, Any], tuple[Rule, ...], list[_Path]]:
    """Optional fields in place of the required settings, rules that allow for that, and where those settings are."""
    fields: dict[str, Any] = {}
    required: list[_Path] = []
    for name, field in model.model_fields.items():
        inner = _model_in(field.annotation)
        if inner is None and field.is_required():
            annotation = Annotated[field.rebuild_annotation(), Field(json_schema_extra=field.json_schema_extra)]  # type: ignore[valid-type]
            description = f"{field.description} Required, here or in valuesFrom."
            fields[name] = (annotation | None, Field(None, description=description))
            required.append((name,))
        elif inner and inner is not SecretKey and not _is_list(field.annotation):
            inner_fields, inner_rules, paths = _relaxed(inner)
            if paths:
                relaxed = extended(inner, inner_fields, inner_rules)
                fields[name] = (
                    relaxed if field.is_required() else relaxed | None,
                    Field(field.default, description=field.description),
                )
                required += [(name, *path) for path in paths]
    own = [name for name, *deeper in required if not deeper]
    return fields, tuple(_unless_missing(rule, own) for rule in model.rules), required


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


def _spelled(path: _Path) -> str:
    return ".".join(map(to_camel, path))


def _has(path: _Path) -> str:
    names = [f"__{name}__" if name in _RESERVED_IN_CEL else to_camel(name) for name in path]
    return f"has(self.{'.'.join(names)})"


def _read_by(rule: Rule) -> list[str]:
    return sorted(set(re.findall(r"\bself\.(?:__)?([A-Za-z0-9]+)", rule.cel)))


def _is_set(path: _Path) -> Rule:
    """A setting is there, unless the optional block that would hold it is not."""

    def holds(value: Any) -> bool:
        for name in path:
            if value is None:
                return True
            value = getattr(value, name)
        return value is not None

    cel = " || ".join([*(f"!{_has(path[:end])}" for end in range(1, len(path))), _has(path)])
    return Rule(_spelled(path), "is required, here or in valuesFrom", cel, holds)


def _unless_missing(rule: Rule, required: Collection[str]) -> Rule:
    needed = [name for name in required if to_camel(name) in _read_by(rule)]
    return replace(
        rule,
        cel=" || ".join([*(f"!{_has((name,))}" for name in needed), f"({rule.cel})"]),
        holds=lambda block: any(getattr(block, name) is None for name in needed) or rule.holds(block),
    )


def _unless_yet_to_come(rule: Rule, fields: Collection[str]) -> Rule:
    pattern = f"^({'|'.join(fields)})([.]|$)"
    return replace(
        rule,
        cel=f"(has(self.valuesFrom) && self.valuesFrom.exists(v, v.field.matches('{pattern}'))) || {rule.cel}",
        holds=lambda block: (
            any(re.match(pattern, value.field) for value in block.values_from or ()) or rule.holds(block)
        ),
    )
