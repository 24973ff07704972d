"""Small specs, traces and files."""

from click.testing import CliRunner

from tests.support.builders import autoscaler, deployment
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.manifests.documents import to_yaml
from trimtab.tools.simulate.trace import Trace

# A Monday, at midnight UTC.
START = 1_772_409_600


def manifest(*metrics, name="web", **fields):
    return autoscaler(deployment("shop"), *metrics, name=name, **{"maxReplicas": 100, "syncPeriodSeconds": 60} | fields)


def spec(*metrics, **fields):
    return AutoscalerSpec.model_validate(manifest(*metrics, **fields)["spec"])


def minutes(*loads):
    return Trace.of([START + 60 * index for index in range(len(loads))], loads)


def changes(done):
    """As (seconds from the start, new count)."""
    return [(each.time - done.trace.start, each.desired) for each in done.decisions if each.change]


def write_yaml(path, *manifests):
    path.write_text("---\n".join(map(to_yaml, manifests)))
    return path


def write_csv(path, loads):
    path.write_text("timestamp,value\n" + "".join(f"{START + 60 * index},{load}\n" for index, load in enumerate(loads)))
    return path


def invoke(command, *args):
    return CliRunner().invoke(command, [str(arg) for arg in args], catch_exceptions=False)
