"""The results as Markdown."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from benchmarks.fleet.contenders import BASELINE
from benchmarks.fleet.experiment import CONTENDER, Result
from benchmarks.fleet.plan import Plan
from benchmarks.tables import table

_WRONG_WRITES_SHOWN = 10


class _Figure(NamedTuple):
    title: str
    read: Callable[[Result], float | None]
    decimals: int
    # What a missing figure is known to exceed.
    timeout: float = 0

    def text(self, result: Result) -> str:
        value = self.read(result)
        return f"> {self.timeout:g}" if value is None else f"{value:.{self.decimals}f}"

    def ratio(self, result: Result, baseline: Result) -> str:
        value, base = self.read(result), self.read(baseline)
        return f"{value / base:.3f}" if value is not None and base else "-"


def markdown(plan: Plan, machine: str, results: Mapping[str, Result]) -> str:
    timing = "spread over a scrape interval" if plan.surge_spread else "at one instant"
    if plan.surge_at_renewal:
        timing = "as the samples are renewed"
    heading = (
        f"Variant `{plan.variant}`: {plan.workloads:,} workloads with {plan.pods:,} pods in "
        f"{plan.namespaces:,} namespaces. {plan.steady:g} s steady, then {plan.surges} x a tenth of the fleet doubles "
        f"its load, {timing} (seed {plan.seed}).\n{machine}."
    )
    if plan.variant == "prometheus":
        heading += (
            "\nHalf of the workloads are at zero, and a surge wakes those that it hits. Trimtab queries a real "
            "Prometheus. The HPA reads the same values from a stand-in adapter, whose cost is not counted."
        )
    parts = [heading, _figures(plan, results), _requests(results), _neighbours(results), *_warnings(results)]
    return "\n\n".join(parts)


def _figures(plan: Plan, results: Mapping[str, Result]) -> str:
    figures = [
        _Figure("Reaction p50, s", lambda result: result.reactions.percentile(50), 2, plan.reaction_timeout),
        _Figure("Reaction p99, s", lambda result: result.reactions.percentile(99), 2, plan.reaction_timeout),
        _Figure("API requests/s, steady", lambda result: result.steady.requests_per_second, 1),
        _Figure("API requests/s, whole run", lambda result: result.whole_run.requests_per_second, 1),
        _Figure("Cores, steady", lambda result: result.steady.cores[CONTENDER], 3),
        _Figure("Cores, whole run", lambda result: result.whole_run.cores[CONTENDER], 3),
        _Figure("API requests, whole run", lambda result: sum(result.whole_run.requests.values()), 0),
        _Figure("CPU seconds, whole run", lambda result: result.whole_run.cpu_seconds, 1),
        _Figure("Length of the whole run, s", lambda result: result.whole_run.seconds, 0),
        _Figure("Resident MiB, steady", lambda result: result.resident_mib, 0),
        _Figure("Peak MiB", lambda result: result.peak_mib, 0),
        _Figure("Start until all decided, s", lambda result: result.all_decided_seconds, 1, plan.start_timeout),
    ]
    compared = [name for name in results if name != BASELINE and BASELINE in results]
    rows = [
        [
            figure.title,
            *map(figure.text, results.values()),
            *(figure.ratio(results[name], results[BASELINE]) for name in compared),
        ]
        for figure in figures
    ]
    reactions, blanks = [result.reactions for result in results.values()], [""] * len(compared)
    missing = [f"{each.missing} of {each.surged}" for each in reactions]
    rows.append([f"No reaction within {plan.reaction_timeout:g} s", *missing, *blanks])
    rows.append(["Wrong writes", *(str(len(each.wrong_writes)) for each in reactions), *blanks])
    return table(["", *results, *(f"{name} / {BASELINE}" for name in compared)], rows)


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
