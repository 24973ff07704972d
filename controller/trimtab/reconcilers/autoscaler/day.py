"""Extends the day in a status, whenever that status is written for some other reason."""

from collections.abc import Sequence

from trimtab.api.day import FORMAT, Span, pack, unpack
from trimtab.api.pod import Requests
from trimtab.api.status import ScaleChange, StoredDay
from trimtab.reconcilers.autoscaler.outcome import Outcome

_LONGEST_WHY = 200
_NOT_OURS = "set by someone else"


def extended(
    stored: StoredDay | None,
    changes: Sequence[ScaleChange],
    listed: int,
    outcome: Outcome,
    requests: Requests | None,
    now: float,
) -> StoredDay | None:
    """`changes` are the recent ones, of which the first `listed` were in the status already."""
    before = unpack(stored.to_json() if stored else None)
    spans = list(before)
    cores, gpus = (requests.total("cpu") / 1000, requests.gpus()) if requests else _per_pod(spans)

    def span(time: float, replicas: int, why: str, pods: int, shares: Sequence[int] = (0, 0, 0)) -> Span:
        start = max(int(time), spans[-1].start if spans else 0)
        asked = _times(pods, cores), _times(pods, gpus)
        return Span(start, replicas, replicas, replicas, int(bool(why)), why[:_LONGEST_WHY], pods, *asked, *shares)

    for change in changes[listed if before else 0 :]:
        spans.append(span(change.time.timestamp(), change.to_replicas, change.message, change.to_replicas))

    decision = outcome.decision
    # A decision that came before the last change has the count from before it.
    if decision and (outcome.rescaled or not changes or decision.time > changes[-1].time.timestamp() + 0.001):
        count, shortfall = decision.desired if outcome.rescaled else decision.current, outcome.shortfall
        pods = min(shortfall.existing, count) if shortfall else count
        shares = [int(each) for each in (outcome.is_at_cap, outcome.is_blocked, outcome.is_idle_at_floor)]
        latest = span(now, count, _NOT_OURS if spans and spans[-1].replicas != count else "", pods, shares)
        if not spans or latest.changes:
            spans.append(latest)
        elif len(spans) > len(before):
            spans[-1] = latest._replace(start=spans[-1].start, changes=1, why=spans[-1].why)
        elif _priced(spans[-1], cores, gpus)[6:] != latest[6:]:
            spans.append(latest)

    spans = [_priced(each, cores, gpus) for each in spans]
    return stored if spans == before else StoredDay(format=FORMAT, spans=pack(spans, now))


def _times(pods: float, amount: float | None) -> float | None:
    return None if amount is None else round(pods * amount, 3)


def _priced(span: Span, cores: float | None, gpus: float | None) -> Span:
    """A workload that wakes from 0 has its status written before there is a pod to look at."""
    return span._replace(cores=_times(span.pods, cores), gpus=_times(span.pods, gpus)) if span.cores is None else span


def _per_pod(spans: Sequence[Span]) -> tuple[float | None, float | None]:
    for span in reversed(spans):
        if span.pods and span.cores is not None and span.gpus is not None:
            return span.cores / span.pods, span.gpus / span.pods
    return None, None
