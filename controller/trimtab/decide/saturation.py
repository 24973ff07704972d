"""What the CPU of pods with a limit says of the pods that have just joined them.

A limit hides part of the load, so a scale-up takes several steps. A new pod's first CPU sample includes its start-up,
and the HPA takes the pod for idle until a whole sample window has passed, which delays each step. But the older pods'
usage shows how much the new ones took off them.
"""

from collections.abc import Sequence
from itertools import pairwise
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


class Span(NamedTuple):
    """A part of a sample's window, in which that many pods served."""

    pods: int
    seconds: float


def total_usage(older: Established, newly_ready: Sequence[tuple[Pod, Sample]]) -> int:
    """The CPU that the older and the newly ready pods use together."""
    latest = older.end - _LEAST_SHARE * (older.end - older.start)
    joined = [(at, sample) for pod, sample in newly_ready if (at := pod.ready_changed_at + _ROUTING_DELAY) <= latest]
    edges = [older.start, *sorted(max(at, older.start) for at, _ in joined), older.end]
    spans = [Span(older.pods + n, end - start) for n, (start, end) in enumerate(pairwise(edges))]
    each = steady_total(older.usage / older.pods, spans, older.limit / older.pods) / spans[-1].pods
    # A pod that gets no traffic, as with long-lived connections, shows that in its own sample.
    own = (sample.amount * sample.window / max(sample.time - at, 1.0) for at, sample in joined)
    return max(older.usage, int(each * older.pods + sum(min(each, usage) for usage in own)))


def steady_total(usage: float, spans: Sequence[Span], limit: float) -> float:
    """The steady total that gives each pod this mean usage. While pods were too few, they used only their limit."""
    spans = sorted(span for span in spans if span.seconds > 0)
    used = min(usage, limit) * sum(seconds for _, seconds in spans)
    for index, (pods, seconds) in enumerate(spans):
        total = used / sum(length / count for count, length in spans[index:])
        if total <= limit * pods or index == len(spans) - 1:
            break
        used -= limit * seconds
    return min(total, limit * spans[-1].pods)
