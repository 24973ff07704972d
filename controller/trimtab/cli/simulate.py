"""`trimtab simulate` and `trimtab tune`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trimtab.api.names import is_dns_subdomain
from trimtab.extras import require_extra
from trimtab.terminal import printable
from trimtab.tools.kubectl import Kubectl, cluster_options, listing_options
from trimtab.tools.simulate import SimulationError

if TYPE_CHECKING:
    from trimtab.tools.simulate.tune.command import TuningOptions

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_NUMBER = r"\d{1,12}(?:\.\d+)?"
_LONGEST = 3660 * 86400
_KINDS = {
    **dict.fromkeys(("autoscaler", "autoscalers", "tta"), "Autoscaler"),
    **dict.fromkeys(("horizontalpodautoscaler", "horizontalpodautoscalers", "hpa"), "HorizontalPodAutoscaler"),
    **dict.fromkeys(("scaledobject", "scaledobjects", "so"), "ScaledObject"),
}
_OF_ONE_WORKLOAD = ("trace", "query", "capacity", "request", "metric", "warmup", "initial_replicas", "report")
FILE = click.Path(dir_okay=False, path_type=Path)


def seconds(value: Any) -> float:
    text = str(value).strip()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    if not re.fullmatch(f"(?:{_NUMBER}[smhdw] ?)+", text):
        raise click.BadParameter(f"{value!r} is not a duration such as 90s, 3m, 1h30m or 14d")
    total = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(f"({_NUMBER})([smhdw])", text))
    if total > _LONGEST:
        raise click.BadParameter(f"{value!r} is longer than 10 years")
    return total


def sample_window(value: Any) -> float:
    window = seconds(value)
    if window and not 10 <= window <= 3600:
        raise click.BadParameter(f"{value!r} must be from 10s to 1h, or 0 for exact readings")
    return window


def load(value: Any) -> float:
    from trimtab.api.quantity import QuantityError, to_nano

    try:
        amount = to_nano(value) / 10**9
    except QuantityError as error:
        raise click.BadParameter(f"{value!r} is {error}") from None
    if not 0 < amount <= 1e18:
        raise click.BadParameter(f"{value!r} must be greater than 0, and at most 1e18")
    return amount


def share(value: Any) -> float:
    # A bare 0.5 could be a half or half a percent.
    match = re.fullmatch(r"(\d*\.?\d+) ?%|0", str(value).strip())
    if not match or float(match[1] or 0) >= 100:
        raise click.BadParameter(f"{value!r} is not a percentage under 100 with its sign, such as 0.5%")
    return float(match[1] or 0) / 100


def moment(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a time such as 2027-03-01T09:00:00Z") from None


_SHARED = [
    click.option("--trace", type=FILE, help="A CSV file of times and total load."),
    click.option(
        "--capacity",
        type=load,
        metavar="N",
        help="The load that one ready pod can serve, in the trace's unit, such as 100 or 500m.",
    ),
    click.option(
        "--startup", type=seconds, metavar="DURATION", help="From a scale-up until its pods are ready.  [default: 1m]"
    ),
    click.option(
        "--request",
        type=load,
        metavar="N",
        help="For a Utilization target: a pod's request, in the trace's unit.  [default: its capacity]",
    ),
    click.option("--no-cpu-limit", is_flag=True, help="An overloaded pod's CPU rises above --capacity."),
    click.option("--warmup", type=load, metavar="N", help="The CPU that a starting pod uses, in the trace's unit."),
    click.option(
        "--warmup-for", type=seconds, metavar="DURATION", help="For how long after it is ready it goes on so."
    ),
    click.option(
        "--sample-window",
        type=sample_window,
        metavar="DURATION",
        help="The time that a sample covers, or 0 for exact readings.  [default: 1m for CPU, else 0]",
    ),
    click.option(
        "--cpu-from",
        type=click.Choice(["metrics-server", "prometheus"]),
        default="metrics-server",
        help="What takes the CPU samples.",
    ),
    click.option(
        "--initial-replicas",
        type=click.IntRange(0, 2**31 - 1),
        metavar="N",
        help="The count at the start.  [default: what the first sample asks for]",
    ),
    click.option(
        "--metric", type=click.IntRange(1), metavar="N", help="Of a spec's several metrics, the trace's, from 1."
    ),
    click.option(
        "--sync-period", type=click.IntRange(1, 3600), metavar="SECONDS", help="In place of syncPeriodSeconds."
    ),
    click.option("--column", metavar="NAME", help="CSV: the name or number of the column with the load."),
    click.option("--time-column", metavar="NAME", help="CSV: the name or number of the column with the time."),
    click.option("--time-zone", metavar="ZONE", help="The IANA zone of times that name none.  [default: UTC]"),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="CSV: how to read 01/02/2027."),
    click.option("--decimal", type=click.Choice([".", ","]), help="CSV: the decimal mark."),
    click.option("--encoding", default="utf-8-sig", metavar="NAME", help="CSV: the text's encoding."),
    click.option("--prometheus", metavar="URL", help="Ask this server for the trace, in place of --trace."),
    click.option("--query", metavar="PROMQL", help="Prometheus: the total load.  [default: the spec's query]"),
    click.option("--last", type=seconds, default="7d", metavar="DURATION", help="Prometheus: how much time."),
    click.option("--until", type=moment, metavar="TIME", help="Prometheus: when that time ends.  [default: now]"),
    click.option("--step", type=seconds, default="1m", metavar="DURATION", help="Prometheus: between samples."),
    click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="Prometheus: a header to send. Repeatable."),
]


def replay_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def use_one_math_thread() -> None:
    """Call it before numpy is loaded. A forecast's fits are small, and further threads would only spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except SimulationError as error:
        raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"{error.filename or 'cannot write'}: {error.strerror}") from None


@click.command(context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, metavar="AUTOSCALER.yaml...")
@replay_options
@click.option("--idle-latency", type=load, metavar="N", help="For a Value target: what it reads while pods are idle.")
@click.option("--score-after", type=seconds, default="0s", metavar="DURATION", help="Leave the start unscored.")
@click.option("--timeline", type=FILE, metavar="OUT.csv", help="Write a row for each decision.")
@click.option("--report", type=FILE, metavar="OUT.html", help="Write a page with charts and the worst episodes.")
@click.option("-o", "--output", type=click.Choice(["table", "json"]), default="table", help="The form of the result.")
def simulate(score_after: float, timeline: Path | None, report: Path | None, output: str, **shared: Any) -> None:
    """Replay recorded load through Autoscalers or HPAs, and compare cost and unserved load.

    It uses the controller's own decision function, and needs no cluster.
    """
    if report:
        require_extra("report", "--report")
    use_one_math_thread()
    from trimtab.tools.simulate.command import run
    from trimtab.tools.simulate.inputs import ReplayOptions

    with plain_errors():
        run(ReplayOptions(**shared), score_after, timeline, report, output == "json")


def _time_short(value: str) -> dict[str, float]:
    if value.strip().endswith("%"):
        return {"share_short": share(value)}
    if re.fullmatch(r"[\d.]*[1-9][\d.]*", value.strip()):
        raise click.BadParameter(f"{value!r} needs a unit, such as 30m or 0.5%")
    return {"seconds_short": seconds(value)}


def _utilization(value: str) -> float:
    if not (match := re.fullmatch(r"([1-9]\d{0,5}) ?%?", value.strip())):
        raise click.BadParameter(f"{value!r} is not a whole percentage such as 150%")
    return float(match[1])


def _object_named(text: str, *, has_capacity: bool, in_cluster: bool) -> tuple[str | None, str] | None:
    """Its kind, if that is given, and its name. None if the text is a path."""
    kind, has_kind, name = text.rpartition("/")
    kind = kind.lower().partition(".")[0]
    is_name = is_dns_subdomain(name) and (kind in _KINDS or not has_kind)
    # A folder of manifests is often named after the workload, and needs --capacity to be replayed.
    is_path = (
        Path(text).is_file() or (Path(text).exists() and has_capacity) or text.endswith((".yaml", ".yml", ".json"))
    )
    if in_cluster and (not is_name or text.endswith((".yaml", ".yml"))):
        raise click.UsageError(f"{text!r} is not a name such as web or hpa/web, and a file takes no cluster's options")
    return (_KINDS.get(kind), name) if in_cluster or (is_name and not is_path) else None


@click.command(context_settings={"show_default": True})
@click.argument("subject", required=False, metavar="[NAME | AUTOSCALER.yaml]")
@listing_options
@cluster_options
@click.option("--max-unserved", type=share, metavar="PERCENT", help="The limit on unserved load.  [default: 0.1%]")
@click.option(
    "--max-time-short",
    type=_time_short,
    metavar="DURATION|PERCENT",
    help="A limit on how long capacity is short, over the whole trace, such as 1h or 0.5%.",
)
@click.option(
    "--headroom",
    type=share,
    metavar="PERCENT",
    help="What a pod has spare on target, of its capacity and its request.  [default: 20%, or the spec's if less]",
)
@click.option("--max-utilization", type=_utilization, metavar="PERCENT", help="The highest target, of the request.")
@click.option(
    "--least-window",
    type=seconds,
    metavar="DURATION",
    help="The shortest scale-down window.  [default: 5m, or the spec's if less]",
)
@click.option("--slower-scale-up", is_flag=True, help="Also try scale-up windows that are longer than the spec's.")
@click.option("--holdout", type=share, default="30%", metavar="PERCENT", help="The end of the trace, kept for a check.")
@replay_options
@click.option("--jobs", type=click.IntRange(1, 61), metavar="N", help="Replays at a time.  [default: the cores, to 8]")
@click.option("--report", type=FILE, metavar="OUT.html", help="Write a page with cost against unserved load.")
def tune(subject: str | None, selector: str | None, **given: Any) -> None:
    """Search target, windows and forecast for the cheapest spec within limits on unserved load and time short.

    NAME is a running Autoscaler, HPA or ScaledObject, such as web or hpa/web. Its load and its pods' size and start-up
    time are looked up, and a kubectl patch goes to stdout. With -A, or -n and no NAME, it ranks the workloads by what
    could be saved. A file needs --capacity, and --trace or --prometheus, and the tuned Autoscaler goes to stdout.

    It changes nothing. The findings go to stderr. If nothing meets the limits, the exit status is 1.
    """
    kubectl = Kubectl(*map(given.pop, ("context", "kubeconfig", "namespace", "all_namespaces")))
    in_cluster = kubectl != Kubectl() or bool(selector)
    if subject and (kubectl.all_namespaces or selector):
        raise click.UsageError("-A and -l rank many workloads, and take no name")
    if not subject and not in_cluster:
        raise click.UsageError("name a running workload or a file, or pass -A or -n to rank the workloads")
    if not subject and (own := [name for name in _OF_ONE_WORKLOAD if given[name] is not None]):
        raise click.UsageError(f"--{own[0].replace('_', '-')} is about one workload; name it")
    if given["header"] and not given["prometheus"]:
        raise click.UsageError("--header is sent only to the server that --prometheus names")
    if given["report"]:
        require_extra("report", "--report")
    use_one_math_thread()
    from trimtab.tools.simulate.tune import command

    options = _tuning_options(files=[subject], **given)
    with plain_errors():
        if not subject:
            is_done = command.rank(kubectl, selector, options)
        elif named := _object_named(subject, has_capacity=bool(given["capacity"]), in_cluster=in_cluster):
            is_done = command.tune_running(kubectl, *named, options)
        else:
            is_done = command.tune_file(options)
    if not is_done:
        raise click.exceptions.Exit(1)


def _tuning_options(holdout: float, least_window: float | None, **given: Any) -> "TuningOptions":
    from trimtab.tools.simulate.inputs import ReplayOptions
    from trimtab.tools.simulate.tune.command import TuningGoal, TuningOptions
    from trimtab.tools.simulate.tune.space import Margins

    if not 0.05 <= holdout <= 0.9:
        raise click.BadParameter("must be between 5% and 90%", param_hint="'--holdout'")
    if least_window and least_window > 3600:
        raise click.BadParameter("must be at most 1h", param_hint="'--least-window'")
    goal = TuningGoal(given.pop("max_unserved"), **given.pop("max_time_short") or {})
    least = None if least_window is None else round(least_window)
    margins = Margins(given.pop("headroom"), given.pop("max_utilization"), least, given.pop("slower_scale_up"))
    jobs, report = given.pop("jobs"), given.pop("report")
    return TuningOptions(ReplayOptions(**given), goal, margins, holdout, jobs, report)
