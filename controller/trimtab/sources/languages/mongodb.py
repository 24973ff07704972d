"""MongoDB's filters, in Extended JSON."""

import json
from collections.abc import Callable
from typing import Any

from trimtab.sources.replies import ReadError

_JAVASCRIPT = {"$where", "$function", "$accumulator", "$code"}


def parse_filter(text: str, convert: Callable[[dict[str, Any]], Any] = lambda document: document) -> dict[str, Any]:
    """`convert` makes a value of an object such as {"$oid": ...}. The errors never quote the text."""

    def checked(pairs: list[tuple[str, Any]]) -> Any:
        document = dict(pairs)
        if found := sorted(_JAVASCRIPT & document.keys()):
            raise ReadError(f"the query may not run JavaScript, as {found[0]} does")
        if len(document) < len(pairs):
            raise ReadError("the query has a key twice in one object; join the conditions with $and")
        # The server knows $regex as an operator. As a value, it would lose the operators beside it.
        return document if "$regex" in document else convert(document)

    try:
        parsed = json.loads(text, object_pairs_hook=checked)
    except json.JSONDecodeError as error:
        raise ReadError(f"the query is not JSON, at character {error.pos + 1}; keys need double quotes") from None
    except (RecursionError, ValueError):
        raise ReadError("the query is nested too deeply, or has too long a number") from None
    if not isinstance(parsed, dict):
        raise ReadError('the query must be an object, such as {"state": "queued"}')
    return parsed
