"""aiobotocore's HTTP session, with the limit on a reply's size that it lacks."""

from typing import Any

import aiohttp
from aiobotocore.httpsession import AIOHTTPSession

from trimtab.sources.network_faults import network_fault
from trimtab.sources.replies import ReadError

MAX_REPLY_BYTES = 2**20


class CappedSession(AIOHTTPSession):  # type: ignore[misc]
    async def send(self, request: Any) -> Any:
        # The body is then read later, through `raw`.
        request.stream_output = True
        response = await super().send(request)
        response.raw = _CappedBody(response.raw)
        return response


class _CappedBody:
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def read(self) -> bytes:
        body = bytearray()
        try:
            async with self._response:
                async for chunk in self._response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ReadError(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MiB")
        except aiohttp.ClientError as error:
            raise network_fault(error) from None
        return bytes(body)
