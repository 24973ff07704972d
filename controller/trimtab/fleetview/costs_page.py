"""The report as one HTML page, which runs no script and loads nothing."""

from collections.abc import Sequence
from datetime import datetime
from html import escape

from trimtab.api.day import DAY
from trimtab.fleetview.assessment import Assessment
from trimtab.fleetview.costs import NamespaceCosts
from trimtab.fleetview.text import printable
from trimtab.fleetview.timeline import peaks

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
svg { width: 12rem; height: 1.4rem; fill: #3b82c4; display: block }
</style>
<h1>Trimtab report</h1>"""


def page(namespaces: Sequence[NamespaceCosts], notes: Sequence[str], now: datetime) -> str:
    about = (
        f"The 24 hours up to {now:%Y-%m-%d %H:%M} UTC. Cores and GPUs are those that the pods request."
        " Idle is the time for which only the floor kept the replicas. A namespace's times add up its workloads'."
    )
    lines = [_HEAD, *(f"<p>{_text(each)}</p>" for each in (*notes, about)), "<table><thead><tr>"]
    lines += [*(f"<th>{each}</th>" for each in (*_HEADINGS, "Replicas over the day")), "</tr></thead>"]
    for name, total, workloads in namespaces:
        lines += ["<tbody>", _row([name, *total.cells()], "")]
        lines += [_row([f"{it.name} ({it.target})", *cost.cells()], _chart(it)) for it, cost in workloads]
        lines.append("</tbody>")
    return "\n".join([*lines, "</table>", "</html>"])


def _text(text: str) -> str:
    return escape(printable(text))


def _row(cells: Sequence[str], chart: str) -> str:
    return f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in cells)}<td>{chart}</td></tr>"


def _chart(it: Assessment) -> str:
    end = it.now.timestamp()
    counts = [peak or 0 for peak in peaks(it.day, end - DAY, end)]
    top = max(*counts, 1)
    outline = "".join(f"V{top - count}h1" for count in counts)
    return (
        f'<svg viewBox="0 0 {len(counts)} {top}" preserveAspectRatio="none" role="img">'
        f'<title>At most {max(counts)}</title><path d="M0 {top}{outline}V{top}z"/></svg>'
    )
