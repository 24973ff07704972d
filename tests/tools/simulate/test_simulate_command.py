import csv
import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.sources.queues.support import metric_spec
from tests.support.builders import as_hpa, cpu_metric, external_metric
from tests.tools.simulate.cases import invoke, manifest, write_csv, write_yaml
from trimtab.cli.simulate import simulate
from trimtab.tools.simulate import words

EXAMPLES = Path(__file__).parents[3] / "deploy/examples/traces"
QUEUE = external_metric(average_value="10")
STEP = [20, 20, *[40] * 5, *[20] * 8]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*args, specs=None, loads=STEP, trace="load.csv"):
        write_yaml(tmp_path / "web.yaml", *(specs or [manifest(QUEUE)]))
        write_csv(tmp_path / trace, loads)
        return invoke(simulate, "web.yaml", "--trace", trace, "--capacity", "10", "--startup", "2m30s", *args)

    return run


def results(result):
    return json.loads(result.stdout)["results"]


def timeline():
    with Path("out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_the_example_runs_from_the_real_command_line():
    command = [sys.executable, "-m", "trimtab", "simulate", "web.yaml", "--trace", "web.csv", "--capacity", "100"]
    done = subprocess.run([*command, "--startup", "3m"], cwd=EXAMPLES, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1].split() == ["web", "3,228.4", "0.162%", "39m", "376"]


def test_the_table_and_the_timeline(run):
    result = run("--timeline", "out.csv")
    assert (result.stdout.splitlines()[-1].split(), result.stderr) == (["web", "0.80", "12.5%", "2m", "30s", "2"], "")
    header, *rows = timeline()
    assert header[:4] == ["timestamp", "demand", "replicas", "ready"]
    assert rows[2][:7] == ["2026-03-02T00:02:00Z", "40", "4", "2", "20", "20", "web"]
    assert rows[2][7] == "external metric queue at 40 (target 10 per pod) asks for 4"
    assert "".join(row[3] for row in rows) == "222224444442222"


def test_an_hpa_and_an_autoscaler_side_by_side(run):
    hpa = as_hpa(manifest(QUEUE))
    del hpa["spec"]["syncPeriodSeconds"]
    result = run("--sync-period", "60", "-o", "json", "--timeline", "out.csv", specs=[hpa, manifest(QUEUE)])
    figures = {"replicaHours": 0.8, "unservedShare": 0.125, "secondsShort": 150, "changes": 2}
    assert results(result) == [{"name": name} | figures for name in ("web (1)", "web (2)")]
    assert "web (1): the HPA's spec is replayed as Trimtab would run it" in result.stderr
    assert [row[6] for row in timeline()[1:]] == ["web (1)"] * 15 + ["web (2)"] * 15


def test_one_of_several_metrics_must_be_named(run):
    specs = [manifest(cpu_metric(), QUEUE)]
    assert "web.yaml:1: Autoscaler shop/web: the spec has 2 metrics" in run(specs=specs).stderr
    chosen = run("--metric", "2", "-o", "json", specs=specs)
    assert results(chosen) == results(run("-o", "json"))
    assert "only external metric queue is replayed" in chosen.stderr


def test_the_start_can_be_set_and_left_unscored(run):
    assert results(run("--initial-replicas", "4", "-o", "json"))[0]["secondsShort"] == 0
    assert results(run("--score-after", "4m", "-o", "json"))[0]["secondsShort"] == 30


@pytest.mark.parametrize(
    ("given", "loads", "note"),
    [
        (manifest(QUEUE, mode="Shadow"), STEP, "replayed as if Active"),
        (manifest(QUEUE, pinnedReplicas=3), STEP, "pinnedReplicas holds it at 3"),
        (manifest(QUEUE, forecast={}), STEP, "the forecast never set the count"),
        (manifest(cpu_metric(50)), [10, 90], "a large rise is met in several steps"),
        (manifest(cpu_metric(95)), STEP, "CPU never adds replicas"),
        (manifest(external_metric(average_value="500")), STEP, "overloaded even on target"),
        (manifest(QUEUE), [5000, 5000], "never within reach of 100 pods"),
        (manifest(QUEUE), [1, 1, 1, "", "", 1], "the longest with 3m between samples"),
        (manifest(QUEUE), range(200), "if they are a counter's"),
    ],
)
def test_what_could_mislead_is_said(run, given, loads, note):
    result = run(specs=[given], loads=loads)
    assert result.exit_code == 0 and note in result.stderr


def test_the_report_is_offline_and_gives_reasons(run):
    run("--report", "out.html", specs=[manifest(QUEUE, maxReplicas=3), manifest(QUEUE, name="roomy", minReplicas=4)])
    page = Page("out.html")
    assert page.tags.count("svg") == 3
    for said in ("2026-03-02 00:02 UTC, for 5m", "67% because the count was at maxReplicas 3", "never short"):
        assert said in page.text
    assert not re.search(r'https?:|<script|<link|src=|href="[^#]|url\([^#]', Path("out.html").read_text("utf-8"))


@pytest.mark.parametrize("loads", [[0, 0], [0.001, 0.002], [1e15, 0]])
def test_a_report_on_an_odd_trace(run, loads):
    assert run("--report", "out.html", loads=loads, specs=[manifest(QUEUE, minReplicas=0)]).exit_code == 0
    assert "svg" in Page("out.html").tags


def test_users_text_stays_text(run):
    name = '=1+1<script>"$x^$'
    metric = {"type": "Resource", "resource": {"name": name, "target": {"type": "AverageValue", "averageValue": "10"}}}
    run("--report", "out.html", "--timeline", "out.csv", specs=[manifest(metric)], trace="<img>.csv")
    page = Page("out.html")
    assert name in page.text and "<img>.csv" in page.text and not {"script", "img"} & set(page.tags)
    assert timeline()[3][7].startswith(f"'{name} at ")


@pytest.mark.parametrize("option", ["--timeline", "--report"])
@pytest.mark.parametrize("target", ["load.csv", "./web.yaml", "link"])
def test_an_input_is_never_overwritten(run, option, target):
    run()
    Path("link").symlink_to("load.csv")
    before = Path(target).read_bytes()
    assert "is an input" in run(option, target).stderr
    assert Path(target).read_bytes() == before


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--timeline", "out", "--report", "./out"], "named for two outputs"),
        (["--report", "nowhere/out.html"], "there is no folder nowhere"),
        (["--trace", "absent.csv"], "absent.csv: No such file"),
        (["absent.yaml"], "absent.yaml: No such file"),
        (["--capacity", "0"], "must be greater than 0"),
        (["--capacity", "nan"], "not a quantity"),
        (["--startup", "-3m"], "not a duration"),
        (["--score-after", "1d"], "the trace lasts 15m"),
        (["--time-zone", "../x"], "not an IANA zone"),
        (["--encoding", "rot13"], "not a text encoding"),
        (["--column", "cpu"], "there are 1 ('timestamp'), 2 ('value')"),
    ],
)
def test_bad_options_name_their_cause(run, args, cause):
    result = run(*args)
    assert result.exit_code != 0 and result.stdout == "" and cause in result.stderr


def test_long_work_shows_progress_and_the_time_left(run, monkeypatch):
    monkeypatch.setattr(words, "time", SimpleNamespace(monotonic=count(step=6).__next__))
    lines = run(loads=[20] * 50).stderr.splitlines()
    assert "Replaying: 67%, about 3m 20s left" in lines and lines[-1] == "Replaying: 100%"


def test_with_a_waiting_time_the_trace_is_arrivals_and_only_late_jobs_are_unserved(run):
    def scaler(name, per_pod, **fields):
        target = {"type": "AverageValue", "averageValue": per_pod}
        body = manifest(metric_spec("Redis", list="jobs", target=target, **fields))
        return body | {"metadata": {"name": name}}

    specs = [scaler("aimed", 4, startWithinSeconds=600), scaler("eager", 4), scaler("slow", 20_000)]
    result = run("-o", "json", specs=specs, loads=[18] * 10 + [100] * 2 + [18] * 30)
    aimed, eager, slow = results(result)
    assert aimed["unservedShare"] == eager["unservedShare"] == 0 < slow["unservedShare"]
    assert aimed["replicaHours"] < eager["replicaHours"] / 2
    assert "the jobs that arrive in a second" in result.stderr
