"""A Kafka consumer group's lag, in one topic or in all of its own."""

import asyncio
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import create_conn
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from trimtab.api.kinds.kafka import KafkaMetric, KafkaSource
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.logins.aws import KafkaToken
from trimtab.sources.network.connections import Closer, LazyConnection, ssl_context
from trimtab.sources.network.faults import network_fault
from trimtab.sources.replies import ReadError

NO_OFFSET = -1
# A record batch's first offset, length, leader epoch, format, checksum, attributes, last offset less the first, two
# times and producer.
_HEADER = struct.Struct(">qiibIhiqqq")
_BEFORE_LENGTH_ENDS = 12
_FORMAT = 2
_TRANSACTIONAL, _CONTROL = 0x10, 0x20
_MOST_TRIES_PER_DEADLINE = 3
# The protocol's numbers.
_START, _END = -2, -1
_AS_A_CLIENT = -1
_READ_UNCOMMITTED, _READ_COMMITTED = 0, 1
_OF_A_GROUP = 0
# Transaction markers matter only when little else is left, and finding them means fetching.
LARGEST_INSPECTED_LAG = 100
_FETCHED_BYTES, _FETCHED_BYTES_PER_PARTITION = 2**20, 2**14
_FETCH_RETRY_SECONDS = 300
_MAY_NOT_READ = "transaction markers count as lag, since the user may not read the topic"
_INCOMPLETE = "the broker's answer leaves out a partition"
_REFUSALS = {
    errors.UnknownTopicOrPartitionError: "the topic does not exist",
    errors.TopicAuthorizationFailedError: "the user may not describe the topic",
    errors.GroupAuthorizationFailedError: "the user may not describe the group",
}


class Offsets(NamedTuple):
    """Of one partition."""

    start: int
    end: int
    committed: int


def group_lag(partitions: Collection[Offsets], metric: KafkaMetric, empty: int = 0) -> int:
    """`empty` of the offsets after the committed ones hold no message."""
    if not metric.allow_missing_group and all(each.committed == NO_OFFSET for each in partitions):
        raise ReadError(
            f"the group has no committed offset{' in the topic' if metric.topic else ''}; check its name, or set"
            " allowMissingGroup if it is new or its offsets may expire"
        )
    if not partitions:
        # Only a consumer knows its topics.
        return 1
    # Retention has deleted the group's next message, so all that is left counts, whatever its offset reset policy.
    lag = sum(each.end - max(each.committed, each.start) for each in partitions if 0 <= each.committed <= each.end)
    to_reset = [each for each in partitions if not 0 <= each.committed <= each.end]
    if metric.offset_reset == "Earliest":
        return lag - empty + sum(max(each.end - each.start, 0) for each in to_reset)
    # Such a consumer skips whatever arrives while none runs, so one must keep running.
    return max(lag - empty, 1) if to_reset or any(each.committed < each.start for each in partitions) else lag - empty


def empty_offsets(batches: bytes, aborted: Iterable[tuple[int, int]], start: int, end: int) -> int:
    """How many of the offsets from `start` to `end` are such. `aborted` has each transaction's producer and start.

    Only the batches' headers are read, so the last batch may be cut short.
    """
    count, position, open_aborts = 0, 0, set(aborted)
    while position + _HEADER.size <= len(batches):
        first, length, _, version, _, attributes, delta, _, _, producer = _HEADER.unpack_from(batches, position)
        if version != _FORMAT or length <= 0:
            break
        position += _BEFORE_LENGTH_ENDS + length
        aborts = {each for each in open_aborts if each[0] == producer and each[1] <= first}
        if attributes & _CONTROL:
            open_aborts -= aborts
        if attributes & _CONTROL or (attributes & _TRANSACTIONAL and aborts):
            count += max(min(first + delta + 1, end) - max(first, start), 0)
    return count


class Broker(NamedTuple):
    host: str
    port: int


class _IamToken(KafkaToken, AbstractTokenProvider):  # type: ignore[misc]
    """aiokafka takes a token only from its own class."""


class Brokers:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        addresses = (each.rpartition(":") for each in source.bootstrap_servers)
        self._bootstrap = [Broker(setup.host(host.strip("[]")), int(port)) for host, _, port in addresses]
        self._patience = setup.timeout / min(len(self._bootstrap), _MOST_TRIES_PER_DEADLINE)
        self._connections: dict[Broker, LazyConnection[Any]] = {}
        self._closer, self._setup, self._tls = Closer(), setup, source.tls
        self._options: dict[str, Any] = {
            "client_id": "trimtab",
            "request_timeout_ms": setup.timeout * 1000,
            "security_protocol": ("SASL_" if source.sasl else "") + ("SSL" if source.tls else "PLAINTEXT"),
            "ssl_context": ssl_context(source.tls, setup) if source.tls else None,
        }
        if source.sasl:
            self._options |= {
                "sasl_mechanism": source.sasl.mechanism,
                "sasl_plain_username": setup.text(source.sasl.username),
                "sasl_plain_password": setup.text(source.sasl.password),
            }
        if source.aws_iam:
            self._options |= {
                "security_protocol": "SASL_SSL",
                "sasl_mechanism": "OAUTHBEARER",
                "sasl_oauth_token_provider": _IamToken(source.aws_iam, source.bootstrap_servers, setup),
            }

    async def close(self) -> None:
        self._close(list(self._connections))
        await self._closer.finish()

    def keep_only(self, advertised: Collection[Broker]) -> None:
        self._close(self._connections.keys() - {*advertised, *self._bootstrap})

    async def ask_any(self, request: Any) -> Any:
        """Asks the bootstrap servers in turn. One that fails goes to the back."""
        failure: Exception
        for broker in list(self._bootstrap):
            try:
                async with asyncio.timeout(self._patience):
                    return await self.ask(broker, request)
            except (ReadError, TimeoutError) as error:
                failure = error
                self._bootstrap.remove(broker)
                self._bootstrap.append(broker)
        raise failure

    async def ask(self, broker: Broker, request: Any) -> Any:
        if broker not in self._connections:
            dial = partial(self._dial, broker)
            self._connections[broker] = LazyConnection(dial, lambda each: each.close(), lambda each: each.connected())
        try:
            async with self._connections[broker].use() as connection:
                return await connection.send(request)
        except TimeoutError:
            raise
        except errors.SaslAuthenticationFailed:
            raise ReadError("the broker refused the login; check sasl or awsIam") from None
        except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
            raise ReadError("the broker does not offer this SASL mechanism on this port") from None
        except (errors.IncompatibleBrokerVersion, NotImplementedError):
            raise ReadError(
                "the broker does not support a request that is needed; check its version, and sasl"
            ) from None
        except (errors.KafkaError, OSError) as error:
            whose = "" if broker in self._bootstrap else "a broker that the cluster advertises: "
            raise ReadError(f"{whose}{network_fault(error)}") from None

    async def _dial(self, broker: Broker) -> Any:
        setup, options = self._setup, self._options
        if setup.guard and self._tls:
            options = options | {"ssl_context": ssl_context(self._tls, setup, broker.host)}
        return await create_conn(await setup.dial_at(*broker), broker.port, **options)

    def _close(self, brokers: Collection[Broker]) -> None:
        for broker in brokers:
            self._closer.start(self._connections.pop(broker).close)


class _Partition(NamedTuple):
    topic: str
    number: int


_Leaders = Mapping[_Partition, Broker]


class Kafka:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        self._brokers = Brokers(source, setup)
        # By topic: when to try again to fetch from it. The broker logs each refusal.
        self._unreadable: dict[str, float] = {}

    async def close(self) -> None:
        await self._brokers.close()

    async def check(self) -> None:
        await self._brokers.ask_any(MetadataRequest([], allow_auto_topic_creation=False))

    async def read(self, metric: KafkaMetric) -> Measured:
        if metric.topic:
            leaders = await self._leaders([metric.topic], must_exist=True)
        else:
            committed = await self._committed(metric.group, None)
            topics = {partition.topic for partition, offset in committed.items() if offset != NO_OFFSET}
            leaders = await self._leaders(sorted(topics), must_exist=False)
        # In this order, a group that commits meanwhile cannot seem to be before the log's start or past its end.
        starts = await self._bounds(leaders, _START)
        committed = await self._committed(metric.group, leaders) if leaders else {}
        ends = await self._bounds(leaders, _END)
        if not leaders.keys() == starts.keys() == committed.keys() == ends.keys():
            raise ReadError(_INCOMPLETE)
        offsets = {each: Offsets(starts[each], ends[each], committed[each]) for each in leaders}

        behind = {partition: each for partition, each in offsets.items() if each.start <= each.committed < each.end}
        if any(each.end - each.committed > LARGEST_INSPECTED_LAG for each in behind.values()):
            behind = {}
        lag = group_lag(offsets.values(), metric, await self._count_empty(behind, leaders))
        unreadable = any(self._is_unreadable(partition.topic) for partition in behind)
        partitions = len(leaders) if metric.limit_to_partitions and leaders else None
        return Measured(lag, partitions, note=_MAY_NOT_READ if unreadable else None, includes_work_in_hand=True)

    async def _leaders(self, topics: list[str], must_exist: bool) -> _Leaders:
        if not topics:
            return {}
        reply = await self._brokers.ask_any(MetadataRequest(topics, allow_auto_topic_creation=False))
        brokers = {node: Broker(host, port) for node, host, port, *_ in reply.brokers}
        self._brokers.keep_only(brokers.values())
        if len(reply.topics) != len(topics):
            raise ReadError(_INCOMPLETE)
        leaders: dict[_Partition, Broker] = {}
        for code, topic, *_, partitions in reply.topics:
            # A group's offsets can outlast their topic.
            if code == errors.UnknownTopicOrPartitionError.errno and not must_exist:
                continue
            _expect_success(code)
            if not partitions or any(leader not in brokers for _, _, leader, *_ in partitions):
                raise ReadError("a partition of the topic has no leader")
            leaders |= {_Partition(topic, number): brokers[leader] for _, number, leader, *_ in partitions}
        return leaders

    async def _committed(self, group: str, partitions: Iterable[_Partition] | None) -> dict[_Partition, int]:
        """Without `partitions`, all that the group has."""
        found = await self._brokers.ask_any(FindCoordinatorRequest(group, _OF_A_GROUP))
        _expect_success(found.error_code)
        wanted = None if partitions is None else _by_topic(partitions, lambda each: each.number)
        reply = await self._brokers.ask(Broker(found.host, found.port), OffsetFetchRequest(group, wanted))
        if reply.error_code == errors.GroupIdNotFound.errno:
            return dict.fromkeys(partitions or (), NO_OFFSET)
        _expect_success(reply.error_code)
        offsets = {}
        for topic, entries in reply.topics or ():
            for number, offset, _, code in entries:
                _expect_success(code)
                offsets[_Partition(topic, number)] = offset
        return offsets

    async def _bounds(self, leaders: _Leaders, which: int) -> dict[_Partition, int]:
        def request(partitions: list[_Partition]) -> OffsetRequest:
            return OffsetRequest(_AS_A_CLIENT, _READ_UNCOMMITTED, _by_topic(partitions, lambda each: (each[1], which)))

        offsets = {}
        for partition, (code, _, offset) in await self._ask_leaders(leaders, request):
            _expect_success(code)
            if offset < 0:
                raise ReadError(_INCOMPLETE)
            offsets[partition] = offset
        return offsets

    async def _count_empty(self, behind: Mapping[_Partition, Offsets], leaders: _Leaders) -> int:
        def request(partitions: list[_Partition]) -> FetchRequest:
            places = _by_topic(partitions, lambda each: (each[1], behind[each].committed, _FETCHED_BYTES_PER_PARTITION))
            return FetchRequest(0, 0, _FETCHED_BYTES, _READ_COMMITTED, places)

        count, readable = 0, {each: leaders[each] for each in behind if not self._is_unreadable(each.topic)}
        for partition, (code, *fields, batches) in await self._ask_leaders(readable, request):
            if code == errors.TopicAuthorizationFailedError.errno:
                self._unreadable[partition.topic] = time.monotonic() + _FETCH_RETRY_SECONDS
            # After any other error the offsets count too, which keeps a consumer and harms nothing.
            elif not code and batches:
                aborted = next((field for field in fields if isinstance(field, list)), [])
                count += empty_offsets(batches, aborted, behind[partition].committed, behind[partition].end)
        return count

    async def _ask_leaders(
        self, leaders: _Leaders, request: Callable[[list[_Partition]], Any]
    ) -> list[tuple[_Partition, list[Any]]]:
        """Each partition, with the other fields of its entry in its leader's reply."""
        led = defaultdict(list)
        for partition, leader in leaders.items():
            led[leader].append(partition)
        replies = await asyncio.gather(*(self._brokers.ask(leader, request(each)) for leader, each in led.items()))
        return [
            (_Partition(topic, number), fields)
            for reply in replies
            for topic, entries in reply.topics
            for number, *fields in entries
        ]

    def _is_unreadable(self, topic: str) -> bool:
        return time.monotonic() < self._unreadable.get(topic, 0.0)


connect = Kafka


def _by_topic(partitions: Iterable[_Partition], entry: Callable[[_Partition], Any]) -> list[tuple[str, list[Any]]]:
    topics = defaultdict(list)
    for partition in partitions:
        topics[partition.topic].append(entry(partition))
    return list(topics.items())


def _expect_success(code: int) -> None:
    if code:
        error = errors.for_code(code)
        raise ReadError(_REFUSALS.get(error) or f"the broker answered with error {code} ({error.message})")
