"""Fixed seeds of the simulation. `make chaos` runs fresh ones."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from tests.simulation.faults import FAULTS
from tests.simulation.fleet import Fleet
from tests.simulation.simulation import compare_with_plain_loop, simulate
from tests.support.chart import ROOT

pytestmark = pytest.mark.slow
# Each has found a fault in the controller. test_found.py has the causes.
FINDERS = [14, 17, 1213, 1261, 1338]


def test_every_invariant_holds_under_every_fault():
    faults, judged = Counter(), Counter()
    for seed in range(8):
        run = simulate(seed)
        faults, judged = faults + run.faults, judged + run.judged
    assert set(faults) == {fault.__name__ for fault in FAULTS}
    assert min(judged.values()) >= 20


def test_every_invariant_holds_while_a_rationed_source_fails():
    log = "\n".join(simulate(0, minutes=15, faults=[], edits=[Fleet.fail_a_source]).log)
    assert "HTTP 503" in log and "Datadog is down" in log
    assert "the service is limiting our requests" in log


@pytest.mark.parametrize("seed", FINDERS)
def test_a_seed_that_once_failed_passes(seed):
    assert simulate(seed).faults


@pytest.mark.parametrize("seed", [3, 5])
def test_with_no_faults_the_shortcuts_change_nothing(seed):
    assert compare_with_plain_loop(seed).judged["a shortcut changes nothing"] >= 20


def test_a_seed_replays_exactly_in_another_process():
    """Here other seeds have run before it, and strings hash differently."""
    simulate(1, minutes=5)
    command = [sys.executable, "-m", "tests.simulation", "--log", "2"]
    env = os.environ | {"PYTHONHASHSEED": "1"}
    there = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=True).stdout
    assert there.partition("\nFaults: ")[0] == "\n".join(simulate(2).log)
