"""Where a replay's figures could be taken for more than they are."""

from collections.abc import Iterator, Sequence

import numpy as np

from trimtab.api.metrics import ResourceMetric
from trimtab.manifests import is_hpa
from trimtab.simulate.meter import is_latency, replayed_metric, sampler_for, saturates, target_load
from trimtab.simulate.output.words import amount, duration
from trimtab.simulate.replay import Replay, period_of
from trimtab.simulate.subjects import Subject
from trimtab.simulate.trace import Trace
from trimtab.simulate.workload import Workload


def about_trace(trace: Trace) -> Iterator[str]:
    if len(trace.values) >= 100 and np.mean(np.diff(trace.values) > 0) > 0.95:
        yield "the values hardly ever stop rising; if they are a counter's, export its rate instead"
    if len(gaps := trace.gaps()):
        yield (
            f"the last value is held through gaps in the trace: {len(gaps):,}, "
            f"the longest with {duration(gaps.max())} between samples"
        )


def about_specs(subjects: Sequence[Subject], workload: Workload) -> Iterator[str]:
    for subject in subjects:
        yield from (f"{subject.label}: {caveat}" for caveat in _about_spec(subject, workload))
    blocks = [replayed_metric(subject.spec) for subject in subjects]
    with_units = sorted({block.label for block in blocks if block and block.goal.form == "AverageValue"})
    if len(with_units) > 1:
        yield f"the one trace stands for different metrics, which must share its unit: {'; '.join(with_units)}"


def about_result(label: str, done: Replay) -> Iterator[str]:
    most = done.spec.max_replicas
    if done.trace.values.min() > most * done.workload.capacity:
        yield f"{label}: the load is never within reach of {most} pods; check that --capacity has the trace's unit"
    if saturates(replayed_metric(done.spec), done.workload) and done.score().unserved:
        yield (
            f"{label}: an overloaded pod shows no more CPU than its capacity, so a large rise is met in several steps"
            + ("" if done.workload.request else "; if pods may use more than they request, pass --request")
        )
    outlook = done.last_outlook
    if done.spec.forecast and not done.forecast_led:
        yield f"{label}: the forecast never set the count" + (f"; at the end, {outlook.grounds}" if outlook else "")


def _about_spec(subject: Subject, workload: Workload) -> Iterator[str]:
    spec, block = subject.spec, replayed_metric(subject.spec)
    if is_hpa(subject.given.manifest):
        yield f"the HPA's spec is replayed as Trimtab would run it, with a decision every {period_of(spec)} s"
    if spec.mode != "Active":
        yield f"its mode is {spec.mode}, and it is replayed as if Active"
    elif spec.pinned_replicas is not None:
        yield f"pinnedReplicas holds it at {spec.pinned_replicas}, whatever the load"
    if workload.initial_replicas == 0 and spec.min_replicas > 0:
        yield "a target that starts at 0 replicas stays there, unless minReplicas is 0"
    if block is None:
        return
    if len(subject.given.spec.effective_metrics) > 1:
        yield f"only {block.label} is replayed; the other metrics could add replicas"
    if isinstance(block, ResourceMetric) and block.name == "memory":
        yield "memory is replayed as a total that spreads over the pods, which few programs' memory does"
    if workload.sampling.window is None and (sampler := sampler_for(block, workload.sampling)):
        yield f"CPU samples are taken to cover {duration(sampler.window)}; if yours do not, pass --sample-window"
    if is_latency(block):
        yield "latency is replayed as that of a single queue, which rises steeply as the pods near their capacity"
    target = target_load(block, workload)
    against = f"its target is {amount(target)} per pod, and a pod serves {amount(workload.capacity)}"
    if saturates(block, workload) and target * (1 + spec.up.tolerance) >= workload.capacity:
        yield (
            f"{against}, so even a pod at its limit is within tolerance and CPU never adds replicas; "
            "if pods may use more than they request, pass --request"
        )
    elif target > workload.capacity:
        yield f"{against}, so pods are overloaded even on target; check the unit of --capacity"
    elif target < workload.capacity / 50:
        yield f"{against}, so pods are nearly idle on target; check the unit of --capacity"
