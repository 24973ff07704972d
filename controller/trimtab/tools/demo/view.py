"""What the demo has seen so far, all of it read back from the API server, and its screen."""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.layout import Layout
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from trimtab.api.status import AutoscalerStatus, ScaleChange
from trimtab.terminal import printable
from trimtab.tools.demo.scenario import MAX_REPLICAS, PEAK_CORES, WORKLOAD

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_STAGE_NAMES = {"RateLimit": "Rate limit"}


def bar_rows(values: Sequence[float], top: float, height: int) -> list[str]:
    """One column per value, in rows from the top down."""
    levels = [round(value / top * height * 8) for value in values]
    return ["".join(_EIGHTHS[min(8, max(0, level - row * 8))] for level in levels) for row in reversed(range(height))]


class Moment(NamedTuple):
    seconds: float
    load: float
    replicas: int
    ready: int


class Recording:
    def __init__(self, span_seconds: float) -> None:
        self.span_seconds = span_seconds
        self.moments: deque[Moment] = deque()
        self.changes: deque[ScaleChange] = deque(maxlen=100)
        self.status = AutoscalerStatus()
        self.scaled_up = False
        self.scaled_down = False
        self.most_replicas = 0

    @property
    def now(self) -> Moment:
        return self.moments[-1]

    def add(self, moment: Moment, status: AutoscalerStatus) -> list[ScaleChange]:
        """Return the changes that are new."""
        if self.moments:
            self.scaled_up |= moment.replicas > self.now.replicas
            self.scaled_down |= moment.replicas < self.now.replicas
        self.most_replicas = max(self.most_replicas, moment.replicas)
        self.moments.append(moment)
        while self.moments[0].seconds < moment.seconds - self.span_seconds:
            self.moments.popleft()
        self.status = status
        new = [change for change in status.recent_changes or () if change not in self.changes]
        self.changes.extend(new)
        return new


def change_cells(change: ScaleChange) -> tuple[Text, Text, Text]:
    up = change.to_replicas > change.from_replicas
    counts = f"{'up  ' if up else 'down'} {change.from_replicas:>2} -> {change.to_replicas:<2}"
    when = f"{change.time.astimezone():%H:%M:%S}"
    return Text(when, "dim"), Text(counts, "bold green" if up else "bold magenta"), Text(printable(change.message))


def change_table(changes: Sequence[ScaleChange]) -> Table:
    table = Table.grid(Column(no_wrap=True), Column(no_wrap=True), Column(), padding=(0, 1))
    for change in changes:
        table.add_row(*change_cells(change))
    return table


@dataclass
class _NewestChanges:
    """As many as fit, none of them cut off in mid-sentence."""

    changes: Sequence[ScaleChange]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = options.height or 0
        for change in reversed(self.changes):
            row = change_table([change])
            room -= len(console.render_lines(row, options.reset_height()))
            if room < 0:
                return
            yield row


@dataclass
class Screen:
    """Fills the terminal: the charts and the list of changes take whatever height is left."""

    recording: Recording
    ending: str
    hints: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        height = options.height or console.height
        chart_height = min(8, max(1, (height - 12) // 4))
        layout = Layout()
        layout.split_column(
            Layout(Group(self._title(), *self._charts(options.max_width, chart_height)), size=3 + 2 * chart_height),
            Layout(Group(_heading("Latest decision"), self._decision()), size=7),
            Layout(_heading("Changes, newest first"), size=1),
            Layout(_NewestChanges(self.recording.changes)),
            Layout(Group(_heading("From another terminal"), *map(Text, self.hints)), size=1 + len(self.hints)),
        )
        yield layout

    def _title(self) -> RenderableType:
        title = Table.grid(Column(no_wrap=True), Column(justify="right", no_wrap=True), expand=True)
        title.add_row(
            Text.assemble(("Trimtab", "bold"), f" is scaling Deployment/{WORKLOAD}"), Text(self.ending, "dim")
        )
        return title

    def _charts(self, width: int, height: int) -> list[Text]:
        now, columns = self.recording.now, self._columns(width)
        starting = max(0, now.replicas - now.ready)
        load_rows = bar_rows([moment.load for moment in columns], PEAK_CORES, height)
        top = max(MAX_REPLICAS, self.recording.most_replicas)
        replica_rows = bar_rows([moment.replicas for moment in columns], top, height)
        lines = [
            Text.assemble(("Load ", "bold"), f"{now.load:.2f} cores"),
            *(Text(row, "yellow") for row in load_rows),
            Text.assemble(
                ("Replicas ", "bold"),
                f"{now.replicas} ",
                ("● " * min(now.ready, now.replicas), "cyan"),
                ("○ " * starting + f"{starting} starting" if starting else "", "dim"),
            ),
            *(Text(row, "cyan") for row in replica_rows),
        ]
        for line in lines:
            line.no_wrap = True
        return lines

    def _columns(self, width: int) -> list[Moment]:
        """The moment to draw in each column, up to the present."""
        moments = list(self.recording.moments)
        times = [moment.seconds for moment in moments]
        instants = (times[0] + column * self.recording.span_seconds / width for column in range(width))
        return [moments[bisect_left(times, instant)] for instant in instants if instant <= times[-1]]

    def _decision(self) -> RenderableType:
        for condition in self.recording.status.conditions or ():
            if condition.type == "Ready" and condition.status == "False":
                return Text.assemble((f"{condition.reason}: ", "bold red"), printable(condition.message))
        decision = self.recording.status.decision
        if not decision:
            return Text("None yet.", "dim")
        table = Table.grid(Column(no_wrap=True, width=10), Column(justify="right", width=2), Column(), padding=(0, 1))
        for step in decision.steps:
            count = "-" if step.replicas is None else str(step.replicas)
            table.add_row(
                Text(_STAGE_NAMES.get(step.stage, step.stage), "dim"),
                Text(count, "bold"),
                Text(printable(step.message)),
            )
        return table


def _heading(title: str) -> Rule:
    return Rule(Text(title, "bold"), align="left", style="dim")
