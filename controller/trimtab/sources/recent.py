"""A mapping that forgets what has not been set for a while."""

from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """While anything is being set, an entry lasts between `seconds` and twice that. It needs no timer."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._turn_at = seconds, 0.0
        self._newer: dict[Hashable, V] = {}
        self._older: dict[Hashable, V] = {}

    def get(self, key: Hashable) -> V | None:
        value = self._newer.get(key)
        return self._older.get(key) if value is None else value

    def set(self, key: Hashable, value: V, now: float) -> None:
        if now >= self._turn_at:
            self._newer, self._older, self._turn_at = {}, self._newer, now + self._seconds
        self._newer[key] = value

    def discard(self, key: Hashable) -> None:
        self._newer.pop(key, None)
        self._older.pop(key, None)
