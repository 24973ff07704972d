"""What the logins share: who may be the controller, and credentials that are renewed in time."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from trimtab.sources.interface import ForbiddenError, Setup
from trimtab.sources.replies import ReadError

T = TypeVar("T")
# So that a credential that was revoked is not kept for hours.
_LONGEST_USE = 600
_PAUSE_AFTER_FAILURE = 5


def require_controller_namespace(setup: Setup, field: str) -> None:
    if not setup.beside_controller:
        raise ForbiddenError(
            f"{field} is only for a MetricSource in the controller's namespace; move the source there and set"
            " allowedNamespaces, or log in with a key"
        )


def require_address(address: str, pattern: str, field: str, example: str) -> None:
    if not re.fullmatch(pattern, address):
        raise ForbiddenError(f"{field} is used only at the cloud's own addresses, such as {example}")


class Expiring(NamedTuple, Generic[T]):
    value: T
    seconds_left: float


class Renewing(Generic[T]):
    """A credential that is fetched again at half its life, and serves on while that fails."""

    def __init__(
        self,
        fetch: Callable[[], Awaitable[Expiring[T]]],
        clock: Callable[[], float] = time.monotonic,
        longest_use: float = _LONGEST_USE,
    ) -> None:
        self._fetch, self._clock, self._longest_use = fetch, clock, longest_use
        self._value: T | None = None
        self._failure: ReadError | None = None
        self._renew_at = self._expires_at = float("-inf")
        self._fetching = asyncio.Lock()

    async def get(self) -> T:
        if not (self._fetching.locked() and self._clock() < self._expires_at):
            async with self._fetching:
                if self._clock() >= self._renew_at:
                    await self._renew()
        if self._failure and self._clock() >= self._expires_at:
            raise self._failure.with_traceback(None)
        assert self._value is not None
        return self._value

    async def _renew(self) -> None:
        started = self._clock()
        # Set first, so that after a failed or cancelled fetch the next readers do not flood the issuer.
        self._renew_at, self._failure = started + _PAUSE_AFTER_FAILURE, ReadError("the login got no answer in time")
        try:
            self._value, seconds_left = await self._fetch()
        except ReadError as error:
            self._failure = error
        else:
            self._renew_at = started + min(seconds_left / 2, self._longest_use)
            self._expires_at, self._failure = started + seconds_left, None


class BearerLogin:
    def __init__(self, fetch: Callable[[], Awaitable[Expiring[str]]], longest_use: float = _LONGEST_USE) -> None:
        self._token = Renewing(fetch, longest_use=longest_use)

    async def token(self) -> str:
        return await self._token.get()

    async def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {await self.token()}"}
