"""Traces from a real Prometheus."""

import csv

import pytest

from tests.servers.prometheus import Exporter, PrometheusServer
from tests.tools.simulate.cases import START, invoke, manifest, write_csv, write_yaml
from trimtab.cli.simulate import simulate

pytestmark = pytest.mark.xdist_group("simulate-prometheus")
SAW = "vector(time() % 6000 / 60)"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Exporter() as exporter, PrometheusServer(tmp_path_factory.mktemp("trace"), exporter) as server:
        yield server.url


@pytest.fixture
def run(tmp_path):
    def run(query, *args, **fields):
        block = {
            "sourceRef": {"name": "main"},
            "query": query,
            "target": {"type": "AverageValue", "averageValue": "10"},
        }
        file = write_yaml(tmp_path / "web.yaml", manifest({"type": "Prometheus", "prometheus": block | fields}))
        return invoke(simulate, file, "--capacity", "12", "--timeline", tmp_path / "out.csv", *args)

    return run


def test_past_the_servers_limit_of_11000_points_it_equals_the_same_load_from_a_file(run, url, tmp_path):
    asked = run(SAW, "--prometheus", url, "--last", "8d", "--until", "2026-03-10T00:00:00Z", "--header", "X-Team: a")
    timeline = (tmp_path / "out.csv").read_text()
    loads = [(START // 60 + minute) % 100 for minute in range(8 * 1440)]
    assert "11,520 samples" in asked.stdout
    assert run(SAW, "--trace", write_csv(tmp_path / "load.csv", loads)).stdout == asked.stdout
    assert (tmp_path / "out.csv").read_text() == timeline


@pytest.mark.parametrize(("when_empty", "loads"), [("Fail", "111111"), ("Zero", "110011")])
def test_an_empty_result_means_what_the_spec_says(run, url, tmp_path, when_empty, loads):
    query = f"vector(1) unless vector(time()) >= {START + 120} < {START + 240}"
    until = ["--until", "2026-03-02 01:06", "--time-zone", "Europe/Berlin"]
    run(query, "--prometheus", url, "--last", "6m", *until, whenEmpty=when_empty)
    assert "".join(row["demand"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())) == loads


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--query", "no_such_metric"], "the query gives 0"),
        (["--query", "sum("], "does not parse: at 1:5, unclosed left parenthesis"),
        (["--query", 'vector(1) or label_replace(vector(2), "a", "b", "", "")'], "aggregate it"),
        (["--last", "500w"], "more than 2,000,000 points"),
        (["--header", "Bearer hunter2"], "'Name: value'"),
        (["--header", "Authorization: hunter2\nX: y"], "header"),
        (["--trace", "load.csv"], "either --trace FILE or --prometheus URL"),
    ],
)
def test_a_bad_query_names_its_cause(run, url, args, cause):
    result = run(SAW, "--prometheus", url, *args)
    assert result.exit_code == 1 and cause in result.stderr and "hunter2" not in result.stderr
