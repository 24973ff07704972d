"""The chart as `helm template` gives it, with no cluster."""

import json
import subprocess

import yaml

from tests.servers.programs import binary
from tests.support.chart import CHART


class RefusedError(Exception):
    pass


def render(values=None, *, name="trimtab", namespace="trimtab-system"):
    """The release's objects, without the CRDs."""
    command = [binary("helm"), "template", name, CHART, "--namespace", namespace, "--values=-"]
    given = json.dumps({"crds": {"enabled": False}, **(values or {})})
    result = subprocess.run(command, input=given, capture_output=True, text=True)
    if result.returncode:
        raise RefusedError(result.stderr)
    return [each for each in yaml.safe_load_all(result.stdout) if each]


def of_kind(objects, kind):
    return [each for each in objects if each["kind"] == kind]


def only(objects, kind):
    [found] = of_kind(objects, kind)
    return found
