"""A tenant's regular expression. Python's engine can backtrack for hours, and Rust's, which pydantic has, cannot."""

import re
from collections.abc import Callable

from pydantic_core import SchemaError, SchemaValidator, core_schema

from trimtab.sources.replies import ReadError

# A match takes time in proportion to the expression's length with its repeats written out.
_LONGEST_WRITTEN_OUT = 1000
_REPEAT = re.compile(r"(?<=(.))\{([\s\d,]+)", re.DOTALL)
# It allows comments, which could hide a repeat. Go's expressions, and so KEDA's, lack it.
_VERBOSE_FLAG = re.compile(r"\(\?[-A-Za-z]*x")


def whole_match(regex: str) -> Callable[[str], bool]:
    length, times = len(regex), 1
    for before, counts in _REPEAT.findall(regex):
        count = max([1, *map(int, re.findall(r"\d+", counts))])
        if before in ")}?*+":
            times *= count
        else:
            length += count
    if length * times > _LONGEST_WRITTEN_OUT or _VERBOSE_FLAG.search(regex):
        raise ReadError("regex repeats too much, or has the flag x; use + or * in place of large counts")
    try:
        return SchemaValidator(core_schema.str_schema(pattern=f"^(?:{regex})$")).isinstance_python
    except SchemaError:
        raise ReadError("regex is not a regular expression in RE2's syntax, or is too large") from None
