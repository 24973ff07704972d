import signal
from pathlib import Path

import click

from trimtab.extras import require_extra


@click.command()
@click.option("--stay", is_flag=True, help="Repeat the wave of load until Ctrl-C.")
@click.option(
    "--duration",
    type=click.IntRange(10, 3600),
    default=100,
    show_default=True,
    metavar="SECONDS",
    help="How long the load takes to rise and fall.",
)
@click.option(
    "--bin-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="TRIMTAB_BIN_DIR",
    show_envvar=True,
    help="A folder with etcd, kube-apiserver, kube-controller-manager and kubectl, to use instead of downloads.",
)
def demo(stay: bool, duration: int, bin_dir: Path | None) -> None:
    """Watch Trimtab scale a workload on a throwaway local cluster.

    It runs a real Kubernetes control plane on loopback, needs no containers, and leaves your own cluster and
    kubeconfig alone.
    """
    require_extra("demo", "The demo")
    from trimtab.tools.demo.run import run_demo
    from trimtab.tools.demo.scenario import Scenario
    from trimtab.tools.sandbox.processes import SandboxError

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        run_demo(Scenario(duration), stay=stay, bin_dir=bin_dir)
    except SandboxError as error:
        raise click.ClickException(str(error)) from error
    except KeyboardInterrupt:
        click.echo("Interrupted. Nothing is left running.", err=True)
        raise click.exceptions.Exit(128 + signal.SIGINT) from None
