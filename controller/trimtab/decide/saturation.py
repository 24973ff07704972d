"""What pods at their CPU limit prove about the pods that have just joined them.

A new pod's first CPU sample includes its start-up, so the HPA takes the pod for idle until a whole sample window has
passed. But if the older pods stayed at their limit after it became ready, then it is as busy as they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

from trimtab.api.pod import Pod
from trimtab.decide.observation import Sample

# From a pod becoming ready until traffic reaches it.
_ROUTING_DELAY = 5.0
# Over less of a window than this, a drop in usage is lost in the samples' noise.
_LEAST_SHARE = 0.1


class Established(NamedTuple):
    """The pods whose samples are usable."""

    pods: int
    # Totals.
    usage: int
    limit: int
    # The earliest start and the earliest end of their samples.
    start: float
    end: float


def least_total_usage(older: Established, newly_ready: Sequence[tuple[Pod, Sample]]) -> int:
    """The least CPU that the older and the newly ready pods must have been using together."""
    least, own_usage = older.usage, 0.0
    for joined, (pod, sample) in enumerate(sorted(newly_ready, key=lambda each: each[0].ready_changed_at), 1):
        serving_since = pod.ready_changed_at + _ROUTING_DELAY
        share = min((older.end - serving_since) / (older.end - older.start), 1.0)
        if share < _LEAST_SHARE:
            break
        # Even if the older pods were at their limit until this one joined, they have used this much since.
        since = older.limit - max(older.limit - older.usage, 0) / share
        # A pod that gets no traffic, as with long-lived connections, shows that in its own sample.
        own_usage += sample.amount * sample.window / max(sample.time - serving_since, 1.0)
        least = max(least, int(since + min(since / older.pods * joined, own_usage)))
    return least
