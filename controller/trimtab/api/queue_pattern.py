"""A metric that covers every queue whose name matches a pattern."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.model import Model

NO_MATCH = "no name matches the pattern; check it, or set whenEmpty: Zero if that means no load"


class QueuePattern(Model):
    """The queues whose names match, taken together."""

    regex: Annotated[str, Field(min_length=1, max_length=512)]
    """A regular expression."""
    operation: Literal["Sum", "Average", "Max"] = "Sum"
    """How their figures are combined. An average of messages is rounded down."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What it means if no name matches. Fail holds the replicas; Zero reads it as 0."""

    def combined(self, values: Sequence[float]) -> float:
        if self.operation == "Max":
            return max(values, default=0)
        total = sum(values)
        if self.operation == "Sum" or not values:
            return total
        return total // len(values) if isinstance(total, int) else total / len(values)

    def __str__(self) -> str:
        return f"matching {self.regex}" + ("" if self.operation == "Sum" else f" ({self.operation.lower()})")
