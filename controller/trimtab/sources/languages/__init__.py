"""The languages in which tenants write queries, and in which their servers answer."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from trimtab.concurrency.budgets import charged_namespace, metered
from trimtab.sources.replies import ReadError

T = TypeVar("T")
# By the id of a metric's block: what was made of it, or else why it was refused.
_parsed: dict[int, dict[Hashable, tuple[Any, str | None]]] = {}


async def parsed_once(block: object, parse: Callable[..., T], *arguments: Hashable) -> T:
    """A result or a refusal is kept for as long as the block is, so only specs that exist take memory."""
    if id(block) not in _parsed:
        _parsed[id(block)] = {}
        weakref.finalize(block, _parsed.pop, id(block))
    known, key = _parsed[id(block)], (parse, arguments)
    if key not in known:
        try:
            known[key] = await metered(charged_namespace(), parse, *arguments), None
        except ReadError as error:
            known[key] = None, str(error)
    result: T
    result, refusal = known[key]
    if refusal is not None:
        raise ReadError(refusal)
    return result
