"""What a consumer group's offsets say about the work that it has left."""

from collections.abc import Collection
from typing import NamedTuple

from trimtab.sources.kinds.kafka import KafkaMetric
from trimtab.sources.replies import ReadError

NO_OFFSET = -1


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
    # A group that retention has overtaken is as far behind as a group can be, whatever it will do about that.
    lag = sum(each.end - max(each.committed, each.start) for each in partitions if 0 <= each.committed <= each.end)
    to_reset = [each for each in partitions if not 0 <= each.committed <= each.end]
    if metric.offset_reset == "Earliest":
        return lag - empty + sum(max(each.end - each.start, 0) for each in to_reset)
    # Such a consumer skips whatever arrives while none runs, so one must keep running.
    return max(lag - empty, 1) if to_reset or any(each.committed < each.start for each in partitions) else lag - empty
