"""`python -m benchmarks.fleet`."""

import json
import signal
from dataclasses import asdict
from functools import partial
from typing import Any, TextIO

import click

from benchmarks.fleet import contenders
from benchmarks.fleet.experiment import Result, fleet, take_turn
from benchmarks.fleet.keep import keep
from benchmarks.fleet.plan import ON_BACKLOGS, VARIANTS, Plan
from benchmarks.fleet.report import markdown
from benchmarks.fleet.surges import MOST_SURGES
from benchmarks.fleet.usage import hardware
from trimtab.tools.sandbox.processes import SandboxError

option = partial(click.option, show_default=True)
seconds = partial(option, type=click.FloatRange(1, 86400), metavar="SECONDS")


def _contenders(_context: click.Context, _parameter: click.Parameter, text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(text.split(",")))
    for name in names:
        if name not in contenders.NAMES:
            raise click.BadParameter(f"{name!r} is none of {', '.join(contenders.NAMES)}")
    return names


@click.command()
@option("--workloads", default=Plan.workloads, type=click.IntRange(MOST_SURGES, 100_000), help="Deployments.")
@option("--pods", "replicas", default=Plan.replicas, type=click.IntRange(2, 5), help="Of each workload.")
@option(
    "--variant",
    default=Plan.variant,
    type=click.Choice(VARIANTS),
    help="plain: small pods in 20 namespaces. churn: 5 KB pods that get replaced. namespaces: one per workload. "
    "prometheus: a query for each workload, half of them at zero. redis, sql: the same on RQ's queues, and on a table "
    "of PostgreSQL. keda: as prometheus, from ScaledObjects.",
)
@option(
    "--contenders",
    default=",".join(Plan.contenders),
    callback=_contenders,
    help=f"Any of {', '.join(contenders.NAMES)}, in the order of their turns.",
)
@option("--runs", default=Plan.runs, type=click.IntRange(1, 100), help="Turns for each contender, on the same fleet.")
@option("--with-statuses", is_flag=True, help="Start as after a restart: Trimtab has no first statuses to write.")
@seconds("--start-timeout", default=Plan.start_timeout, help="The wait for all first decisions, and for statuses.")
@seconds("--settle", default=Plan.settle, help="The least pause between the start and the steady phase.")
@seconds("--steady", default=Plan.steady, help="The steady phase. Best a multiple of the 15 s between samples.")
@option("--surges", default=Plan.surges, type=click.IntRange(1, MOST_SURGES), help="Each hits another tenth.")
@option("--surge-size", type=click.IntRange(1), help="The most workloads that one surge hits.")
@option("--surge-spread", is_flag=True, help="Spread each surge over 15 s, rather than have it at one instant.")
@option("--surge-at-renewal", is_flag=True, help="Have each surge show when all samples are renewed, not in between.")
@seconds("--reaction-timeout", default=Plan.reaction_timeout, help="A later reaction counts as none.")
@seconds("--pod-lifetime", default=Plan.pod_lifetime, help="The mean, in the churn variant.")
@option("--seed", default=Plan.seed, help="Chooses the surges' phase and workloads, and the jitter.")
@option("--json", "json_file", type=click.File("w", lazy=False), help="Also write every figure to this file.")
@option(
    "--keep",
    "keep_up",
    is_flag=True,
    help="Start no controller: print a kubeconfig for the first contender, and repeat steady phases and surges.",
)
def main(json_file: TextIO | None, keep_up: bool, **options: Any) -> None:
    """Measure Trimtab and the built-in HPA, one after another, on the same fleet and a real control plane."""
    plan = Plan(**options)
    runs: list[dict[str, Result]] = []
    if plan.surge_spread and plan.surge_at_renewal:
        raise click.UsageError("--surge-spread and --surge-at-renewal exclude each other")
    if plan.with_statuses and plan.variant in ON_BACKLOGS:
        raise click.UsageError("--with-statuses needs a variant that is scaled on CPU")
    try:
        with fleet(plan, audited=not keep_up) as cluster:
            if keep_up:
                keep(cluster, plan)
            machine = f"{hardware()}, Kubernetes {cluster.api.get('/version')['gitVersion']}"
            for run in range(plan.runs):
                runs.append({})
                for name in plan.contenders:
                    runs[run][name] = take_turn(cluster, plan, name, run)
    except SandboxError as error:
        raise click.ClickException(str(error)) from None
    finally:
        # The turns that were completed are worth having, whatever became of a later one.
        if runs := [results for results in runs if results and results.keys() == runs[0].keys()]:
            click.echo(markdown(plan, machine, runs))
            if json_file:
                figures = [{name: asdict(result) for name, result in results.items()} for results in runs]
                document = {"plan": asdict(plan), "machine": machine, "results": figures[0], "repeats": figures[1:]}
                json.dump(document, json_file, indent=2)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that etcd's data is deleted
    main()
