"""A Kafka consumer group's lag, in some topics or in all of its own."""

import asyncio
import math
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from trimtab.api.kinds.kafka import KafkaMetric, KafkaSource
from trimtab.concurrency.budgets import give_way, in_turns
from trimtab.concurrency.memo import Recent
from trimtab.decide.waiting_time import Progress
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.kinds.kafka.brokers import BrokerAddress, Brokers
from trimtab.sources.replies import ReadError

NO_OFFSET = -1
# A record batch's first offset, length, leader epoch, format, checksum, attributes, last offset less the first, two
# times and producer.
_HEADER = struct.Struct(">qiibIhiqqq")
_BEFORE_LENGTH_ENDS = 12
_FORMAT = 2
_TRANSACTIONAL, _CONTROL = 0x10, 0x20
# The protocol's numbers.
_START, _END = -2, -1
_AS_A_CLIENT = -1
_READ_UNCOMMITTED, _READ_COMMITTED = 0, 1
_OF_A_GROUP = 0
# Transaction markers matter only when little else is left, and finding them means fetching.
LARGEST_INSPECTED_LAG = 100
_FETCHED_BYTES, _FETCHED_BYTES_PER_PARTITION = 2**20, 2**14
_FETCH_RETRY_SECONDS, _FETCH_AGAIN_SECONDS = 300, 60
_MOST_BROKERS, _MOST_PARTITIONS = 256, 3000
# KEDA compares two polls. Readings can be a second apart, which is less than a healthy consumer takes to commit.
_STUCK_SECONDS = 30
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


def partition_lag(offsets: Offsets, metric: KafkaMetric) -> int:
    start, end, committed = offsets
    if 0 <= committed <= end:
        # If retention has deleted the group's next message, all that is left counts, whatever its reset policy.
        return end - max(committed, start)
    return max(end - start, 0) if metric.offset_reset == "Earliest" else 0


def group_lag(partitions: Collection[Offsets], metric: KafkaMetric) -> int:
    if not metric.allow_missing_group and all(each.committed == NO_OFFSET for each in partitions):
        raise ReadError(
            f"the group has no committed offset{' in the topic' if metric.named_topics else ''}; check its name, or"
            " set allowMissingGroup if it is new or its offsets may expire"
        )
    if metric.exclude_uncommitted:
        partitions = [each for each in partitions if each.committed != NO_OFFSET]
    elif not partitions:
        # Only a consumer knows its topics.
        return 1
    lag = sum(partition_lag(each, metric) for each in partitions)
    # Such a consumer skips whatever arrives while none runs, so one must keep running.
    return max(lag, 1) if any(_skips_ahead(each, metric) for each in partitions) else lag


def _skips_ahead(offsets: Offsets, metric: KafkaMetric) -> bool:
    return metric.offset_reset == "Latest" and not offsets.start <= offsets.committed <= offsets.end


def measure(partitions: Collection[Offsets], stuck: Collection[Offsets], metric: KafkaMetric) -> Measured:
    """`stuck` are those of the partitions whose lag adds no replica."""
    lag = group_lag(partitions, metric)
    value: float = lag - sum(partition_lag(each, metric) for each in stuck)
    parts: tuple[tuple[str, float], ...] = (("moving", value), ("stuck", lag - value)) if stuck else ()
    limit = len(partitions) if metric.limit_to_partitions else 0
    if metric.limit_to_partitions_with_lag:
        counted = (each for each in partitions if each.committed != NO_OFFSET or not metric.exclude_uncommitted)
        limit = sum(partition_lag(each, metric) > 0 or _skips_ahead(each, metric) for each in counted) - len(stuck)
    if metric.even_partitions and partitions:
        count, target = len(partitions), metric.goal.amount / 1000
        replicas = next((n for n in range(1, count) if count % n == 0 and n * target >= value), count)
        parts, value = parts or (("lag before rounding", value),), replicas * target
    active = lag * 1000 > metric.activation_milli if metric.reading_uses_thresholds else None
    return Measured(value, limit or None, parts, active=active, includes_work_in_hand=True)


def empty_offsets(batches: bytes, aborted: Iterable[tuple[int, int]], start: int, end: int) -> int:
    """How many of the offsets from `start` to `end` are such. `aborted` has each transaction's producer and start.

    Only the batches' headers are read, so the last batch may be cut short.
    """
    count, position, open_aborts = 0, 0, set(sorted(aborted, key=lambda each: each[1])[: LARGEST_INSPECTED_LAG + 1])
    # Each batch has at least one offset.
    for _ in range(end - start):
        if position + _HEADER.size > len(batches):
            break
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


class _Partition(NamedTuple):
    topic: str
    number: int


_Leaders = Mapping[_Partition, BrokerAddress]


class _Look(NamedTuple):
    """What a group was last behind by, and how many of those offsets held no message."""

    behind: Mapping[_Partition, Offsets]
    empty: Mapping[_Partition, int]
    fetched_at: float


class Kafka:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        self._brokers = Brokers(source, setup)
        self._looks: Recent[_Look] = Recent(_FETCH_RETRY_SECONDS)
        # Of each partition with lag: its committed offset, and since when it has been behind there.
        self._standstills: Recent[dict[_Partition, tuple[int, float]]] = Recent(3600)
        # By topic: when to try again to fetch from it. The broker logs each refusal.
        self._unreadable: dict[str, float] = {}

    async def close(self) -> None:
        await self._brokers.close()

    async def check(self) -> None:
        await self._brokers.ask_any(MetadataRequest([], allow_auto_topic_creation=False))

    async def read(self, metric: KafkaMetric) -> Measured:
        if metric.named_topics:
            leaders = await self._leaders(list(metric.named_topics), must_exist=True)
        else:
            committed = await self._committed(metric.group, None)
            topics = {partition.topic for partition, offset in committed.items() if offset != NO_OFFSET}
            leaders = await self._leaders(sorted(topics), must_exist=False)
        if metric.partitions and leaders:
            wanted = set().union(*(range(_MOST_PARTITIONS)[each] for each in metric.partition_ranges))
            if not (leaders := {each: leader for each, leader in leaders.items() if each.number in wanted}):
                raise ReadError("the topic has none of these partitions")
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
        for partition, empty in (await self._empty_among(metric, behind, leaders)).items():
            offsets[partition] = offsets[partition]._replace(committed=offsets[partition].committed + empty)
        measured = measure(offsets.values(), self._stuck(metric, offsets), metric)
        if any(self._is_unreadable(partition.topic) for partition in behind):
            measured = measured._replace(note=_MAY_NOT_READ)
        if not metric.start_within_seconds:
            return measured
        finished = {f"{topic}/{number}": offset for (topic, number), offset in committed.items() if offset != NO_OFFSET}
        return measured._replace(progress=Progress(finished, lags=True))

    def _stuck(self, metric: KafkaMetric, offsets: Mapping[_Partition, Offsets]) -> list[Offsets]:
        if not metric.exclude_persistent_lag:
            return []
        now, before, standstills = time.monotonic(), self._standstills.get(_subject(metric)) or {}, {}
        for partition, each in offsets.items():
            if each.start <= each.committed < each.end:
                offset, since = before.get(partition, (NO_OFFSET, now))
                standstills[partition] = each.committed, since if offset == each.committed else now
        self._standstills.set(_subject(metric), standstills, now)
        return [offsets[partition] for partition, (_, since) in standstills.items() if now - since >= _STUCK_SECONDS]

    async def _leaders(self, topics: list[str], must_exist: bool) -> _Leaders:
        if not topics:
            return {}
        reply = await self._brokers.ask_any(MetadataRequest(topics, allow_auto_topic_creation=False))
        brokers = {node: BrokerAddress(host, port) for node, host, port, *_ in reply.brokers}
        if len(brokers) > _MOST_BROKERS or sum(len(topic[-1]) for topic in reply.topics) > _MOST_PARTITIONS:
            raise ReadError(f"there are more than {_MOST_BROKERS} brokers, or {_MOST_PARTITIONS:,} partitions to read")
        self._brokers.keep_only(brokers.values())
        if len(reply.topics) != len(topics):
            raise ReadError(_INCOMPLETE)
        leaders: dict[_Partition, BrokerAddress] = {}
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
        reply = await self._brokers.ask(BrokerAddress(found.host, found.port), OffsetFetchRequest(group, wanted))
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

    async def _empty_among(
        self, metric: KafkaMetric, behind: Mapping[_Partition, Offsets], leaders: _Leaders
    ) -> Mapping[_Partition, int]:
        """Messages are fetched only where that can matter: where markers have been seen, or offsets stand still."""
        if not behind:
            return {}
        key, now = _subject(metric), time.monotonic()
        last = self._looks.get(key)
        if last is None or last.empty or (last.behind == behind and now > last.fetched_at + _FETCH_AGAIN_SECONDS):
            last = _Look(behind, await self._count_empty(behind, leaders), now)
        elif last.behind != behind:
            last = _Look(behind, {}, -math.inf)
        self._looks.set(key, last, now)
        return last.empty

    async def _count_empty(self, behind: Mapping[_Partition, Offsets], leaders: _Leaders) -> dict[_Partition, int]:
        def request(partitions: list[_Partition]) -> FetchRequest:
            places = _by_topic(partitions, lambda each: (each[1], behind[each].committed, _FETCHED_BYTES_PER_PARTITION))
            return FetchRequest(0, 0, _FETCHED_BYTES, _READ_COMMITTED, places)

        counts, readable = {}, {each: leaders[each] for each in behind if not self._is_unreadable(each.topic)}
        for partition, (code, *fields, batches) in await self._ask_leaders(readable, request):
            if code == errors.TopicAuthorizationFailedError.errno:
                self._unreadable[partition.topic] = time.monotonic() + _FETCH_RETRY_SECONDS
            # After any other error the offsets count too, which keeps a consumer and harms nothing.
            elif not code and batches and partition in behind:
                await give_way()
                aborted = next((field for field in fields if isinstance(field, list)), [])
                if empty := empty_offsets(batches, aborted, behind[partition].committed, behind[partition].end):
                    counts[partition] = empty
        return counts

    async def _ask_leaders(
        self, leaders: _Leaders, request: Callable[[list[_Partition]], Any]
    ) -> list[tuple[_Partition, list[Any]]]:
        """Each partition, with the other fields of its entry in its leader's reply."""
        led = defaultdict(list)
        for partition, leader in leaders.items():
            led[leader].append(partition)
        replies = await asyncio.gather(
            *(in_turns(self._brokers.ask(leader, request(each))) for leader, each in led.items())
        )
        if sum(len(entries) for reply in replies for _, entries in reply.topics) > len(leaders):
            raise ReadError("the broker's answer has partitions that were not asked for")
        return [
            (_Partition(topic, number), fields)
            for reply in replies
            for topic, entries in reply.topics
            for number, *fields in entries
        ]

    def _is_unreadable(self, topic: str) -> bool:
        return time.monotonic() < self._unreadable.get(topic, 0.0)


connect = Kafka


def _subject(metric: KafkaMetric) -> Hashable:
    return metric.group, metric.named_topics, metric.partitions


def _by_topic(partitions: Iterable[_Partition], entry: Callable[[_Partition], Any]) -> list[tuple[str, list[Any]]]:
    topics = defaultdict(list)
    for partition in partitions:
        topics[partition.topic].append(entry(partition))
    return list(topics.items())


def _expect_success(code: int) -> None:
    if code:
        error = errors.for_code(code)
        raise ReadError(_REFUSALS.get(error) or f"the broker answered with error {code} ({error.message})")
