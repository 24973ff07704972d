"""The benchmarks run from end to end. Their figures are not judged."""

import json
import re

import pytest
from click.testing import CliRunner

from benchmarks import soak
from benchmarks.fleet.__main__ import main


def run(command, arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_fleet_benchmark_measures_each_contender_on_the_same_fleet(tmp_path):
    arguments = "--workloads 20 --variant churn --pod-lifetime 50 --settle 1 --steady 1 --surges 1"
    table = run(main, [*arguments.split(), "--contenders", "trimtab,hpa-tuned", "--json", tmp_path / "figures.json"])

    assert "| trimtab | hpa-tuned | trimtab / hpa-tuned |" in table
    assert "| No reaction within 90 s | 0 of 2 | 0 of 2 |" in table
    assert "| Wrong writes | 0 | 0 |" in table
    results = json.loads((tmp_path / "figures.json").read_text())["results"]
    trimtab, hpa = (results[name]["whole_run"]["requests"] for name in ("trimtab", "hpa-tuned"))
    assert "update autoscalers/status" in trimtab.keys() - hpa.keys()
    assert "update horizontalpodautoscalers/status" in hpa.keys() - trimtab.keys()
    assert "list pods.metrics.k8s.io" in trimtab.keys() & hpa.keys()


def test_prometheus_variant_wakes_and_doubles_workloads_under_each_contender(tmp_path):
    arguments = "--workloads 40 --variant prometheus --settle 1 --steady 1 --surges 1"
    table = run(main, [*arguments.split(), "--json", tmp_path / "figures.json"])

    assert "40 workloads with 100 pods" in table
    assert "| No reaction within 90 s | 0 of 4 | 0 of 4 |" in table
    assert "| Wrong writes | 0 | 0 |" in table
    assert "| Prometheus |" in table
    results = json.loads((tmp_path / "figures.json").read_text())["results"]
    trimtab, hpa = (results[name]["whole_run"]["requests"] for name in ("trimtab", "hpa-tuned"))
    assert "list jobs_pending" in hpa.keys() - trimtab.keys()


def test_soak_reports_memory_and_what_it_replaced():
    report = run(soak.main, ["--minutes", "0.1", "--workloads", "10"])

    assert re.search(r"Slope after minute [\d.]+: [+-][\d.]+ MiB/hour", report)
    assert re.search(r"Autoscalers and Deployments replaced: [1-9]", report)
    assert re.search(r"namespaces created: [1-9]", report)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--contenders trimtab,keda", "'keda' is none of"),
        ("--workloads 9", "--workloads"),
        ("--surges 11", "--surges"),
        ("--surge-spread --surge-at-renewal", "exclude each other"),
        ("--variant sql --with-statuses", "scaled on CPU"),
    ],
)
def test_bad_options_are_refused(arguments, complaint):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert complaint in result.output
