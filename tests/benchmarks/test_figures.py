"""The arithmetic behind the benchmarks' figures."""

import json
import math
import random
import time

import pytest

from benchmarks.fleet.audit import AuditLog, Request
from benchmarks.fleet.encodings import JSON
from benchmarks.fleet.plan import Plan
from benchmarks.fleet.report import spread
from benchmarks.fleet.samples import SCRAPE_INTERVAL, Samples
from benchmarks.fleet.scale_watch import Write
from benchmarks.fleet.shapes import REALISTIC, SMALL
from benchmarks.fleet.surges import Reactions, surge
from benchmarks.fleet.workloads import REPLICAS, TARGET_UTILIZATION, Workload
from benchmarks.soak import slope
from tests.servers.metrics import Selector


@pytest.mark.parametrize(
    ("values", "text"), [([2], "2.0"), ([3, 1, 2], "2.0 (1.0 to 3.0)"), ([None, 1, None], "> 9 (1.0 to > 9)")]
)
def test_repeats_give_their_median_and_range(values, text):
    assert spread(values, 1, "> 9") == text


def test_the_first_write_upward_is_the_reaction():
    reactions = Reactions.judge({"a": 100}, [Write(102, "a", 5, 8), Write(107, "a", 8, 10)], timeout=90)
    assert reactions == Reactions(surged=1, seconds=[2], wrong_writes=[])


@pytest.mark.parametrize(
    "write", [Write(99, "a", 5, 10), Write(101, "calm", 5, 10), Write(101, "a", 5, 4), Write(101, "a", 5, 11)]
)
def test_a_wrong_write_is_no_reaction(write):
    reactions = Reactions.judge({"a": 100}, [write], timeout=90)
    assert (reactions.missing, len(reactions.wrong_writes)) == (1, 1)


def test_workloads_that_are_late_or_silent_count_in_the_percentiles():
    writes = [Write(1, "a", 5, 10), Write(3, "b", 5, 10), Write(91, "c", 5, 10)]
    reactions = Reactions.judge(dict.fromkeys("abcd", 0), writes, timeout=90)
    assert (reactions.percentile(50), reactions.percentile(99), reactions.missing) == (3, None, 2)


@pytest.mark.parametrize("shape", [SMALL, REALISTIC])
@pytest.mark.parametrize(("due_in", "replicas"), [(3600, REPLICAS), (0, 2 * REPLICAS)])
def test_jitter_never_changes_the_right_count(shape, due_in, replicas):
    samples = Samples(shape, seed=1, jitter=True)
    for number in range(200):
        samples.add(workload := Workload(f"team-{number}", number, list(range(REPLICAS))))
        samples.set_load(workload, 2, time.monotonic() + due_in)
        pods = json.loads(samples.pod_list(workload.namespace, bool, Selector(""), JSON))["items"]
        nanocores = [int(each["usage"]["cpu"].removesuffix("n")) for pod in pods for each in pod["containers"]]
        millicores = sum(math.ceil(each / 1e6) for each in nanocores)
        utilization = 100 * millicores // (REPLICAS * sum(shape.cpu_requests.values()))
        assert math.ceil(REPLICAS * utilization / TARGET_UTILIZATION) == replicas
        assert len(set(nanocores)) == len(nanocores)


def test_a_surge_can_wait_for_the_next_renewal():
    samples, workload = Samples(SMALL, seed=1, jitter=False), Workload("team", 0, [0])
    samples.add(workload)
    asked = time.monotonic()
    [moment] = surge(samples, [workload], Plan(surge_at_renewal=True), random.Random(1)).values()
    assert moment % SCRAPE_INTERVAL == 0
    assert asked <= moment <= time.monotonic() + SCRAPE_INTERVAL


def test_each_request_falls_in_one_phase_wherever_the_mark_is(tmp_path):
    events = [
        {"verb": "get", "user": {"username": user}, "objectRef": {"resource": "deployments", "subresource": "scale"}}
        for user in ("trimtab", "controller-manager", "trimtab")
    ]
    (tmp_path / "audit.log").write_text("".join(f"{json.dumps(event)}\n" for event in events))
    log = AuditLog(tmp_path)
    for mark in range(log.mark() + 1):
        both = log.between(0, mark, "trimtab") + log.between(mark, log.mark(), "trimtab")
        assert both == [Request("get deployments/scale", None)] * 2


def test_the_slope_leaves_out_the_warm_up():
    assert slope([(0, 10), (10, 80), (20, 81), (30, 82)], warm_up=10) == pytest.approx(6)
