"""Takes a batch of situations through their steps, on both controllers at once.

Between steps both autoscalers point at nothing, so neither ever sees half of a step's inputs. Within a step the inputs
stand still, and what is compared is where each side comes to rest.
"""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tests.differential.expected import Expectation, Model
from tests.differential.situations import OVERHEAD, POD_STATES, RUNTIME_CLASS, Situation, Step
from tests.differential.twins import PATIENCE, SIDES, Answer, Twins, answer_of, is_at_rest, wait_for_caches
from tests.support.builders import HOLD_FINALIZER, ago
from tests.support.waiting import eventually

_SCALERS = ("/apis/autoscaling/v2/horizontalpodautoscalers", "/apis/trimtab.dev/v1alpha1/autoscalers")
# A reading covers 1 s and its timestamp is rounded down, so it may predate a change for 2 s.
_READINGS_ARE_NEW_AFTER = 3
_OURS, _THEIRS = {"lane": "ours"}, {"lane": "theirs"}


class Result(NamedTuple):
    step: Step
    hpa: Answer
    trimtab: Answer
    expected: Expectation

    @property
    def excuse(self):
        """The departure for which the HPA's answer may differ. The count must be the expected one regardless."""
        return self.expected.departure

    @property
    def differs(self):
        return self.trimtab.replicas != self.expected.replicas or (self.excuse is None and self.hpa != self.trimtab)


class Run:
    """One situation on the cluster."""

    def __init__(self, cluster, seed):
        self.situation = Situation(seed)
        self.twins = Twins(cluster, f"seed-{seed}", self.situation.first_replicas)
        self.results = []
        self.expected, self._model = None, Model(self.situation)
        self._pods = []
        self._serial = itertools.count()

    @property
    def is_over(self):
        last = self.results[-1]
        return len(self.results) == self.situation.length or bool(last.excuse) or last.differs

    def stage(self):
        replicas = self.results[-1].hpa.replicas if self.results else self.situation.first_replicas
        step = self.situation.next_step(replicas)
        self.expected = self._model.expect()
        if step.by_hand:
            self.twins.scale_by_hand(step.replicas)
            self.twins.report_replicas(step.replicas)
        self.twins.metrics.clear(self.twins.namespace)
        self._replace_pods([pod.state for pod in step.pods])
        for (_, stored), pod in zip(self._pods, step.pods, strict=True):
            self._publish_pod(stored, pod)
        for metric in self.situation.metrics:
            if metric.name in step.series:
                self._publish_series(metric, [f"{amount}m" for amount in step.series[metric.name]])

    def begin(self):
        self.twins.autoscale(**self.situation.steps[-1].spec)

    def result(self, scalers, counts):
        hpa, trimtab = (self._comparable(answer_of(each), count) for each, count in zip(scalers, counts, strict=True))
        return Result(self.situation.steps[-1], hpa, trimtab, self.expected)

    def conclude(self, result):
        self.results.append(result)
        if self.is_over:
            self.twins.stop_autoscaling()
            self.twins.metrics.clear(self.twins.namespace)
        else:
            self.twins.detach()

    def _comparable(self, answer, count):
        readings = answer.readings
        if count == 0:
            # An average over no replicas: the HPA shows garbage, and we show the total.
            pairs = zip(self.situation.metrics, readings, strict=False)
            readings = tuple(bool(reading) if metric.divides_a_total else reading for metric, reading in pairs)
        # A cycle that fails leaves ScalingLimited alone, and either side may skip the status of the one before it.
        has_woken = any(step.replicas == 0 for step in self.situation.steps)
        limited = None if has_woken and answer.active != "ValidMetricFound" else answer.limited
        return answer._replace(replicas=count, readings=readings, limited=limited)

    def _replace_pods(self, states):
        """Ready pods stay from step to step. The others are made anew, so that the young ones are young."""
        api, spare = self.twins.api, [stored for state, stored in self._pods if state == "ready"]
        gone = [stored for state, stored in self._pods if state != "ready"]
        self._pods = [(state, spare.pop() if state == "ready" and spare else self._add_pod(state)) for state in states]
        for stored in gone + spare:
            if HOLD_FINALIZER in stored["metadata"].get("finalizers", ()):
                api.patch(stored, {"metadata": {"finalizers": None}})
            else:
                api.delete(stored)

    def _add_pod(self, state):
        return self.twins.add_pod(f"web-{next(self._serial)}", **self.situation.pod_options(), **POD_STATES[state])

    def _publish_pod(self, stored, pod):
        metrics = self.twins.metrics
        if any(pod.usage.values()):
            timing = {"timestamp": ago(10), "window": 600} if pod.state == "just-ready" else {}
            metrics.set_usage(stored, containers=pod.usage, **timing)
        for name, amount in pod.custom.items():
            metrics.set_custom(stored, name, f"{amount}m", metric_labels=_OURS)

    def _publish_series(self, metric, values):
        metrics, namespace = self.twins.metrics, self.twins.namespace
        series = [(_OURS, value) for value in values] + [(_THEIRS, "999")] * metric.has_selector
        if metric.type == "External":
            metrics.set_external(namespace, metric.name, series)
            return
        is_namespace = metric.described["kind"] == "Namespace"
        metadata = {"name": namespace} if is_namespace else {"name": metric.described["name"], "namespace": namespace}
        for labels, value in series:
            metrics.set_custom(metric.described | {"metadata": metadata}, metric.name, value, metric_labels=labels)


def compare(cluster, seeds, *, grace=40):
    """Run these situations. Two sides at rest that still differ after `grace` seconds without news disagree."""
    runtime_class = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": RUNTIME_CLASS}}
    overhead = {"cpu": f"{OVERHEAD['cpu']}m", "memory": f"{OVERHEAD['memory']}Mi"}
    cluster.api.apply(runtime_class | {"handler": "vm", "overhead": {"podFixed": overhead}})
    with ThreadPoolExecutor(8) as pool:
        runs = going = list(pool.map(lambda seed: Run(cluster, seed), seeds))
        rested_at = float("-inf")
        while going:
            list(pool.map(Run.stage, going))
            wait_for_caches(cluster, f"marker-{seeds[0]}-{len(going[0].results)}")
            time.sleep(max(0, rested_at + _READINGS_ARE_NEW_AFTER - time.monotonic()))
            list(pool.map(Run.begin, going))
            _wait_for_rest(cluster.api, pool, going, grace)
            rested_at = time.monotonic()
            going = [run for run in going if not run.is_over]
            eventually(lambda: _still_attached(cluster.api), [], timeout=PATIENCE, interval=0.5)
    return runs


def _still_attached(api):
    scalers = (scaler for path in _SCALERS for scaler in api.list(path))
    return [scaler["metadata"]["namespace"] for scaler in scalers if answer_of(scaler).able != "FailedGetScale"]


def _wait_for_rest(api, pool, runs, grace):
    waiting, news_at = {run.twins.namespace: run for run in runs}, time.monotonic()
    while waiting:
        time.sleep(1)
        scalers = {_key(scaler): scaler for path in _SCALERS for scaler in api.list(path)}
        silence = time.monotonic() - news_at

        def look(run, scalers=scalers, silence=silence):
            pair = [scalers[run.twins.namespace, side] for side in SIDES]
            # In an excused step the HPA need not come to rest: it can swing between 0 and 3 for ever.
            is_moving = not all(map(is_at_rest, pair[1:] if run.expected.departure else pair))
            if is_moving and silence < 5 * grace:
                return False
            targets = [api.get(target) for target in run.twins.targets]
            counts = [target["spec"]["replicas"] for target in targets]
            if targets[0]["status"].get("replicas", 0) != counts[0]:
                run.twins.report_replicas(counts[0])
            result = run.result(pair, counts)
            assert result.differs or not is_moving, f"{run.twins.namespace} never came to rest: {result}"
            if result.differs and silence < grace:
                return False
            run.conclude(result)
            return True

        done = list(itertools.compress(waiting, list(pool.map(look, waiting.values()))))
        for namespace in done:
            del waiting[namespace]
        if done:
            news_at = time.monotonic()


def _key(item):
    return item["metadata"]["namespace"], item["metadata"]["name"]


def describe(run):
    result = run.results[-1]
    lines = [f"seed {run.situation.seed}, pods of shape {run.situation.shape}: {run.situation.metrics}"]
    for each in run.results:
        spec = {key: value for key, value in each.step.spec.items() if key != "metrics"}
        states = [pod.state for pod in each.step.pods]
        origin = f"{each.step.replicas}{' (by hand)' * each.step.by_hand}"
        lines.append(f"  from {origin} to {each.hpa.replicas}: {spec} {states} {each.step.series}")
    return "\n".join([*lines, f"  HPA:     {result.hpa}", f"  Trimtab: {result.trimtab}", f"  {result.expected}"])
