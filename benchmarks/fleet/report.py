"""The results as Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from benchmarks.fleet.contenders import BASELINE
from benchmarks.fleet.experiment import CONTENDER, Result
from benchmarks.fleet.plan import Plan
from benchmarks.tables import table

_WRONG_WRITES_SHOWN = 10


Runs = Sequence[Mapping[str, Result]]
_SOURCES = {
    "prometheus": "queries a real Prometheus",
    "redis": "reads the keys of RQ's workers from a real Redis",
    "sql": "queries a real PostgreSQL",
    "keda": "serves ScaledObjects that query a real Prometheus",
}


class _Figure(NamedTuple):
    title: str
    read: Callable[[Result], float | None]
    decimals: int
    # What a missing figure is known to exceed.
    timeout: float = 0
    # Its title in the short table, if it is in that.
    column: str = ""

    def text(self, runs: Runs, name: str) -> str:
        return spread([self.read(run[name]) for run in runs], self.decimals, f"> {self.timeout:g}")

    def ratio(self, runs: Runs, name: str) -> str:
        pairs = [(self.read(run[name]), self.read(run[BASELINE])) for run in runs]
        return spread([value / base if value is not None and base else None for value, base in pairs], 3, "-")


def spread(values: Sequence[float | None], decimals: int, missing: str) -> str:
    """The median, and of several their range. A missing value counts as the highest."""
    texts = [f"{value:.{decimals}f}" for value in sorted(value for value in values if value is not None)]
    texts += [missing] * (len(values) - len(texts))
    middle = texts[len(texts) // 2]
    return middle if texts[0] == texts[-1] else f"{middle} ({texts[0]} to {texts[-1]})"


def markdown(plan: Plan, machine: str, runs: Runs) -> str:
    timing = "spread over a scrape interval" if plan.surge_spread else "at one instant"
    if plan.surge_at_renewal:
        timing = "as the samples are renewed"
    part = f"a tenth of the fleet, or at most {plan.surge_size:,}," if plan.surge_size else "a tenth of the fleet"
    heading = (
        f"Variant `{plan.variant}`: {plan.workloads:,} workloads with {plan.pods:,} pods in "
        f"{plan.namespaces:,} namespaces. {plan.steady:g} s steady, then {plan.surges} x {part} doubles "
        f"its load, {timing} (seed {plan.seed}).\n{machine}."
    )
    if plan.with_statuses:
        heading += "\nThe Autoscalers have statuses from the start, as after a restart."
    if plan.variant in _SOURCES:
        heading += (
            "\nHalf of the workloads are at zero, and a surge wakes those that it hits. Trimtab "
            f"{_SOURCES[plan.variant]}. The HPA reads the same values from a stand-in adapter, "
            "whose cost is not counted."
        )
    if len(runs) > 1:
        heading += (
            f"\nEach figure is the median of {len(runs)} runs, with their range. A ratio is taken within each run. "
            "The tables of requests and of cores are from the first."
        )
    figures = _figures(plan)
    tables = [_in_full(plan, figures, runs), _requests(runs[0]), _neighbours(runs[0]), _in_short(plan, figures, runs)]
    return "\n\n".join([heading, *tables, *(warning for results in runs for warning in _warnings(results))])


def _figures(plan: Plan) -> list[_Figure]:
    return [
        _Figure(
            "Reaction p50, s",
            lambda result: result.reactions.percentile(50),
            2,
            plan.reaction_timeout,
            "Reaction p50, s",
        ),
        _Figure("Reaction p99, s", lambda result: result.reactions.percentile(99), 2, plan.reaction_timeout, "p99, s"),
        _Figure("API requests/s, steady", lambda result: result.steady.requests_per_second, 1, column="Requests/s"),
        _Figure("API requests/s, whole run", lambda result: result.whole_run.requests_per_second, 1),
        _Figure("Cores, steady", lambda result: result.steady.cores[CONTENDER], 3, column="Cores, steady"),
        _Figure("Cores, whole run", lambda result: result.whole_run.cores[CONTENDER], 3, column="Whole run"),
        _Figure("API requests, whole run", lambda result: sum(result.whole_run.requests.values()), 0),
        _Figure("CPU seconds, whole run", lambda result: result.whole_run.cpu_seconds, 1),
        _Figure("Length of the whole run, s", lambda result: result.whole_run.seconds, 0),
        _Figure("Resident MiB, steady", lambda result: result.resident_mib, 0),
        _Figure("Peak MiB", lambda result: result.peak_mib, 0, column="MiB"),
        _Figure(
            "Start until all decided, s",
            lambda result: result.all_decided_seconds,
            1,
            plan.start_timeout,
            "All decided, s",
        ),
    ]


def _compared(runs: Runs) -> list[str]:
    return [name for name in runs[0] if name != BASELINE and BASELINE in runs[0]]


def _in_full(plan: Plan, figures: Sequence[_Figure], runs: Runs) -> str:
    names, compared = list(runs[0]), _compared(runs)
    rows = [
        [figure.title, *(figure.text(runs, name) for name in names), *(figure.ratio(runs, name) for name in compared)]
        for figure in figures
    ]
    reactions, blanks = [[run[name].reactions for run in runs] for name in names], [""] * len(compared)
    missing = [f"{sum(each.missing for each in own)} of {sum(each.surged for each in own)}" for own in reactions]
    rows.append([f"No reaction within {plan.reaction_timeout:g} s", *missing, *blanks])
    rows.append(["Wrong writes", *(str(sum(len(each.wrong_writes) for each in own)) for own in reactions), *blanks])
    return table(["", *names, *(f"{name} / {BASELINE}" for name in compared)], rows)


def _in_short(plan: Plan, figures: Sequence[_Figure], runs: Runs) -> str:
    """With the columns of docs/design/benchmarks.md."""
    columns, titles = [figure for figure in figures if figure.column], {"trimtab": "Trimtab", BASELINE: "HPA, tuned"}
    rows = [["", titles.get(name, name), *(figure.text(runs, name) for figure in columns)] for name in runs[0]]
    rows += [["", "Ratio", *(figure.ratio(runs, name) for figure in columns)] for name in _compared(runs)]
    rows[0][0] = f"{plan.workloads:,}, {plan.variant}".removesuffix(", plain")
    return table(["Fleet", "Controller", *(figure.column for figure in columns)], rows)


def _requests(results: Mapping[str, Result]) -> str:
    phases = [result.steady for result in results.values()]
    kinds = sorted({kind for phase in phases for kind in phase.requests})
    rows = [[kind, *(f"{phase.requests.get(kind, 0) / phase.seconds:.2f}" for phase in phases)] for kind in kinds]
    return table(["Requests/s, steady", *results], rows)


def _neighbours(results: Mapping[str, Result]) -> str:
    def cell(result: Result, name: str) -> str:
        return " / ".join(f"{phase.cores[name]:.2f}" for phase in (result.start, result.steady, result.surges))

    names = dict.fromkeys([CONTENDER, *next(iter(results.values())).steady.cores])
    rows = [[name, *(cell(result, name) for result in results.values())] for name in names]
    return table(["Cores: start / steady / surges", *results], rows)


def _warnings(results: Mapping[str, Result]) -> Iterable[str]:
    for name, result in results.items():
        if not result.settled:
            yield f"{name} was still starting when its steady phase began."
        if wrong := result.reactions.wrong_writes:
            yield f"The first wrong writes of {name}: {', '.join(wrong[:_WRONG_WRITES_SHOWN])}."
