"""HTML pages that need no network and run no script. Their charts are inline SVG, with no text of the user's."""

import io
import re
from collections.abc import Mapping, Sequence
from datetime import UTC
from pathlib import Path

import matplotlib as mpl
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from trimtab.decide import narrate
from trimtab.manifests.documents import to_yaml
from trimtab.tools.simulate import words
from trimtab.tools.simulate.episodes import Episode, worst_episodes
from trimtab.tools.simulate.inputs import ReplayInputs
from trimtab.tools.simulate.replay import Replay
from trimtab.tools.simulate.trace import Floats, ReplayScore, Timeline

COLORS = {"load": "#1f2937", "capacity": "#bfdbfe", "short": "#dc2626", "replicas": "#2563eb", "forecast": "#d97706"}
_MUTED = "#6b7280"
_MOST_STEPS = 1000
_DAY = 86400
_EPISODES = 5


def write_report(
    path: Path, inputs: ReplayInputs, replays: Mapping[str, Replay], after: float, notes: Sequence[str]
) -> None:
    sections = [
        {
            "label": label,
            "timeline": done.timeline,
            "episodes": worst_episodes(done, _EPISODES, after),
            "spec": to_yaml(done.spec.to_json()),
        }
        for label, done in replays.items()
    ]
    rows = [(label, words.score_cells(done.score(after))) for label, done in replays.items()]
    write_page(path, "report.html", inputs=inputs, rows=rows, sections=sections, after=after, notes=notes)


def write_page(path: Path, template: str, **values: object) -> None:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    charts = {"COLORS": COLORS, "overview": overview, "close_up": close_up}
    page = pages.get_template(template).render(values, words=words, charts=charts, summary=narrate.summary)
    path.write_text(page, encoding="utf-8", errors="replace")


def overview(timeline: Timeline, episodes: Sequence[Episode]) -> Markup:
    figure = Figure(figsize=(11, 3.7), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(2.4, 1))
    start, end = timeline.edges[0], timeline.edges[-1]
    _draw_load(above, timeline, start, end)
    for number, episode in enumerate(episodes, 1):
        _pin(above, str(number), (episode.start + episode.end) / 2 / _DAY, episode.load)
    edges, replicas = _steps(timeline, timeline.replicas, start, end, np.maximum)
    below.stairs(replicas, edges, baseline=None, color=COLORS["replicas"], linewidth=1)
    below.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    _style(above, "load")
    _style(below, "replicas")
    _time_axis(below, start, end, 12)
    return _svg(figure)


def close_up(timeline: Timeline, episode: Episode) -> Markup:
    figure = Figure(figsize=(4.2, 1.8), layout="constrained")
    axes, margin = figure.subplots(), max((episode.end - episode.start) / 2, 300)
    start, end = max(episode.start - margin, timeline.edges[0]), min(episode.end + margin, timeline.edges[-1])
    _draw_load(axes, timeline, start, end)
    _style(axes, "")
    _time_axis(axes, start, end, 6)
    axes.xaxis.get_offset_text().set_visible(False)
    return _svg(figure)


def trade_off(
    reacting: Sequence[ReplayScore], forecasting: Sequence[ReplayScore], pins: dict[str, ReplayScore], limit: float
) -> Markup:
    figure = Figure(figsize=(11, 4), layout="constrained")
    axes = figure.subplots()
    for scores, color in ((reacting, COLORS["replicas"]), (forecasting, COLORS["forecast"])):
        axes.plot(
            [s.replica_hours for s in scores],
            [s.unserved for s in scores],
            "o",
            color=color,
            alpha=0.7,
            ms=5,
            clip_on=False,
        )
    axes.axhline(limit, color=COLORS["short"], linewidth=1, linestyle="--")
    for text, score in pins.items():
        axes.plot(score.replica_hours, score.unserved, "o", color=COLORS["load"], fillstyle="none", ms=10)
        _pin(axes, text, score.replica_hours, score.unserved)
    axes.margins(y=0.12)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
    axes.set_xlabel("replica-hours", color=_MUTED)
    _style(axes, "load unserved")
    return _svg(figure)


def _draw_load(axes: Axes, timeline: Timeline, start: float, end: float) -> None:
    edges, load = _steps(timeline, timeline.load, start, end, np.maximum)
    _, capacity = _steps(timeline, timeline.capacity, start, end, np.minimum)
    _, shortfall = _steps(timeline, timeline.shortfall, start, end, np.maximum)
    axes.stairs(capacity, edges, fill=True, color=COLORS["capacity"], linewidth=0)
    axes.stairs(load, edges, baseline=None, color=COLORS["load"], linewidth=0.8)
    short = shortfall > 0
    # With an edge, so that a shortfall of a minute still shows among weeks.
    spans = zip(edges[:-1][short], edges[1:][short], capacity[short], (capacity + shortfall)[short], strict=True)
    boxes = [[(left, low), (right, low), (right, high), (left, high)] for left, right, low, high in spans]
    axes.add_collection(PolyCollection(boxes, color=COLORS["short"], linewidth=0.8, zorder=3))
    axes.set_ylim(0, 1.15 * max(load.max(), capacity.max()) or 1)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if load.max() >= 10_000 else "{x:,g}")


def _steps(timeline: Timeline, values: Floats, start: float, end: float, worst: np.ufunc) -> tuple[Floats, Floats]:
    """Edges in days, and each step's value. Where there are too many to draw, one shows the worst that it covers."""
    first, last = np.searchsorted(timeline.edges, start, side="right") - 1, np.searchsorted(timeline.edges, end)
    edges, values = timeline.edges[first : last + 1], values[first:last]
    if len(values) > _MOST_STEPS:
        marks = np.linspace(start, end, _MOST_STEPS, endpoint=False)
        firsts = np.unique(np.searchsorted(edges, marks, side="right") - 1)
        edges, values = np.append(edges[firsts], edges[-1]), worst.reduceat(values, firsts)
    return edges / _DAY, values


def _pin(axes: Axes, text: str, x: float, y: float) -> None:
    box = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "facecolor": COLORS["load"], "linewidth": 0}
    axes.annotate(text, (x, y), (0, 10), textcoords="offset points", ha="center", color="white", size=8, bbox=box)


def _style(axes: Axes, label: str) -> None:
    axes.set_ylim(bottom=0)
    axes.set_ylabel(label, color=_MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color("#d1d5db")
    axes.tick_params(which="both", colors=_MUTED, labelsize=9, length=0, pad=6)
    axes.grid(axis="y", color="#e5e7eb", linewidth=0.6)
    axes.set_axisbelow(True)


def _time_axis(axes: Axes, start: float, end: float, most_ticks: int) -> None:
    locator = AutoDateLocator(UTC, minticks=2, maxticks=most_ticks)  # type: ignore[no-untyped-call]
    formats = ["%Y", "%b", "%a %d", "%H:%M", "%H:%M", "%M:%S"]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, UTC, formats))  # type: ignore[no-untyped-call]
    axes.set_xlim(start / _DAY, end / _DAY)


def _svg(figure: Figure) -> Markup:
    text = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "trimtab"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    # Inside HTML an SVG needs no prologue and no namespaces.
    return Markup(re.sub(r' xmlns(:\w+)?="[^"]*"', "", "<svg" + text.getvalue().partition("<svg")[2]))
