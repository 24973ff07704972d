"""What a consumer group's offsets say about the work that it has left."""

from collections.abc import Sequence
from typing import NamedTuple

from trimtab.sources.kinds.kafka import KafkaMetric
from trimtab.sources.replies import ReadError

NO_OFFSET = -1


class Offsets(NamedTuple):
    """Of one partition."""

    start: int
    end: int
    committed: int


def group_lag(partitions: Sequence[Offsets], metric: KafkaMetric) -> int:
    if not metric.allow_missing_group and all(each.committed == NO_OFFSET for each in partitions):
        raise ReadError(
            "the group has no committed offset in the topic; check its name, or set allowMissingGroup if it is new or"
            " its offsets may expire"
        )
    # A consumer resets an offset that is outside the log just as it does one that is missing.
    lag = sum(each.end - each.committed for each in partitions if each.start <= each.committed <= each.end)
    to_reset = [each for each in partitions if not each.start <= each.committed <= each.end]
    if metric.offset_reset == "Earliest":
        return lag + sum(max(each.end - each.start, 0) for each in to_reset)
    # Such a consumer skips whatever arrives while none runs, so one must keep running.
    return max(lag, 1) if to_reset else lag
