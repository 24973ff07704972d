"""Prometheus metrics. They are read off the reconcilers at each scrape, so a series goes when its object does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import add, attrgetter

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from trimtab.api.metric_base import WorkloadMetric
from trimtab.api.metrics import MetricSpec
from trimtab.api.reasons import Reason
from trimtab.autoscaler.outcome import problems
from trimtab.autoscaler.reconciler import AutoscalerReconciler
from trimtab.autoscaler.state import AutoscalerState
from trimtab.concurrency.work_queue import Key
from trimtab.decide.decision import Decision
from trimtab.decide.observation import Sample
from trimtab.decide.proposal import Proposal
from trimtab.jobs.reconciler import JobReconciler
from trimtab.kube.client import Client
from trimtab.operator.controller import Controller

# Some scrapers overwrite `namespace` with the controller's own, so the scaler's is given twice.
_NAME = ["namespace", "autoscaler_namespace", "autoscaler"]
_JOB_SCALER = ["namespace", "job_scaler_namespace", "job_scaler"]
_KEDA_OBJECT = ["namespace", "object_namespace", "kind", "name"]
_OF_METRIC = ["index", "type", "metric"]
_METRIC = [*_NAME, *_OF_METRIC]
_UNIT = "A percentage for a Utilization target, and per pod for an AverageValue target."
_OF_NAMESPACES = (
    ("pods", "The pods of the Autoscalers' targets."),
    ("requested_cores", "The CPU that those pods request."),
    ("requested_gpus", "The GPUs that those pods request."),
    ("autoscalers_at_cap", "Autoscalers whose metrics ask for more than the cap."),
    ("autoscalers_blocked", "Autoscalers that cannot get the replicas that they ask for."),
    ("autoscalers_idle", "Autoscalers whose replicas only the floor keeps."),
)
# A decision that is later than this is overdue. Less is the ordinary wait for a reading or a write.
_OVERDUE_AFTER = 15
_NOT_COUNTED = (Reason.FAILED_RESCALE, Reason.FAILED_CREATE_JOB, Reason.FAILED_DELETE_JOB, Reason.INVALID_JOB_TEMPLATE)


def registry(controller: Controller) -> CollectorRegistry:
    collectors = CollectorRegistry(auto_describe=True)
    collectors.register(_ControllerMetrics(controller.client, controller.autoscalers))
    collectors.register(_AutoscalerMetrics(controller.autoscalers))
    collectors.register(_JobScalerMetrics(controller.job_scalers))
    if controller.keda:
        collectors.register(_KedaMetrics(controller))
    ProcessCollector(registry=collectors)
    return collectors


def _states(reconciler: AutoscalerReconciler) -> dict[Key, AutoscalerState]:
    # Scrapes run in a thread, so that a large one delays no decision. The copy is made without letting the loop in.
    return reconciler.states.copy() if reconciler.runtime.leading() else {}


def _overdue_seconds(reconciler: AutoscalerReconciler, key: Key) -> float:
    late = max(reconciler.loop.overdue(key), reconciler.poller.overdue(key))
    return late if late > _OVERDUE_AFTER else 0.0


@dataclass(eq=False)
class _AutoscalerMetrics(Collector):
    reconciler: AutoscalerReconciler

    def collect(self) -> Iterator[Metric]:
        states = _states(self.reconciler)
        yield from _autoscalers(self.reconciler, states)
        yield from _missing_pods(states)
        yield from _namespaces(states)


@dataclass(eq=False)
class _ControllerMetrics(Collector):
    client: Client
    reconciler: AutoscalerReconciler

    def collect(self) -> Iterator[Metric]:
        reconciler, states = self.reconciler, _states(self.reconciler)
        ours, leading = reconciler.store.ours_by_namespace.total(), reconciler.runtime.leading()
        undecided = (
            max(0, ours - sum(state.report.concluded is not None for state in states.values())) if leading else 0
        )
        overdue = sum(_overdue_seconds(reconciler, key) > 0 for key in states)
        backlog = reconciler.loop.statuses.backlog
        yield GaugeMetricFamily("trimtab_leader", "1 while this process may write.", int(leading))
        yield GaugeMetricFamily("trimtab_autoscalers", "Autoscalers in this shard.", ours)
        yield GaugeMetricFamily("trimtab_autoscalers_undecided", "Autoscalers that await a first decision.", undecided)
        yield GaugeMetricFamily("trimtab_autoscalers_overdue", "Autoscalers whose next decision is overdue.", overdue)
        yield GaugeMetricFamily(
            "trimtab_loop_lag_seconds", "How late reconciles last began.", reconciler.loop.queue.lag
        )
        yield GaugeMetricFamily("trimtab_status_backlog", "Statuses with news to write.", backlog)
        yield CounterMetricFamily(
            "trimtab_decisions", "Decisions made.", reconciler.decisions + reconciler.poller.decisions
        )
        errors = CounterMetricFamily("trimtab_errors", "Failed reconciles, writes and readings.", labels=["reason"])
        for reason in Reason:
            if reason.name.startswith(("FAILED", "INVALID", "INTERNAL")) and reason not in _NOT_COUNTED:
                errors.add_metric([reason.value], reconciler.errors[reason])
        yield errors
        requests = CounterMetricFamily(
            "trimtab_api_requests", "Requests to the API server. Code 0 means no reply.", labels=["method", "code"]
        )
        for (method, code), count in list(self.client.requests.items()):
            requests.add_metric([method, str(code)], count)
        yield requests


def _autoscalers(reconciler: AutoscalerReconciler, states: dict[Key, AutoscalerState]) -> Iterator[Metric]:
    """One family at a time. For a large fleet, all of them together would take hundreds of MiB."""

    def gauge(
        name: str, text: str, rows: Iterable[tuple[Sequence[str], float | None]], labels: list[str] = _NAME
    ) -> GaugeMetricFamily:
        family = GaugeMetricFamily(f"trimtab_autoscaler_{name}", text, labels=labels)
        for row, value in rows:
            if value is not None:
                family.add_metric(row, value)
        return family

    concluded = [
        ((key.namespace, *key), state.report, outcome)
        for key, state in states.items()
        if (outcome := state.report.concluded)
    ]
    decided = [(name, decision) for name, _, outcome in concluded if (decision := outcome.decision)]
    proposed = [
        ((*name, str(index), proposal.metric.type, proposal.metric.label), proposal, decision)
        for name, decision in decided
        for index, proposal in enumerate(decision.proposals)
    ]
    ready = ((name, not problems(outcome)) for name, _, outcome in concluded)
    yield gauge("ready", "1 unless something needs a person's attention.", ready)
    overdue = (((key.namespace, *key), _overdue_seconds(reconciler, key) or None) for key in states)
    yield gauge("overdue_seconds", "How late the next decision is. Present only while it is overdue.", overdue)
    for title, text, field in (
        ("current_replicas", "The target's spec.replicas at the latest decision.", "current"),
        ("desired_replicas", "The count that was decided on.", "desired"),
        ("min_replicas", "The floor, schedules included.", "bounds.floor.replicas"),
        ("max_replicas", "The cap, schedules included.", "bounds.cap.replicas"),
    ):
        read = attrgetter(field)
        yield gauge(title, text, ((name, read(decision)) for name, decision in decided))
    limited = (
        ((*name, str(reason)), 1)
        for name, decision in decided
        for reason in (decision.stabilized_by, decision.limited_by)
        if reason not in (None, Reason.DESIRED_WITHIN_RANGE)
    )
    yield gauge("limited", "1 for each window, policy or bound that holds the count.", limited, [*_NAME, "reason"])
    values = ((labels, _comparable_value(proposal, decision)) for labels, proposal, decision in proposed)
    yield gauge("metric_value", f"A metric's latest value. {_UNIT}", values, _METRIC)
    targets = ((labels, _comparable_target(proposal)) for labels, proposal, _ in proposed)
    yield gauge("metric_target", f"A metric's target. {_UNIT}", targets, _METRIC)
    failing = ((labels, proposal.failure is not None) for labels, proposal, _ in proposed)
    yield gauge("metric_failing", "1 while a metric cannot be used.", failing, _METRIC)
    changes = CounterMetricFamily("trimtab_autoscaler_scale_changes", "Changes made.", labels=[*_NAME, "direction"])
    for name, report, _ in concluded:
        for direction in ("up", "down"):
            changes.add_metric([*name, direction], report.changes_made[direction])
    yield changes


def _missing_pods(states: dict[Key, AutoscalerState]) -> list[Metric]:
    pods = GaugeMetricFamily(
        "trimtab_autoscaler_pods", "Pods wanted, existing and ready, while too few are ready.", labels=[*_NAME, "state"]
    )
    blocked = GaugeMetricFamily(
        "trimtab_autoscaler_blocked_replicas", "Replicas that something keeps from serving.", labels=[*_NAME, "reason"]
    )
    for key, state in states.items():
        pod_count, outcome = state.report.pod_count, state.report.concluded
        if not (pod_count and pod_count.ready < pod_count.wanted and outcome and outcome.decision):
            continue
        name = [key.namespace, *key]
        for label, count in (
            ("wanted", pod_count.wanted),
            ("existing", pod_count.existing),
            ("ready", pod_count.ready),
        ):
            pods.add_metric([*name, label], count)
        if (shortfall := outcome.shortfall) and shortfall.needs_a_person:
            blocked.add_metric([*name, shortfall.reason.value], shortfall.wanted - shortfall.ready)
    return [pods, blocked]


def _namespaces(states: dict[Key, AutoscalerState]) -> list[Metric]:
    totals: dict[str, list[float]] = {}
    for key, state in states.items():
        pod_count, outcome = state.report.pod_count, state.report.concluded
        if outcome and outcome.decision:
            pods = pod_count.existing if pod_count else outcome.decision.current
            requests = pod_count.requests if pod_count else None
            asked = (pods * requests.total("cpu") / 1000, pods * requests.gpus()) if requests else (0, 0)
            own = (pods, *asked, outcome.is_at_cap, outcome.is_blocked, outcome.is_idle_at_floor)
            totals[key.namespace] = list(map(add, totals.get(key.namespace) or [0] * len(own), own))
    families = [GaugeMetricFamily(f"trimtab_namespace_{name}", text, labels=_NAME[:2]) for name, text in _OF_NAMESPACES]
    for namespace, values in totals.items():
        for family, value in zip(families, values, strict=True):
            family.add_metric([namespace, namespace], value)
    return list(families)


def _comparable_target(proposal: Proposal) -> float:
    goal = proposal.metric.block.goal
    return goal.amount if goal.form == "Utilization" else goal.amount / 1000


def _comparable_value(proposal: Proposal, decision: Decision) -> float | None:
    block = proposal.metric.block
    if proposal.amount is None or proposal.failure:
        return None
    if proposal.utilization is not None:
        return proposal.utilization
    shared = isinstance(block, WorkloadMetric) and block.goal.form == "AverageValue"
    return proposal.amount / 1000 / (max(decision.current, 1) if shared else 1)


@dataclass(eq=False)
class _JobScalerMetrics(Collector):
    reconciler: JobReconciler

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"trimtab_job_scaler_{name}", text, labels=_JOB_SCALER)

        ready = gauge("ready", "1 unless something needs a person's attention.")
        unfinished = gauge("unfinished_jobs", "Jobs that had not finished at the latest decision.")
        held_back = gauge(
            "held_back_jobs", "Jobs that the work needs, and that the cap or a back-off keeps from starting."
        )
        started = CounterMetricFamily("trimtab_job_scaler_started_jobs", "Jobs started.", labels=_JOB_SCALER)
        for key, state in (self.reconciler.states.copy() if self.reconciler.runtime.leading() else {}).items():
            labels = [key.namespace, *key]
            if state.decision or state.problems:
                ready.add_metric(labels, not state.problems)
                started.add_metric(labels, self.reconciler.started[key])
            if decision := state.decision:
                unfinished.add_metric(labels, len(decision.unfinished))
                held_back.add_metric(labels, decision.wanted - decision.starts)
        yield from (ready, unfinished, held_back, started)


@dataclass(eq=False)
class _KedaMetrics(Collector):
    controller: Controller

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"trimtab_keda_{name}", text, labels=[*_KEDA_OBJECT, *labels])

        not_served = gauge("not_served", "1 for an object whose present settings cannot be used. Absent for others.")
        in_charge = gauge("in_charge", "1 if Trimtab acts on the object, and 0 if it shadows KEDA.", "hpa")
        paused = gauge("paused", "1 while the object has a pause annotation.")
        value = gauge("trigger_value", "A trigger's latest value, for the whole workload.", *_OF_METRIC)
        active = gauge("trigger_active", "1 while a trigger is above its activation threshold.", *_OF_METRIC)
        failing = gauge("trigger_failing", "1 while a trigger cannot be read.", *_OF_METRIC)
        for each in self.controller.keda.reconcilers if self.controller.keda and self.controller.leading() else ():
            for key, outcome in each.outcomes.copy().items():
                name = [key.namespace, key.namespace, each.resource.kind, key.name]
                if outcome.fault:
                    not_served.add_metric(name, 1)
                in_charge.add_metric([*name, outcome.hpa_name], not outcome.is_kedas)
                # Until then KEDA has these series itself.
                if outcome.is_kedas:
                    continue
                paused.add_metric(name, outcome.is_paused)
                for index, (metric, sample, has_work, failure) in enumerate(self._triggers(each.resource.kind, key)):
                    labels = [*name, str(index), metric.type, metric.label]
                    failing.add_metric(labels, failure is not None)
                    active.add_metric(labels, bool(has_work))
                    if sample and not failure:
                        value.add_metric(labels, sample.amount / 1000)
        yield from (not_served, in_charge, paused, value, active, failing)

    def _triggers(self, kind: str, key: Key) -> list[tuple[MetricSpec, Sample | None, object, object]]:
        if kind == "ScaledJob":
            state = self.controller.job_scalers.states.get(key)
            demands = state.decision.demands if state and state.decision else ()
            return [(each.metric, each.sample, each.needed, each.failure) for each in demands]
        scaler = self.controller.autoscalers.states.get(key)
        decision = scaler.report.concluded.decision if scaler and scaler.report.concluded else None
        return [
            (each.metric, each.sample, each.has_work, each.failure) for each in (decision.proposals if decision else ())
        ]
