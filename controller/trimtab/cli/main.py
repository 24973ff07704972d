"""The `trimtab` command. Each subcommand imports what it needs when it runs, so that all of them start quickly."""

import click

from trimtab.cli.convert import convert
from trimtab.cli.demo import demo
from trimtab.cli.overrides import freeze, pin, release
from trimtab.cli.run import run
from trimtab.cli.simulate import simulate, tune
from trimtab.cli.take_over import take_over
from trimtab.cli.validate import validate
from trimtab.cli.views import explain, report, status


@click.group(
    commands=[run, demo, convert, take_over, status, explain, report, freeze, pin, release, simulate, tune, validate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="trimtab")
def main() -> None:
    """A Kubernetes horizontal autoscaler that explains every decision."""
