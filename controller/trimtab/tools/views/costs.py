"""What each workload and namespace took over the last day, as text or as a page that runs no script."""

from collections.abc import Callable, Sequence
from datetime import datetime
from html import escape
from itertools import groupby
from typing import NamedTuple

from trimtab.api.day import Span, with_lengths
from trimtab.terminal import duration, plural, printable, some_of, table
from trimtab.tools.views.assessment import Assessment, Json
from trimtab.tools.views.timeline import peaks

HEADINGS = ("NAMESPACE", "NAME", "RECORDED", "REPLICA-HOURS", "CORE-HOURS", "GPU-HOURS", "AT-CAP", "BLOCKED", "IDLE")
_JSON_NAMES = ("replicaHours", "coreHours", "gpuHours", "atCapSeconds", "blockedSeconds", "idleAtFloorSeconds")
_HEADINGS = ("Workload", "Recorded", "Replica-hours", "Core-hours", "GPU-hours", "At the cap", "Blocked", "Idle")
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Trimtab report</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { margin: 2rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .8rem; text-align: right; border-bottom: 1px solid #8884 }
tr > :first-child { text-align: left }
tbody tr:first-child { font-weight: bold; background: #8882 }
svg { width: 12rem; height: 1.4rem; vertical-align: middle }
small { display: inline-block; min-width: 4.5rem }
td:last-child { white-space: nowrap }
</style>
<h1>Trimtab report</h1>"""


class Cost(NamedTuple):
    recorded_seconds: float
    replica_hours: float
    # None if no pod has been seen to learn the requests from.
    core_hours: float | None
    gpu_hours: float | None
    at_cap_seconds: float
    blocked_seconds: float
    idle_seconds: float

    @property
    def is_nothing(self) -> bool:
        """Whether it was at 0 replicas for all the time that is recorded."""
        return bool(self.recorded_seconds) and not any(self[1:])

    def cells(self) -> list[str]:
        hours = ("-" if each is None else f"{each:.{2 if 0 < each < 1 else 1}f}" for each in self[1:4])
        times = (duration(each) if each else "-" for each in (self.recorded_seconds, *self[4:]))
        return [next(times), *hours, *times]

    def to_json(self) -> Json:
        names = ("recordedSeconds", *_JSON_NAMES)
        return {name: None if each is None else round(each, 3) for name, each in zip(names, self, strict=True)}


class NamespaceCosts(NamedTuple):
    name: str
    total: Cost
    workloads: list[tuple[Assessment, Cost]]


def cost_of(it: Assessment) -> Cost:
    spans = with_lengths(it.day, it.now.timestamp())

    def seconds(rate: Callable[[Span], float | None]) -> float:
        return sum((rate(span) or 0) * length for span, length in spans)

    is_priced = all(span.cores is not None or not span.pods for span, _ in spans)
    return Cost(
        sum(length for _, length in spans),
        seconds(lambda span: span.pods) / 3600,
        seconds(lambda span: span.cores) / 3600 if is_priced else None,
        seconds(lambda span: span.gpus) / 3600 if is_priced else None,
        seconds(lambda span: span.at_cap),
        seconds(lambda span: span.blocked),
        seconds(lambda span: span.idle),
    )


def by_namespace(fleet: Sequence[Assessment]) -> list[NamespaceCosts]:
    """The most cores first. A workload that has several Autoscalers, as when one shadows another, counts once."""
    found = []
    ordered = sorted(
        fleet, key=lambda it: (it.namespace, it.mode != "Active", it.metadata.get("creationTimestamp", ""))
    )
    for name, members in groupby(ordered, key=lambda it: it.namespace):
        by_target = {it.target: it for it in reversed(list(members))}
        workloads = sorted(((it, cost_of(it)) for it in by_target.values()), key=lambda w: _rank(w[1], w[0].name))
        found.append(NamespaceCosts(name, _total([cost for _, cost in workloads]), workloads))
    return sorted(found, key=lambda each: _rank(each.total, each.name))


def report_lines(namespaces: Sequence[NamespaceCosts]) -> list[str]:
    rows: list[Sequence[str]] = [HEADINGS]
    if len(namespaces) > 1:
        rows.append(["(all)", "(all)", *_grand_total(namespaces).cells()])
    for name, total, workloads in namespaces:
        if not total.is_nothing:
            rows.append([name, "(all)", *total.cells()])
            rows += [[name, it.name, *cost.cells()] for it, cost in workloads if not cost.is_nothing]
    return table(rows) + [line for text in _remarks(namespaces) for line in ("", printable(text))]


def _remarks(namespaces: Sequence[NamespaceCosts]) -> list[str]:
    draining = [
        f"{each.name}/{it.name} ({it.status['draining']['count']})"
        for each in namespaces
        for it, _ in each.workloads
        if "draining" in it.status
    ]
    counted = [f"Pods that are draining count until they end: {some_of(draining, 5)}"] if draining else []
    return counted + _asleep(namespaces)


def _asleep(namespaces: Sequence[NamespaceCosts]) -> list[str]:
    names = [f"{each.name}/{it.name}" for each in namespaces for it, cost in each.workloads if cost.is_nothing]
    return [f"{plural(len(names), 'workload')} stayed at 0 replicas: {some_of(names, 5)}"] if names else []


def _grand_total(namespaces: Sequence[NamespaceCosts]) -> Cost:
    return _total([each.total for each in namespaces] or [Cost(0, 0, None, None, 0, 0, 0)])


def report_json(namespaces: Sequence[NamespaceCosts]) -> Json:
    def rows(workloads: list[tuple[Assessment, Cost]]) -> list[Json]:
        return [{"name": it.name, "target": it.target, **cost.to_json()} for it, cost in workloads]

    return {
        "total": _grand_total(namespaces).to_json(),
        "namespaces": [{"name": name, **total.to_json(), "workloads": rows(own)} for name, total, own in namespaces],
    }


def _rank(cost: Cost, name: str) -> tuple[float, float, str]:
    return -(cost.core_hours or 0), -cost.replica_hours, name


def _total(costs: Sequence[Cost]) -> Cost:
    recorded, replicas, cores, gpus, at_cap, blocked, idle = zip(*costs, strict=True)

    def sum_of_known(amounts: Sequence[float | None]) -> float | None:
        known = [each for each in amounts if each is not None]
        return sum(known) if known else None

    return Cost(
        max(recorded), sum(replicas), sum_of_known(cores), sum_of_known(gpus), sum(at_cap), sum(blocked), sum(idle)
    )


def page(namespaces: Sequence[NamespaceCosts], notes: Sequence[str], now: datetime) -> str:
    everything = _grand_total(namespaces)
    # The charts share one axis, as long as the longest record.
    seconds = max(everything.recorded_seconds, 60)
    about = (
        f"The {duration(seconds)} up to {now:%Y-%m-%d %H:%M} UTC. Cores and GPUs are those that the pods request."
        " Idle is the time for which only the floor kept the replicas. A namespace's times add up its workloads'."
    )
    lines = [_HEAD, *(f"<p>{_text(each)}</p>" for each in (*notes, about)), "<table><thead><tr>"]
    lines += [*(f"<th>{each}</th>" for each in (*_HEADINGS, f"Replicas over {duration(seconds)}")), "</tr></thead>"]
    if len(namespaces) > 1:
        lines += ["<tbody>", _row(["Total", *everything.cells()], ""), "</tbody>"]
    for name, total, workloads in namespaces:
        awake = [(it, cost) for it, cost in workloads if not cost.is_nothing]
        rows = [_row([f"{it.name} ({it.target})", *cost.cells()], _chart(it, seconds)) for it, cost in awake]
        lines += ["<tbody>", _row([name, *total.cells()], ""), *rows, "</tbody>"] if rows else []
    return "\n".join([*lines, "</table>", *(f"<p>{_text(each)}</p>" for each in _remarks(namespaces)), "</html>"])


def _text(text: str) -> str:
    return escape(printable(text))


def _row(cells: Sequence[str], chart: str) -> str:
    return f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in cells)}<td>{chart}</td></tr>"


def _chart(it: Assessment, seconds: float) -> str:
    end = it.now.timestamp()
    counts = [peak or 0 for peak in peaks(it.day, end - seconds, end)]
    top = max(*counts, 1)
    outline = "".join(f"V{top - count}h1" for count in counts)
    return (
        f'<svg viewBox="0 0 {len(counts)} {top}" preserveAspectRatio="none" role="img">'
        f'<path fill="#3b82c4" d="M0 {top}{outline}V{top}z"/></svg> <small>peak {max(counts)}</small>'
    )
