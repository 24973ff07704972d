"""What earlier releases stored keeps its meaning. tests/operator takes the same samples through the API server."""

from pathlib import Path

import pytest
import yaml
from pytest import approx

from tests.autoscaler.rig import running, until
from tests.support.core import at
from tests.support.fake_time import on_fake_time
from trimtab.api.autoscaler import AutoscalerSpec

SAMPLES = Path(__file__).parents[1] / "operator/stored/windows-and-budgets-format-1.yaml"


@pytest.mark.parametrize(
    ("name", "load", "count"),
    [("down-window", 2, 2), ("up-window", 8, 8), ("up-budget", 9, 7), ("down-budget", 1, 5)],
)
@on_fake_time
async def test_a_window_or_budget_runs_on_for_as_long_as_it_had_left(name, load, count):
    (stored,) = (each for each in yaml.safe_load_all(SAMPLES.read_text()) if each["metadata"]["name"] == name)
    status = stored["status"]
    async with running() as rig:
        rig.clock.offset = at("2100-01-01T02:19:02Z")
        web = rig.add(AutoscalerSpec.model_validate(stored["spec"]), status["currentReplicas"], **{name: load})
        status["history"]["targetUid"] = web.scale.uid
        web.store(status=status)
        await until(700)
    assert web.changes == [(approx(570, abs=6), count)]
    assert [reason for reason, _ in web.events] == ["SuccessfulRescale"]
    assert web.status["recentChanges"][:-1] == status.get("recentChanges", [])
