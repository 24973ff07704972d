"""A JetStream consumer's messages. In a cluster only its leader knows them: the other servers give old counts, or 0."""

import asyncio
import re
from typing import Annotated, NamedTuple, TypeVar

import msgspec
from yarl import URL

from trimtab.api.connection import Tls
from trimtab.api.kinds.nats_jet_stream import NATSJetStreamMetric, NATSJetStreamSource
from trimtab.concurrency.budgets import in_turns
from trimtab.concurrency.memo import Memo
from trimtab.concurrency.race import first_answer
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import ReadError, ReplyTooLargeError, decode

T = TypeVar("T")
_Count = Annotated[int, msgspec.Meta(ge=0)]
_MOST_SERVERS = 32
# A leader that steps down names its successor after about 0.3 s.
_HANDOVER_SECONDS = 0.75
_PEER = re.compile(r"\[(?P<ip6>[0-9A-Fa-f:]{2,39})\]:[0-9]+|(?P<host>[-A-Za-z0-9_.]{1,253}):[0-9]+")
_MALFORMED = "the reply is not from NATS's monitoring port; check the url"
_NO_CONSUMER = "the consumer does not exist; check the account, the stream and the consumer, which must be durable"


class _Replica(msgspec.Struct):
    pass


class _Group(msgspec.Struct, frozen=True):
    leader: str = ""
    urls: tuple[str, ...] = ()
    cluster_port: int = 0
    replicas: tuple[_Replica, ...] = ()


class _Position(msgspec.Struct, frozen=True):
    consumer_seq: int = 0


class _Consumer(msgspec.Struct):
    name: str
    num_pending: _Count
    num_ack_pending: _Count
    delivered: _Position = _Position()
    ack_floor: _Position = _Position()
    cluster: _Group = _Group()

    @property
    def may_be_stepping_down(self) -> bool:
        """Such a server has forgotten the unacknowledged messages, and still calls itself the leader."""
        has_gap = self.delivered.consumer_seq > self.ack_floor.consumer_seq
        return bool(self.cluster.replicas) and has_gap and not self.num_ack_pending


class _Stream(msgspec.Struct):
    name: str
    consumer_detail: list[_Consumer] | None = None


class _Account(msgspec.Struct):
    id: str
    name: str
    stream_detail: list[_Stream] | None = None


class _Jsz(msgspec.Struct):
    server_id: str
    disabled: bool = False
    meta_cluster: _Group | None = None
    account_details: list[_Account] | None = None


class _Varz(msgspec.Struct):
    server_id: str
    server_name: str
    connect_urls: tuple[str, ...] = ()
    cluster: _Group = _Group()


class _Report(NamedTuple):
    """What one server says."""

    # By stream and name. In a cluster, only those that it leads.
    consumers: dict[tuple[str, str], _Consumer]
    # The hosts of the cluster's servers, or None outside a cluster.
    peers: tuple[str, ...] | None = None


class JetStream:
    # A server reports on a whole account at once, so its reply serves all metrics for this long.
    lag = 0.5

    def __init__(self, source: NATSJetStreamSource, setup: Setup) -> None:
        self._url, self._account = URL(setup.url(source.url).rstrip("/"), encoded=True), source.account
        self._endpoint = HttpEndpoint("", {}, source.tls or Tls() if self._url.scheme == "https" else None, setup)
        self._reports: Memo[URL, _Report] = Memo(self.lag, self.lag)
        self._lone_server_id: str | None = None

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._report(self._url)

    async def read(self, metric: NATSJetStreamMetric) -> Measured:
        consumer = await self._from_leader(metric)
        if consumer.may_be_stepping_down:
            await asyncio.sleep(_HANDOVER_SECONDS)
            consumer = await self._from_leader(metric)
        parts = (("waiting", consumer.num_pending), ("unacknowledged", consumer.num_ack_pending))
        return Measured(consumer.num_pending + consumer.num_ack_pending, parts=parts, includes_work_in_hand=True)

    async def _from_leader(self, metric: NATSJetStreamMetric) -> _Consumer:
        key, first = (metric.stream, metric.consumer), await self._report(self._url)

        async def ask(host: str) -> _Consumer | None:
            return (await self._report(self._url.with_host(host))).consumers.get(key)

        try:
            consumer = first.consumers.get(key) or await first_answer(map(ask, first.peers or ()))
        except ReadError as error:
            raise ReadError(f"no server that answers leads the consumer; asking one of the others, {error}") from None
        if consumer is None:
            raise ReadError(_NO_CONSUMER if first.peers is None else f"no server leads it, or {_NO_CONSUMER}")
        return consumer

    async def _report(self, url: URL) -> _Report:
        return await self._reports.get(url, lambda: in_turns(self._fetch_report(url)))

    async def _fetch_report(self, url: URL) -> _Report:
        jsz = await self._page(f"{url}/jsz", _Jsz, acc=self._account, consumers="true")
        if jsz.disabled:
            raise ReadError("the server does not run JetStream")
        consumers = {
            (stream.name, consumer.name): consumer
            for account in jsz.account_details or ()
            if self._account in (account.id, account.name)
            for stream in account.stream_detail or ()
            for consumer in stream.consumer_detail or ()
        }
        if jsz.server_id == self._lone_server_id:
            return _Report(consumers)
        varz = await self._page(f"{url}/varz", _Varz)
        # A server that is starting has its consumers before it has joined the others.
        if jsz.meta_cluster is None and not varz.cluster.cluster_port:
            self._lone_server_id = jsz.server_id
            return _Report(consumers)
        # Behind a Service, the two pages may come from different servers.
        name = varz.server_name if varz.server_id == jsz.server_id else None
        return _Report({key: each for key, each in consumers.items() if each.cluster.leader == name}, self._peers(varz))

    def _peers(self, varz: _Varz) -> tuple[str, ...]:
        addresses = varz.connect_urls or varz.cluster.urls
        if len(addresses) > _MOST_SERVERS:
            raise ReplyTooLargeError(_MOST_SERVERS, "servers")
        hosts = [match["ip6"] or match["host"] for match in map(_PEER.fullmatch, addresses) if match]
        if not varz.connect_urls:
            # A route's name, such as nats-0.nats-headless, may hold only in its own namespace. So each pod is also
            # looked for under the url's host, as a headless Service has it.
            pods = [host.partition(".")[0] for host in hosts if not re.fullmatch("[0-9.]+|.*:.*", host)]
            hosts = [host for host in hosts if host.count(".") > 1 or ":" in host]
            hosts += [f"{pod}.{self._url.raw_host}" for pod in pods if ":" not in (self._url.raw_host or "")]
        return tuple(dict.fromkeys(hosts))

    async def _page(self, url: str, shape: type[T], **parameters: str) -> T:
        reply = await self._endpoint.ask(url, parameters)
        if reply.status != 200:
            raise reply.refusal
        return decode(reply.body, shape, _MALFORMED)


connect = JetStream
