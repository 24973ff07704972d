"""`trimtab take-over`: shows the plan, asks, and carries it out."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

import click

from trimtab.keda.overview import shadow_lines
from trimtab.terminal import printable
from trimtab.tools.kubectl import Kubectl, cluster_options, namespace_name
from trimtab.tools.views.assessment import read_scalers

if TYPE_CHECKING:
    from trimtab.keda.take_over import Action

_NAMES_AT_ONCE = 25
_COMMANDS_AT_ONCE = 8
# KEDA's Lease must run out first, which takes 15 s.
_CONFIRMATION_SECONDS = 60


@click.command("take-over")
@click.option(
    "--keda-namespace", default="keda", metavar="NAME", callback=namespace_name, help="Where KEDA runs. Default: keda."
)
@click.option("--dry-run", is_flag=True, help="Show the plan and what is in its way, and change nothing.")
@click.option("--leave-behind", is_flag=True, help="Go on although some objects are not served, or their metrics fail.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before carrying out the plan.")
@cluster_options
def take_over(
    keda_namespace: str,
    dry_run: bool,
    leave_behind: bool,
    yes: bool,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
) -> None:
    """Have Trimtab act on KEDA's objects in place of KEDA: in the whole cluster, or with -n in one namespace.

    It shows its plan first, and changes no replica count. docs/guides/keda.md has the other steps, and the way back.
    """
    from trimtab.keda import take_over as plan

    kubectl = Kubectl(context, kubeconfig)
    within = replace(kubectl, namespace=namespace, all_namespaces=not namespace)
    found = plan.survey(kubectl, keda_namespace, namespace)
    stages = [list(steps) for _, steps in groupby(plan.actions(found), lambda step: step.purpose)]
    for steps in stages:
        _show(f"{steps[0].purpose}:", (step.title for step in steps))
    left_behind, obstacles = list(plan.left_behind(found)), list(plan.obstacles(found))
    _show("Trimtab would not scale these:", left_behind)
    if unproven := shadow_lines(found.served, shutil.get_terminal_size().columns):
        click.echo("\n".join((*unproven, "")))
    if dry_run:
        _show("Where the meaning changes:", plan.conversion_notes(within, keda_namespace))
    _show("Note:", plan.notes(found))
    if left_behind and not leave_behind:
        obstacles.insert(0, "Mend the objects that Trimtab would not scale, or give --leave-behind.")
    _show("In the way, in the order in which to clear it:", obstacles)
    if obstacles:
        raise click.ClickException("nothing was changed")
    if not stages:
        click.echo("Nothing of KEDA's is in the way.")
    elif dry_run:
        click.echo("Nothing is in the way of this plan. Nothing was changed.")
    else:
        if not yes:
            click.confirm("Carry this out?", abort=True)
        for steps in stages:
            _carry_out(kubectl, steps)
        _confirm(within)


def _show(title: str, entries: Iterable[str]) -> None:
    if lines := [f"  - {printable(entry)}" for entry in entries]:
        click.echo("\n".join((title, *lines, "")))


def _carry_out(kubectl: Kubectl, steps: Sequence["Action"]) -> None:
    alike: defaultdict[object, list[Action]] = defaultdict(list)
    for step in steps:
        alike[step.resource, step.body["metadata"].get("namespace"), step.flags].append(step)
    batches = [same[at : at + _NAMES_AT_ONCE] for same in alike.values() for at in range(0, len(same), _NAMES_AT_ONCE)]

    def run(batch: list["Action"]) -> None:
        first, names = batch[0], [step.body["metadata"]["name"] for step in batch]
        there = replace(kubectl, namespace=first.body["metadata"].get("namespace"))
        there.run(first.verb, [first.resource, *names], dict(first.flags))

    with ThreadPoolExecutor(_COMMANDS_AT_ONCE) as pool:
        list(pool.map(run, batches))


def _confirm(within: Kubectl) -> None:
    deadline = time.monotonic() + _CONFIRMATION_SECONDS
    while True:
        made = [each for each in read_scalers(within) if each.is_made_for_keda]
        waiting = [each for each in made if each.mode == "Shadow" or each.lag or each.has_rival]
        if not waiting:
            rest = f" in {within.namespace}." if within.namespace else ". KEDA can now be uninstalled."
            return click.echo(f"Trimtab is in charge of {len(made)} of KEDA's objects{rest}")
        if time.monotonic() > deadline:
            raise click.ClickException(
                f"the plan is carried out, but Trimtab is not yet in charge of {len(waiting)}, such as"
                f" {waiting[0].namespace}/{waiting[0].name}; see `trimtab status -A`"
            )
        time.sleep(1)
