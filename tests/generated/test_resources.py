"""Whatever a CRD lets in gives a result or a clear error, and never another exception."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import event, given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.generated.objects import SCHEMAS, examples, resources
from tests.support.core import DOWN, NOW, pods
from trimtab.api.job_scaler import JobScalerStatus
from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.model import describe_errors
from trimtab.autoscaler import status as autoscaler_status
from trimtab.autoscaler.outcome import Outcome
from trimtab.autoscaler.store import status_of
from trimtab.decide import storage
from trimtab.decide.core import decide
from trimtab.decide.forecast.archive import Archive
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.jobs import Failures, Job, decide_jobs
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.overrides import Override
from trimtab.decide.policy import combined, with_defaults
from trimtab.jobs import status as job_status
from trimtab.manifests.files import parse_manifests
from trimtab.tools.validate import objects
from trimtab.tools.views import costs
from trimtab.tools.views.assessment import Assessment
from trimtab.tools.views.explanation import explanation_lines
from trimtab.tools.views.fleet import fleet_lines
from trimtab.tools.views.overrides import in_force, override_lines

MODELS = {kind: each.spec for kind, each in objects.resources().items()}
OBJECTS = {kind: resources(kind, MODELS[kind]) for kind in SCHEMAS}
AMOUNTS = st.sampled_from([0, 1, 1000, 123_456, 10**21, None])
COUNTS = st.sampled_from([0, 1, 4, 2**31 - 1])
POLICIES = st.none() | OBJECTS["AutoscalerPolicy"]
OVERRIDES = st.sampled_from([None, None, None, ("Freeze", None), ("FreezeScaleDown", None), ("Pin", 2**31 - 1)])


def parsed(body):
    try:
        spec = MODELS[body["kind"]].model_validate(body["spec"])
    except ValidationError as error:
        assert describe_errors(error, "spec").startswith("spec")
        spec = None
    event(f"{body['kind']} is valid", spec is not None)
    return spec


def imposed(policy, override):
    spec = policy and parsed(policy)
    held = override and Override(override[0], "shop/hold", 253402300799, "why", "ana", override[1])
    return {"policy": combined({"all": spec}) if spec else None, "override": held}


def reading(metric, amount, now, names=()):
    if amount is None:
        return DOWN
    sample = Sample(amount, now, 60)
    return sample if isinstance(metric.block, WorkloadMetric) else dict.fromkeys(names, sample)


def check_views(body):
    it = Assessment(body, datetime.fromtimestamp(NOW, UTC))
    lines = explanation_lines(it, 80) + fleet_lines([it], 80, namespaces=True, notices=override_lines([], [it]))
    if body["kind"] == "Autoscaler":
        namespaces = costs.by_namespace([it])
        lines += costs.report_lines(namespaces) + costs.page(namespaces, [], it.now).split("\n")
        json.dumps(costs.report_json(namespaces), allow_nan=False)
    json.dumps(it.to_json(), allow_nan=False)
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("kind", sorted(SCHEMAS))
@examples(15)
@given(data=st.data())
def test_validate_finds_a_fault_in_whatever_the_controller_refuses(kind, data):
    body = data.draw(OBJECTS[kind])
    faults = objects.validate(parse_manifests(json.dumps(body), "in"), NOW).faults
    assert all(fault.startswith("in:") for fault in faults)
    assert parsed(body) or faults


@examples(100)
@given(OBJECTS["Autoscaler"], POLICIES, OVERRIDES, COUNTS, st.lists(AMOUNTS, min_size=3, max_size=3))
def test_an_autoscaler_is_decided_and_shown(body, policy, override, replicas, amounts):
    check_views(body)
    if not (spec := parsed(body)):
        return
    controls = imposed(policy, override)
    spec = with_defaults(spec, controls["policy"], 5)
    stored = SimpleNamespace(spec=SimpleNamespace(valid=spec), status_json=json.dumps(body.get("status", {})).encode())
    status, uid = status_of(stored), body.get("status", {}).get("history", {}).get("targetUid", "")
    try:
        history = status.history and storage.restore(status.history, NOW)
        storage.unreported_change(status, uid, replicas)
    except storage.CorruptHistoryError:
        history = storage.salvage(status, spec, uid, NOW)

    forecaster = Forecaster(spec) if spec.forecast else None
    for now, amount in zip((NOW, NOW + 20, NOW + 4000), amounts, strict=True):
        made, _ = pods(*[None] * min(replicas, 4), now=now)
        readings = [reading(each, amount, now, [pod.name for pod in made]) for each in spec.effective_metrics]
        seen = Observation(replicas, readings, made, target_uid=uid, **controls)
        decision, history = decide(spec, seen, history, now, 5, forecaster)
        assert 0 <= decision.desired < 2**31
        if change := decision.change:
            history, replicas = history.with_change(change), decision.desired
        outcome = Outcome(1, decision, history=history)
        written = autoscaler_status.render(stored, outcome, (), None, "", now).to_json()
        stored.status_json = json.dumps(written).encode()
    check_views(body | {"status": written})


@examples(50)
@given(OBJECTS["JobScaler"], POLICIES, OVERRIDES, AMOUNTS, st.integers(0, 3))
def test_a_job_scaler_is_decided_and_shown(body, policy, override, amount, running):
    check_views(body)
    if not (spec := parsed(body)):
        return
    controls = imposed(policy, override)
    spec = with_defaults(spec, controls["policy"], 5)
    readings = [reading(each, amount, NOW) for each in spec.effective_metrics]
    jobs = [Job(f"job-{number}", NOW - 100) for number in range(running)]
    decision = decide_jobs(spec, readings, jobs, "", Failures(), NOW, **controls)
    assert 0 <= running + decision.starts < 2**31
    previous, problems = JobScalerStatus(), job_status.problems_of(decision)
    with suppress(ValidationError):
        previous = JobScalerStatus.model_validate(body.get("status", {}))
    check_views(body | {"status": job_status.render(previous, 1, decision, problems, decision.starts, 0, NOW)})


@examples(30)
@given(OBJECTS["ScalingOverride"])
def test_an_override_is_shown(body):
    assert all(line.isprintable() for line in override_lines(in_force([body]), []))


@examples(30)
@given(OBJECTS["DemandHistory"])
def test_a_damaged_demand_history_is_discarded_with_a_reason(body):
    if spec := parsed(body):
        archive = Archive()
        assert archive.take_in(spec.series, {}, int(NOW // 60)) is None
        assert len(archive.take_discarded()) == len(spec.series)
