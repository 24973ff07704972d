"""The results as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import fmean, median

from benchmarks.loop.experiment import ClusterRun, TwinRun
from benchmarks.loop.twin import FORECAST, HPA, TRIMTAB
from benchmarks.simulated_loop import contest
from benchmarks.simulated_loop.cases import Case, Outcome
from benchmarks.simulated_loop.contest import Result, Summary
from benchmarks.simulated_loop.hpa import PERIOD
from benchmarks.tables import table

_MOST_DELAY = 2.0


def markdown(cases: Sequence[Case], machine: str, runs: Sequence[ClusterRun]) -> str:
    twins = [twin for run in runs for twin in run.twins]
    plain, forecast = ([_result(twins, case, contender) for case in cases] for contender in (TRIMTAB, FORECAST))
    heading = (
        f"{len(cases)} cases of {max(case.seconds for case in cases):g} s. The HPA's figures are the mean of "
        f"{contest.HPA_PHASES} twins at different phases. Ratios are over the HPA's figure.\n{machine}."
    )
    parts = [heading, _outcomes(plain, forecast), _reactions(runs), _beside_simulation(plain, forecast), _health(runs)]
    idle = [twin for twin in twins if twin.case.shape != "fall" and not twin.scaled_up]
    warnings = [f"**{twin.contender} never scaled up** in: {twin.case}." for twin in idle]
    return "\n\n".join([*parts, *warnings])


def _result(twins: Sequence[TwinRun], case: Case, contender: str) -> Result:
    def mean(name: str) -> Outcome:
        outcomes = [twin.outcome for twin in twins if (twin.case, twin.contender) == (case, name)]
        return Outcome(*map(fmean, zip(*outcomes, strict=True)))

    return Result(case, mean(HPA), mean(contender))


def _outcomes(plain: Sequence[Result], forecast: Sequence[Result]) -> str:
    rows = [
        [
            str(ours.case),
            f"{ours.hpa.unserved:.1%}",
            *(f"{each.trimtab.unserved:.1%}" for each in (ours, ahead)),
            *(f"{each.unserved:.2f}" if each.is_contested else "-" for each in (ours, ahead)),
            f"{ours.hpa.replica_seconds:,.0f}",
            *_ratios((ours.cost, ahead.cost)),
            " / ".join(f"{each.overshoot:.1f}" for each in (ours.hpa, ours.trimtab, ahead.trimtab)),
        ]
        for ours, ahead in zip(plain, forecast, strict=True)
    ]
    both, blank = [Summary.of(plain), Summary.of(forecast)], ["", "", ""]
    overshoots = " / ".join(f"{each:.1f}" for each in (both[0].hpa_overshoot, *(each.overshoot for each in both)))
    unserved, cost = _ratios(each.unserved for each in both), _ratios(each.cost for each in both)
    rows.append(["**Geometric mean**", *blank, *unserved, "", *cost, overshoots])
    unserved, cost = _ratios(each.worst_unserved for each in both), _ratios(each.worst_cost for each in both)
    rows.append(["**Worst**", *blank, *unserved, "", *cost, ""])
    header = ["Case", "Unserved: HPA", "Trimtab", "Forecast", "Ratio: Trimtab", "Forecast"]
    header += ["Replica-seconds: HPA", "Ratio: Trimtab", "Forecast", "Overshoot: HPA / Trimtab / forecast"]
    return table(header, rows)


def _reactions(runs: Sequence[ClusterRun]) -> str:
    def reaction(run: ClusterRun, contender: str) -> str:
        seconds = [each for twin in run.twins if twin.contender == contender for each in twin.reactions]
        return f"{median(seconds):.2f} (of {len(seconds)})" if seconds else "-"

    rows = [
        [
            f"{run.window} s",
            *(reaction(run, contender) for contender in (HPA, TRIMTAB)),
            f"{run.hpa_requests_per_minute:.1f}",
            f"{run.trimtab_requests_per_minute:.1f}",
        ]
        for run in runs
    ]
    header = ["CPU window", "Median reaction from a new sample, s: HPA", "Trimtab"]
    return table([*header, "Metrics requests a minute for each autoscaler: HPA", "Trimtab"], rows)


def _beside_simulation(plain: Sequence[Result], forecast: Sequence[Result]) -> str:
    rows = []
    for live in zip(plain, forecast, strict=True):
        simulated = [contest.run(live[0].case, forecast=ahead) for ahead in (False, True)]
        pairs = list(zip(live, simulated, strict=True))
        rows.append(
            [
                str(live[0].case),
                f"{live[0].hpa.unserved:.1%} / {simulated[0].hpa.unserved:.1%}",
                *(f"{ours.unserved:.2f} / {modelled.unserved:.2f}" for ours, modelled in pairs),
                *(f"{ours.cost:.2f} / {modelled.cost:.2f}" for ours, modelled in pairs),
            ]
        )
    header = ["Live / simulated", "Unserved: HPA", "Ratio: Trimtab", "Forecast", "Cost ratio: Trimtab", "Forecast"]
    return table(header, rows)


def _health(runs: Sequence[ClusterRun]) -> str:
    periods = [period for run in runs for period in run.hpa_periods] or [0]
    delays = [delay for run in runs for delay in run.readiness_delays] or [0]
    text = (
        f"An HPA's cycles were {median(periods):.2f} s apart, and at most {max(periods):.2f} s. "
        f"Pods were marked ready {median(delays):.2f} s late, and at most {max(delays):.2f} s."
    )
    behind = max(periods) > PERIOD + _MOST_DELAY or max(delays) > _MOST_DELAY
    return text + (" **The machine did not keep up: run it alone.**" if behind else "")


def _ratios(values: Iterable[float]) -> list[str]:
    return [f"{value:.2f}" for value in values]
