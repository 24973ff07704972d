"""`trimtab validate`."""

import time

import click

from trimtab.terminal import plural, printable


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--skip-promql", is_flag=True, help="Do not parse queries. For dialects such as MetricsQL.")
def validate(files: tuple[str, ...], skip_promql: bool) -> None:
    """Check Trimtab's and KEDA's manifests, with no cluster.

    FILE is a file, a folder, or - for standard input. Objects of other kinds are passed over.

    The exit status is 1 if there is a fault, or no Kubernetes object at all. Warnings do not change it.
    """
    from trimtab.manifests.files import read_manifests
    from trimtab.tools.validate import objects

    found = objects.validate(read_manifests(files), time.time(), promql=not skip_promql)
    for line in (*found.faults, *(f"{warning} (warning)" for warning in found.warnings)):
        click.echo(printable(line))
    if not (found.checked or found.passed_over or found.faults):
        raise click.ClickException("the input has no Kubernetes object")
    summary = f"Checked {_count(found.checked, 'object')}: {_count(len(found.faults), 'fault')}"
    summary += f", {_count(len(found.warnings), 'warning')}." if found.warnings else "."
    if found.passed_over:
        summary += f" Passed over {found.passed_over:,} of other kinds."
    click.echo(summary, err=True)
    if found.faults:
        raise click.exceptions.Exit(1)


def _count(number: int, noun: str) -> str:
    return plural(number, noun) if number else f"no {noun}s"
