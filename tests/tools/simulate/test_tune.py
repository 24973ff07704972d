import json
import math
import random
import shlex
import subprocess
import sys

import psutil
import pytest
import yaml

from tests.support.builders import as_hpa, cpu_metric, external_metric
from tests.support.processes import survivors
from tests.support.waiting import eventually
from tests.tools.simulate.cases import invoke, manifest, write_csv, write_yaml
from trimtab.cli.simulate import simulate, tune
from trimtab.tools.simulate.tune import search
from trimtab.tools.simulate.tune.search import Bisection

QUEUE = external_metric(average_value="20")
# The load doubles without warning, so serving it all takes a target of half a pod's capacity.
DOUBLING = [1000] * 10 + [2000] * 90
# A spec sized for the base load is short by a little, but for a long time.
CREEPING = ([1000] * 17 + [1004] * 3) * 5


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(given, loads, *args, command=tune, margins=False):
        """Without `margins`, only the load limits the choice."""
        files = write_yaml(tmp_path / "web.yaml", given), "--trace", write_csv(tmp_path / "load.csv", loads)
        bold = ("--headroom", "0", "--least-window", "1m") if command is tune and not margins else ()
        return invoke(command, *files, "--capacity", "100", "--startup", "3m", *bold, *args)

    return run


def target_of(result):
    metric = yaml.safe_load(result.stdout)["spec"]["metrics"][-1]
    return metric[metric["type"].lower()]["target"]


@pytest.mark.parametrize("guess", [None, *range(12)])
def test_a_bisection_finds_the_boundary_and_repeats_no_trial(guess):
    for boundary in range(-1, 12):
        bisection, tried = Bisection(12, guess), []
        while bisection.next is not None:
            tried.append(bisection.next)
            bisection.tell(bisection.next <= boundary)
        assert bisection.highest_passed == boundary and len(set(tried)) == len(tried) <= 7


@pytest.mark.parametrize(("period", "jobs"), [(60, 1), (20, 2)])
def test_the_printed_spec_is_the_cheapest_and_does_what_was_said(run, tmp_path, period, jobs):
    given = manifest(QUEUE, syncPeriodSeconds=period)
    result = run(given, DOUBLING, "--max-unserved", "0", "--jobs", jobs, "--report", "out.html")
    # 52 still gives the 20 pods that 2000 needs, and 54 gives 19.
    assert target_of(result) == {"type": "AverageValue", "averageValue": "52"}
    assert "meets the limit on the held-out part" in result.stderr and "replica-hours" in result.stderr
    assert "<svg" in (tmp_path / "out.html").read_text("utf-8")

    tuned = yaml.safe_load(result.stdout)
    assert tuned["spec"]["syncPeriodSeconds"] == period and "forecast" not in tuned["spec"]
    (whole,) = json.loads(run(tuned, DOUBLING, "-o", "json", command=simulate).stdout)["results"]
    parts = [float(line.split()[3]) for line in result.stderr.splitlines() if line.startswith("tuned,")]
    assert whole["unservedShare"] == 0 and sum(parts) == pytest.approx(whole["replicaHours"], abs=0.1)


def test_the_page_is_titled_by_the_autoscaler_and_states_the_saving(run, tmp_path):
    result = run(manifest(QUEUE), [1000] * 100, "--report", "out.html")
    saving = "The tuned spec takes 80% fewer replica-hours on the held-out part (25.0 to 5.00)"
    page = (tmp_path / "out.html").read_text("utf-8")
    assert saving in result.stderr and f"<h2>{saving}" in page and "<h1>Tuning web</h1>" in page


@pytest.mark.slow
def test_no_worker_outlives_a_tuning_that_is_terminated(tmp_path):
    given = write_yaml(tmp_path / "web.yaml", manifest(QUEUE))
    options = "--trace", write_csv(tmp_path / "load.csv", DOUBLING * 100), "--capacity=100", "--jobs=2"
    with subprocess.Popen([sys.executable, "-m", "trimtab", "tune", given, *options]) as tuning:
        try:
            # Two workers, and the process that tracks their resources.
            eventually(lambda: len(psutil.Process(tuning.pid).children()), 3)
            family = psutil.Process(tuning.pid).children()
        finally:
            tuning.terminate()
    eventually(lambda: survivors(family), [])


def test_the_held_out_part_has_no_say_and_a_miss_there_is_told(run):
    calm, stormy = (run(manifest(QUEUE), DOUBLING[:80] + [load] * 20) for load in (2000, 9000))
    assert calm.stdout == stormy.stdout
    assert "It misses the limit on the held-out part" in stormy.stderr


def test_when_nothing_meets_the_limit_no_spec_is_printed(run):
    result = run(manifest(QUEUE, maxReplicas=15), DOUBLING)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Nothing that was tried keeps unserved load within 0.1%" in result.stderr
    assert "more than maxReplicas 15 can serve" in result.stderr


def test_a_rise_in_time_short_is_remarked_on(run):
    result = run(manifest(QUEUE), CREEPING)
    assert target_of(result)["averageValue"] == "100"
    assert "time short rises from 0s to 15m. --max-time-short limits that." in result.stderr


@pytest.mark.parametrize(
    ("limit", "is_short"), [("5m", False), ("5%", False), ("0", False), ("20m", True), ("20%", True)]
)
def test_time_short_can_be_limited(run, limit, is_short):
    result = run(manifest(QUEUE), CREEPING, "--max-time-short", limit)
    (whole,) = json.loads(run(yaml.safe_load(result.stdout), CREEPING, "-o", "json", command=simulate).stdout)[
        "results"
    ]
    assert whole["secondsShort"] == (900 if is_short else 0)
    assert ("time short rises" in result.stderr) == is_short


def test_a_limit_on_time_short_that_nothing_meets_is_named(run):
    result = run(manifest(QUEUE, maxReplicas=10), CREEPING, "--max-time-short", "0")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "raise that, or --max-time-short" in result.stderr


def test_a_miss_of_time_short_on_the_held_out_part_is_told(run):
    result = run(manifest(QUEUE), [1000] * 80 + [1001] * 20, "--max-time-short", "10m")
    assert "misses the limits on the held-out part" in result.stderr and "a lower --max-time-short" in result.stderr


def test_a_safer_choice_is_offered_only_if_it_costs_little(run):
    # One more pod is a tenth more of 10, and two are a twenty-fifth more of 50.
    assert "safer" not in run(manifest(QUEUE), CREEPING).stderr.lower()
    result = run(manifest(QUEUE), [5 * load for load in CREEPING], "--report", "out.html")
    assert target_of(result)["averageValue"] == "100"
    assert "Safer, for 4% more replica-hours: a target of 98 per pod" in result.stderr
    assert "Its fitted part has 0% unserved and 0s short." in result.stderr and "safer, held-out part" in result.stderr


def test_a_given_spec_that_cannot_be_beaten_comes_back(run):
    given = manifest(external_metric(average_value="100"))
    assert yaml.safe_load(run(given, [1000] * 20).stdout) == given


def test_a_cpu_target_always_leaves_room_to_scale_up(run):
    assert target_of(run(manifest(cpu_metric(20)), [4400] * 20))["averageUtilization"] == 88


def window_of(result):
    return yaml.safe_load(result.stdout)["spec"]["behavior"]["scaleDown"]["stabilizationWindowSeconds"]


@pytest.mark.parametrize(
    ("own", "args", "target"),
    [
        (30, [], 80),
        (30, ["--headroom", "40%"], 60),
        (30, ["--max-utilization", "150%"], 150),
        (120, ["--initial-replicas", "99"], 120),
        (120, ["--headroom", "40%"], 60),
    ],
)
def test_a_cpu_target_keeps_headroom_below_the_request_unless_the_user_is_bolder(run, own, args, target):
    result = run(manifest(cpu_metric(own)), [600] * 20, "--request", "25", *args, margins=True)
    assert target_of(result)["averageUtilization"] == target
    assert ("less headroom" in result.stderr) == (target < own)


@pytest.mark.parametrize(("args", "window"), [([], 300), (["--least-window", "1m"], 60), (["--least-window=7m"], 420)])
def test_the_scale_down_window_is_never_under_the_least(run, args, window):
    assert window_of(run(manifest(QUEUE), [2000] * 10 + [1000] * 30, *args, margins=True)) == window


def test_a_scale_up_is_delayed_only_if_the_user_allows_it(run):
    given, blips = manifest(QUEUE), ([1000] * 9 + [1200]) * 4
    assert "scaleUp" not in run(given, blips, margins=True).stdout
    result = run(given, blips, "--slower-scale-up", margins=True)
    assert "scaleUp" in result.stdout and "Every scale-up comes 3m later." in result.stderr


def test_cpu_that_is_burnt_after_readiness_is_allowed_for(run):
    given, loads = manifest(cpu_metric(20)), [1000 * 1.04**minute for minute in range(30)]
    cold, warm = (
        run(given, loads, "--max-unserved", "0", *args) for args in (["--warmup-for", "0"], ["--warmup-for=5m"])
    )
    assert target_of(warm)["averageUtilization"] != target_of(cold)["averageUtilization"]
    assert "Assumed: a new pod burns 50 of CPU until 1m after it is ready" in run(given, loads).stderr


def test_the_period_of_a_replay_does_not_go_into_the_spec(run):
    result = run(manifest(QUEUE, syncPeriodSeconds=5), DOUBLING, "--sync-period", "60")
    assert yaml.safe_load(result.stdout)["spec"]["syncPeriodSeconds"] == 5
    assert "syncPeriod" not in result.stderr.splitlines()[-1]


def test_it_leads_with_the_saving_and_the_risk_and_ends_with_a_patch(run):
    saving, risk, *rest, patch = run(manifest(QUEUE), [1000] * 20).stderr.splitlines()
    assert "can take a sudden rise of 0%, where they could take 400%" in rest[1]
    assert saving.startswith("Saving: The tuned spec takes 80% fewer") and risk.startswith("Risk:   Unserved load")
    assert shlex.split(patch)[:6] == ["kubectl", "patch", "autoscalers.trimtab.dev", "web", "-n", "shop"]


def test_a_formula_is_tuned_and_keeps_its_inputs(run):
    named = {"type": "External", "name": "jobs", "external": {"metric": {"name": "jobs"}}}
    formula = {"type": "Formula", "formula": {"expression": "2 * jobs", "target": QUEUE["external"]["target"]}}
    result = run(manifest(named, formula), [1000] * 20)
    assert yaml.safe_load(result.stdout)["spec"]["metrics"][0] == named and target_of(result)["averageValue"] == "100"


def test_dropping_replays_early_saves_work_and_finds_as_cheap_a_spec(run, monkeypatch):
    chance, replayed, attempt = random.Random(1), [], search.Course.attempt
    loads = [(1500 + 900 * math.sin(minute / 40)) * chance.uniform(0.6, 1.4) for minute in range(540)]

    def counted(*args, **options):
        done = attempt(*args, **options)
        replayed.append(len(done.hours))
        return done

    def tuned():
        replayed.clear()
        result = run(manifest(QUEUE, syncPeriodSeconds=30), loads, margins=True)
        return result.stdout, sum(replayed)

    monkeypatch.setattr(search.Course, "attempt", counted)
    spec, work = tuned()
    monkeypatch.setattr(search, "_BRIEF", math.inf)
    same_spec, whole_work = tuned()
    assert spec == same_spec and work < 0.75 * whole_work


def test_on_a_long_trace_that_nothing_serves_the_closest_is_named(run):
    result = run(manifest(QUEUE, maxReplicas=15), DOUBLING * 6)
    assert result.exit_code == 1 and "The closest has" in result.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "name a running workload or a file"),
        (["web", "-A"], "take no name"),
        (["-A", "--capacity", "5"], "--capacity is about one workload"),
        (["web.yaml", "-n", "shop"], "is not a name"),
        (["shop/web", "-n", "shop"], "is not a name"),
        (["web", "--header", "Authorization: x"], "only to the server that --prometheus names"),
        (["web.yaml", "--trace", "load.csv"], "pass --capacity"),
    ],
)
def test_a_command_line_that_makes_no_sense_is_refused(args, cause):
    result = invoke(tune, *args)
    assert result.exit_code != 0 and cause in result.stderr


@pytest.mark.slow
def test_a_forecast_is_chosen_where_it_pays(run):
    result = run(
        manifest(QUEUE), ([200] * 50 + [600] * 10) * 13, "--max-unserved", "5%", "--holdout", "5%", "--jobs", 1
    )
    assert yaml.safe_load(result.stdout)["spec"]["forecast"] == {"leadSeconds": 180}


def test_an_hpa_comes_back_as_an_autoscaler_that_the_api_server_takes(run, api, namespace):
    behavior = {"scaleDown": {"policies": [{"type": "Pods", "value": 2, "periodSeconds": 60}]}}
    given = as_hpa(manifest(cpu_metric(), QUEUE, behavior=behavior))
    del given["spec"]["syncPeriodSeconds"]
    given["metadata"] |= {"namespace": namespace, "labels": {"team": "1e3"}, "resourceVersion": "5"}
    result = run(given, DOUBLING, "--metric", "2", "--sync-period", "60", "--max-unserved", "0")
    stored = api.create(yaml.safe_load(result.stdout), fieldValidation="Strict")
    assert stored["kind"] == "Autoscaler" and stored["metadata"]["labels"] == {"team": "1e3"}
    assert stored["spec"]["metrics"] == [cpu_metric(), external_metric(average_value="52")]
    assert stored["spec"]["behavior"]["scaleDown"]["policies"] == behavior["scaleDown"]["policies"]


@pytest.mark.parametrize(
    ("given", "loads", "args", "cause"),
    [
        (manifest(QUEUE), DOUBLING, ["--max-unserved", "0.5"], "with its sign, such as 0.5%"),
        (manifest(QUEUE), DOUBLING, ["--max-time-short", "30"], "needs a unit, such as 30m or 0.5%"),
        (manifest(QUEUE), DOUBLING, ["--holdout", "0"], "between 5% and 90%"),
        (manifest(QUEUE), DOUBLING, ["--report", "load.csv"], "is an input"),
        (manifest(QUEUE), [0] * 9 + [5], [], "has no load"),
        (manifest(QUEUE, pinnedReplicas=2), DOUBLING, [], "pinnedReplicas overrides"),
    ],
)
def test_what_cannot_be_tuned_is_refused(run, given, loads, args, cause):
    result = run(given, loads, *args)
    assert result.exit_code != 0 and result.stdout == "" and cause in result.stderr
