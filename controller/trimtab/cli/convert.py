"""`trimtab convert`."""

import sys

import click

from trimtab.api.names import is_dns_label, is_dns_subdomain
from trimtab.terminal import printable
from trimtab.tools.kubectl import Kubectl, cluster_options, listing_options, namespace_name


def _service_account(_context: click.Context, _parameter: click.Parameter, text: str) -> tuple[str, str]:
    namespace, _, name = text.partition("/")
    if not is_dns_label(namespace) or not is_dns_subdomain(name):
        raise click.BadParameter(f"{text!r} is not NAMESPACE/NAME")
    return namespace, name


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--shadow", is_flag=True, help="Set mode: Shadow, to decide beside the old autoscaler and never write.")
@click.option("--cluster", is_flag=True, help="Read the live cluster, not files.")
@listing_options
@cluster_options
@click.option(
    "--service-account",
    default="trimtab-system/trimtab",
    show_default=True,
    metavar="NAMESPACE/NAME",
    callback=_service_account,
    help="The controller's, which is allowed to read the Secrets that MetricSources name.",
)
@click.option(
    "--keda-namespace",
    default="keda",
    show_default=True,
    metavar="NAME",
    callback=namespace_name,
    help="KEDA's, where the Secrets of ClusterTriggerAuthentications and the HTTP add-on are.",
)
@click.option(
    "--adapter-namespace",
    metavar="NAME",
    callback=namespace_name,
    help="With --cluster: where prometheus-adapter runs, so that its metrics become queries.",
)
@click.option("--prometheus-url", metavar="URL", help="For prometheus-adapter's queries. Default: its Deployment's.")
def convert(
    files: tuple[str, ...],
    shadow: bool,
    cluster: bool,
    all_namespaces: bool,
    selector: str | None,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
    service_account: tuple[str, str],
    keda_namespace: str,
    adapter_namespace: str | None,
    prometheus_url: str | None,
) -> None:
    """Turn HPAs and KEDA's objects into Autoscalers and JobScalers.

    FILE is a file, a folder, or - for standard input, which is also read when it is a pipe and no FILE is given.
    With files, -n is the namespace of objects that name none.

    YAML goes to standard output and remarks to standard error. Nothing in the cluster is changed. The exit status is 1
    if anything was left out, or nothing was found.
    """
    if cluster and files:
        raise click.UsageError("give files or --cluster, not both")
    if not cluster and (all_namespaces or selector or context or kubeconfig or adapter_namespace):
        raise click.UsageError("-A, -l, --context, --kubeconfig and --adapter-namespace need --cluster")
    if not cluster and not files and sys.stdin.isatty():
        raise click.UsageError("give a file, a folder, - for standard input, or --cluster")

    from trimtab.manifests.documents import to_yaml
    from trimtab.manifests.draft import Options
    from trimtab.manifests.files import read_manifests
    from trimtab.tools.convert import conversion
    from trimtab.tools.convert.cluster import convert_cluster
    from trimtab.tools.convert.conversion import report

    options = Options(shadow, namespace, keda_namespace, service_account, prometheus_url)
    if cluster:
        kubectl = Kubectl(context, kubeconfig, namespace, all_namespaces)
        result = convert_cluster(kubectl, selector, adapter_namespace, options)
    else:
        result = conversion.convert(read_manifests(files or ["-"]), options)
    for each in result.objects:
        click.echo(f"---\n{to_yaml(each)}".encode(), nl=False)
    for line in report(result):
        click.echo(printable(line), err=True)
    if result.left_out or not result.converted:
        raise click.exceptions.Exit(1)
