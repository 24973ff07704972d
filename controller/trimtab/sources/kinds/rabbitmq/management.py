"""A queue's ready and unacknowledged messages, from RabbitMQ's management API."""

import base64
from typing import Annotated
from urllib.parse import quote

import msgspec

from trimtab.api.connection import Tls
from trimtab.sources.http_endpoint import HttpEndpoint
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.rabbitmq import RabbitMQMetric
from trimtab.sources.kinds.rabbitmq.address import Address
from trimtab.sources.replies import ReadError

# Without this, a reply lists every consumer.
_COLUMNS = {"columns": "type,state,messages_ready,messages_unacknowledged"}
# The queue's own counts, which need no statistics collector. Older servers answer with none.
_TOTALS = {"disable_stats": "true", "enable_queue_totals": "true"}
_STATES_WITHOUT_COUNTS = ("down", "crashed", "stopped", "minority")
_Count = Annotated[int, msgspec.Meta(ge=0)]


class _Details(msgspec.Struct):
    type: str = ""
    state: str = ""
    messages_ready: _Count | None = None
    messages_unacknowledged: _Count | None = None


class Management:
    def __init__(self, address: Address, tls: Tls | None, setup: Setup) -> None:
        login = base64.b64encode(f"{address.username}:{address.password}".encode()).decode()
        self._endpoint = HttpEndpoint(address.url, {"Authorization": f"Basic {login}"}, tls, setup)
        self._vhost = quote(address.vhost, safe="")

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # Every virtual host has this exchange, and whoever may see its queues may see it.
        await self._get(f"/api/exchanges/{self._vhost}/amq.direct", {"columns": "type"}, "the virtual host")

    async def read(self, metric: RabbitMQMetric) -> float:
        path = f"/api/queues/{self._vhost}/{quote(metric.queue, safe='')}"
        for parameters in (_COLUMNS | _TOTALS, _COLUMNS):
            queue = await self._get(path, parameters, "the queue or its virtual host")
            if queue.type == "stream":
                raise ReadError("the queue is a stream, whose length does not fall as it is read")
            if queue.state in _STATES_WITHOUT_COUNTS:
                raise ReadError(f"the queue's state is {queue.state}, so its counts cannot be trusted")
            if queue.messages_ready is not None and queue.messages_unacknowledged is not None:
                return queue.messages_ready + (queue.messages_unacknowledged if metric.include_unacknowledged else 0)
        raise ReadError(
            "the server has no counts for the queue yet; if that lasts, turn its statistics on, or use an amqp:// url"
        )

    async def _get(self, path: str, parameters: dict[str, str], subject: str) -> _Details:
        reply = await self._endpoint.ask(path, parameters)
        if reply.status == 401:
            raise ReadError(
                "the server refused the login; check it, and that the user has the management tag and access to the"
                " virtual host"
            )
        if reply.status == 404:
            raise ReadError(f"{subject} does not exist, or the url's path prefix is wrong")
        if reply.status != 200:
            raise reply.refusal
        try:
            return msgspec.json.decode(reply.body, type=_Details)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise ReadError("the reply is not that of RabbitMQ's management API; check the url") from None
