"""A label selector as a manifest spells it."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.model import Model, Rule
from trimtab.api.names import LABEL_KEY, LABEL_VALUE, is_label_key
from trimtab.api.selector import Selector

LabelValue = Annotated[str, Field(max_length=63, pattern=LABEL_VALUE)]


class LabelRequirement(Model):
    """A requirement on one label."""

    key: Annotated[str, Field(max_length=317, pattern=LABEL_KEY)]
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to values."""
    values: Annotated[tuple[LabelValue, ...], Field(max_length=256)] | None = None
    """The values for In and NotIn."""

    rules = (
        Rule(
            "values",
            "must have entries for In and NotIn, and none for Exists and DoesNotExist",
            "(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)",
            lambda requirement: (requirement.operator in ("In", "NotIn")) == bool(requirement.values),
        ),
    )


class LabelSelector(Model):
    """Labels that a series or a pod must have."""

    match_labels: Annotated[dict[str, LabelValue], Field(max_length=64)] | None = None
    """Labels that must have exactly these values."""
    match_expressions: Annotated[tuple[LabelRequirement, ...], Field(max_length=64)] | None = None
    """Further requirements, all of which must hold."""

    rules = (
        Rule(
            "matchLabels",
            "each key must be a label key, such as queue or example.com/queue",
            f"!has(self.matchLabels) || self.matchLabels.all(key, key.matches('{LABEL_KEY}'))",
            lambda selector: all(map(is_label_key, selector.match_labels or ())),
        ),
    )

    @cached_property
    def selector(self) -> Selector:
        expressions = ((each.key, each.operator, each.values or ()) for each in self.match_expressions or ())
        return Selector.from_structure(self.match_labels or {}, expressions)

    @cached_property
    def text(self) -> str:
        return str(self.selector)
