"""A metric that is computed from other metrics of the same spec."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr

from trimtab.api.metric_base import ONE_VALUE, TYPE_NAMES_ITS_FIELD, WorkloadMetric
from trimtab.api.model import Rule

# With no quotes, square brackets or braces there is no string, list or map, and so no loop: each sign is one step.
_ARITHMETIC = r"^[-+*/()<>=!&|?:,._A-Za-z0-9 \t\r\n]+$"
# A name that is neither called nor part of a number such as 1e3.
NAME = r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()"


class FormulaMetric(WorkloadMetric):
    """A value that is computed from this spec's named metrics."""

    expression: Annotated[str, Field(max_length=1024, pattern=_ARITHMETIC)]
    """Arithmetic in CEL, such as max(queue, backup.orValue(0)) / 2. It fails when a metric in it fails, unless orValue
    gives that metric a default."""

    # By name, each a MetricSpec.
    _inputs: dict[str, Any] = PrivateAttr(default_factory=dict)

    rules = (
        Rule("target", "is required", "has(self.target)", lambda block: block.target is not None),
        TYPE_NAMES_ITS_FIELD,
        ONE_VALUE,
    )

    @property
    def names(self) -> list[str]:
        """Of the metrics in the expression, in order."""
        return [name for name in dict.fromkeys(re.findall(NAME, self.expression)) if name not in ("true", "false")]

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self._inputs

    def fed_by(self, named: Mapping[str, Any]) -> Self:
        fed = self.model_copy()
        fed._inputs = {name: named[name] for name in self.names if name in named}
        return fed

    @property
    def label(self) -> str:
        text = " ".join(self.expression.split())
        return f"formula {text if len(text) <= 80 else text[:77] + '...'}"
