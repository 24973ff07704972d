"""The `trimtab` command. It loads only the subcommand that is run, so that each starts quickly."""

from importlib import import_module

import click

# Each subcommand's module in this package.
_MODULES = {
    **{name: name.replace("-", "_") for name in ("run", "demo", "convert", "take-over", "validate")},
    **dict.fromkeys(("status", "explain", "report"), "views"),
    **dict.fromkeys(("freeze", "pin", "release"), "overrides"),
    **dict.fromkeys(("simulate", "tune"), "simulate"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a mistyped name, click suggests one of the commands that are loaded.
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:
            self.add_command(getattr(import_module(f"trimtab.cli.{_MODULES[name]}"), name.replace("-", "_")))
        return super().get_command(ctx, cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="trimtab")
def main() -> None:
    """A Kubernetes horizontal autoscaler that explains every decision."""
