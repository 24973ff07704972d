"""A Kafka consumer group's lag in one topic."""

import asyncio
from collections import defaultdict
from collections.abc import Collection

from aiokafka import errors
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from trimtab.sources.interface import Partitioned, Setup
from trimtab.sources.kinds.kafka import KafkaMetric, KafkaSource
from trimtab.sources.kinds.kafka.brokers import Broker, Brokers
from trimtab.sources.kinds.kafka.lag import NO_OFFSET, Offsets, group_lag
from trimtab.sources.replies import ReadError

# The protocol's numbers.
_START, _END = -2, -1
_AS_A_CLIENT = -1
_READ_UNCOMMITTED = 0
_OF_A_GROUP = 0
_INCOMPLETE = "the broker's answer leaves out a partition"
_REFUSALS = {
    errors.UnknownTopicOrPartitionError: "the topic does not exist",
    errors.TopicAuthorizationFailedError: "the user may not describe the topic",
    errors.GroupAuthorizationFailedError: "the user may not describe the group",
}


class Kafka:
    def __init__(self, source: KafkaSource, setup: Setup) -> None:
        self._brokers = Brokers(source, setup)

    async def close(self) -> None:
        await self._brokers.close()

    async def check(self) -> None:
        await self._brokers.ask_any(MetadataRequest([], allow_auto_topic_creation=False))

    async def read(self, metric: KafkaMetric) -> float | Partitioned:
        leaders = await self._leaders(metric.topic)
        # In this order, a group that commits meanwhile cannot seem to be before the log's start or past its end.
        starts = await self._bounds(metric.topic, leaders, _START)
        committed = await self._committed(metric, leaders)
        ends = await self._bounds(metric.topic, leaders, _END)
        if not leaders.keys() == starts.keys() == committed.keys() == ends.keys():
            raise ReadError(_INCOMPLETE)
        lag = group_lag([Offsets(starts[each], ends[each], committed[each]) for each in leaders], metric)
        return Partitioned(lag, len(leaders)) if metric.limit_to_partitions else lag

    async def _leaders(self, topic: str) -> dict[int, Broker]:
        reply = await self._brokers.ask_any(MetadataRequest([topic], allow_auto_topic_creation=False))
        brokers = {node: Broker(host, port) for node, host, port, *_ in reply.brokers}
        self._brokers.keep_only(brokers.values())
        ((code, *_, partitions),) = reply.topics
        _expect_success(code)
        if not partitions or any(leader not in brokers for _, _, leader, *_ in partitions):
            raise ReadError("a partition of the topic has no leader")
        return {partition: brokers[leader] for _, partition, leader, *_ in partitions}

    async def _committed(self, metric: KafkaMetric, partitions: Collection[int]) -> dict[int, int]:
        found = await self._brokers.ask_any(FindCoordinatorRequest(metric.group, _OF_A_GROUP))
        _expect_success(found.error_code)
        request = OffsetFetchRequest(metric.group, [(metric.topic, list(partitions))])
        reply = await self._brokers.ask(Broker(found.host, found.port), request)
        if reply.error_code == errors.GroupIdNotFound.errno:
            return dict.fromkeys(partitions, NO_OFFSET)
        _expect_success(reply.error_code)
        offsets = {}
        for _, entries in reply.topics:
            for partition, offset, _, code in entries:
                _expect_success(code)
                offsets[partition] = offset
        return offsets

    async def _bounds(self, topic: str, leaders: dict[int, Broker], which: int) -> dict[int, int]:
        wanted = defaultdict(list)
        for partition, leader in leaders.items():
            wanted[leader].append((partition, which))
        requests = {
            leader: OffsetRequest(_AS_A_CLIENT, _READ_UNCOMMITTED, [(topic, each)]) for leader, each in wanted.items()
        }
        offsets = {}
        for reply in await asyncio.gather(*(self._brokers.ask(*each) for each in requests.items())):
            for _, entries in reply.topics:
                for partition, code, _, offset in entries:
                    _expect_success(code)
                    if offset < 0:
                        raise ReadError(_INCOMPLETE)
                    offsets[partition] = offset
        return offsets


connect = Kafka


def _expect_success(code: int) -> None:
    if code:
        error = errors.for_code(code)
        raise ReadError(_REFUSALS.get(error) or f"the broker answered with error {code} ({error.message})")
