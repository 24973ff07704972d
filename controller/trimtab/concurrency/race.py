"""Asking several servers at once, so that one which hangs delays nothing."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from trimtab.concurrency.budgets import in_turns

T = TypeVar("T")


async def first_answer(calls: Iterable[Coroutine[Any, Any, T | None]]) -> T | None:
    """The first result that is not None, and the other calls are cancelled. Without one, raises the first error."""
    tasks, errors = [asyncio.create_task(in_turns(call)) for call in calls], []
    try:
        for finished in asyncio.as_completed(tasks):
            try:
                if (result := await finished) is not None:
                    return result
            except Exception as error:
                errors.append(error)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    if errors:
        raise errors[0]
    return None
