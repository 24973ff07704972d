"""What the metrics APIs should answer, and what they were asked."""

import re
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL

_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")
_TERM = re.compile(
    r"!\s*(?P<absent>[\w./-]+)"
    r"|(?P<key>[\w./-]+)(\s*(?P<operator>==?|!=)\s*(?P<value>[\w.-]*)|\s+(?P<set>in|notin)\s*\((?P<values>[\w.\s,-]*)\))?"
)
MetricsApi = Literal["resource", "custom", "external"]
Labels = Mapping[str, str]
Value = str | int | float  # sent as text, unchecked, so that tests can send nonsense


class _Term(NamedTuple):
    key: str
    values: frozenset[str] | None  # None: any value
    negated: bool

    def matches(self, labels: Mapping[str, str]) -> bool:
        return (self.key in labels and (self.values is None or labels[self.key] in self.values)) != self.negated


class Selector:
    def __init__(self, text: str) -> None:
        self._terms = [_parse(term.strip()) for term in _COMMA_OUTSIDE_PARENTHESES.split(text)] if text else []

    @property
    def keys(self) -> set[str]:
        return {term.key for term in self._terms}

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(term.matches(labels) for term in self._terms)

    def required_values(self, key: str) -> frozenset[str] | None:
        """The values of which `key` must have one, if the selector says so."""
        return next((term.values for term in self._terms if term.key == key and not term.negated), None)


def _parse(text: str) -> _Term:
    if not (term := _TERM.fullmatch(text)):
        raise ValueError(f"unable to parse requirement {text!r}")
    if term["operator"]:
        return _Term(term["key"], frozenset([term["value"]]), term["operator"] == "!=")
    if term["set"]:
        return _Term(term["key"], frozenset(map(str.strip, term["values"].split(","))), term["set"] == "notin")
    return _Term(term["key"] or term["absent"], None, bool(term["absent"]))


class Timing(NamedTuple):
    timestamp: datetime | None
    window: float | None


class PodSample(NamedTuple):
    name: str
    labels: Labels
    containers: Mapping[str, Mapping[str, Value]]
    timing: Timing


class CustomSample(NamedTuple):
    described: Object
    labels: Labels
    value: Value
    metric_labels: Labels
    timing: Timing


class ExternalSample(NamedTuple):
    labels: Labels
    value: Value
    timing: Timing


class _Load(NamedTuple):
    cores: float
    timing: Timing


class Request(NamedTuple):
    time: float  # since the epoch
    user: str
    api: MetricsApi
    namespace: str | None  # None: all of them
    metric: str | None
    path: str
    query: Mapping[str, str]


@dataclass(eq=False)
class Fault:
    namespace: str | None
    api: MetricsApi | None
    metric: str | None
    status: int
    body: str | bytes | None
    headers: Mapping[str, str]
    hang: bool
    active: bool = True

    def clear(self) -> None:
        """Stop failing. Requests that hang get their ordinary answer."""
        self.active = False

    def strikes(self, request: Request) -> bool:
        return (
            self.active
            and (None in (self.namespace, request.namespace) or self.namespace == request.namespace)
            and self.api in (None, request.api)
            and self.metric in (None, request.metric)
        )


@dataclass
class NamespaceMetrics:
    pods: dict[str, PodSample] = field(default_factory=dict)
    loads: dict[str, _Load] = field(default_factory=dict)
    # By (resource, metric), then by the object's name and the series' labels.
    custom: dict[tuple[str, str], dict[object, CustomSample]] = field(default_factory=dict)
    external: dict[str, list[ExternalSample]] = field(default_factory=dict)


class Metrics:
    """Set values here, and the metrics APIs serve them. Hold `lock` to change several as one.

    Without a `timestamp` a sample is always fresh. Without a `window` (seconds) it has `default_window`; custom and
    external samples with a window of 0 carry none. A pod need not exist to have a sample.
    """

    def __init__(self, pods: PodWatch) -> None:
        self.default_window: float = 1
        self.lock = threading.RLock()
        self.namespaces: defaultdict[str, NamespaceMetrics] = defaultdict(NamespaceMetrics)
        self._pods = pods
        self._faults: list[Fault] = []
        self._requests: deque[Request] = deque(maxlen=200_000)

    def set_usage(
        self,
        pod: Object,
        cpu: Value | None = None,
        memory: Value | None = None,
        *,
        containers: Mapping[str, Mapping[str, Value]] | None = None,
        timestamp: datetime | None = None,
        window: float | None = None,
    ) -> None:
        """Set the usage of a pod's first container, or with `containers={"app": {"cpu": "1"}}` of any."""
        if containers is None:
            usage = {name: value for name, value in (("cpu", cpu), ("memory", memory)) if value is not None}
            containers = {pod["spec"]["containers"][0]["name"]: usage}
        metadata = pod["metadata"]
        sample = PodSample(metadata["name"], metadata.get("labels", {}), containers, Timing(timestamp, window))
        with self.lock:
            self.namespaces[metadata["namespace"]].pods[sample.name] = sample

    def remove_usage(self, pod: Object) -> None:
        with self.lock:
            self.namespaces[pod["metadata"]["namespace"]].pods.pop(pod["metadata"]["name"], None)

    def set_cpu_load(
        self,
        namespace: str,
        workload: str,
        cores: float,
        *,
        timestamp: datetime | None = None,
        window: float | None = None,
    ) -> None:
        """Spread a total over whichever pods labelled app=WORKLOAD are ready at each request. `set_usage` wins."""
        with self.lock:
            self.namespaces[namespace].loads[workload] = _Load(cores, Timing(timestamp, window))

    def set_custom(
        self,
        described: Object,
        metric: str,
        value: Value,
        *,
        resource: str | None = None,
        metric_labels: Labels | None = None,
        timestamp: datetime | None = None,
        window: float | None = None,
    ) -> None:
        """Set a metric of a pod or any other object. Name its `resource` ("things.example.com") if irregular."""
        metadata, metric_labels = described["metadata"], metric_labels or {}
        namespace = metadata.get("namespace") or metadata["name"]  # a Namespace's metrics are in itself
        identity = {"kind": described["kind"], "apiVersion": described["apiVersion"], "name": metadata["name"]}
        reference = {**identity, "namespace": metadata.get("namespace", "")}
        sample = CustomSample(reference, metadata.get("labels", {}), value, metric_labels, Timing(timestamp, window))
        with self.lock:
            series = self.namespaces[namespace].custom.setdefault((resource or _resource_of(described), metric), {})
            series[metadata["name"], frozenset(metric_labels.items())] = sample

    def set_external(
        self,
        namespace: str,
        metric: str,
        values: Value | Sequence[Value | tuple[Labels, Value]],
        *,
        timestamp: datetime | None = None,
        window: float | None = None,
    ) -> None:
        """Replace a metric's series: one value, or a list of values or of (labels, value) pairs."""
        series = [values] if isinstance(values, str | int | float) else values
        pairs = [each if isinstance(each, tuple) else ({}, each) for each in series]
        samples = [ExternalSample(labels, value, Timing(timestamp, window)) for labels, value in pairs]
        with self.lock:
            self.namespaces[namespace].external[metric] = samples

    def fail(
        self,
        namespace: str | None,
        api: MetricsApi | None = None,
        metric: str | None = None,
        *,
        status: int | None = None,
        body: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        hang: bool = False,
    ) -> Fault:
        """Answer with an error (500 by default), with a raw `body` (200 by default), or not at all, until cleared.

        None matches anything. A list of all namespaces meets the faults of each.
        """
        fault = Fault(namespace, api, metric, status or (500 if body is None else 200), body, headers or {}, hang)
        with self.lock:
            self._faults = [fault, *(earlier for earlier in self._faults if earlier.active)]
        return fault

    def clear(self, namespace: str | None) -> None:
        """Forget a namespace's values and faults; with None, the faults that are not tied to a namespace."""
        with self.lock:
            if namespace:
                self.namespaces.pop(namespace, None)
            for fault in self._faults:
                if fault.namespace == namespace:
                    fault.clear()

    def requests(self, namespace: str | None = None, api: MetricsApi | None = None) -> list[Request]:
        """The latest requests, oldest first. Those for a namespace include the lists of all namespaces."""
        with self.lock:
            return [
                request
                for request in self._requests
                if (namespace is None or request.namespace in (namespace, None)) and api in (None, request.api)
            ]

    def receive(self, request: Request) -> Fault | None:
        with self.lock:
            self._requests.append(request)
            return next((fault for fault in self._faults if fault.strikes(request)), None)

    def pod_samples(self, namespace: str, selector: Selector) -> Iterator[PodSample]:
        held = self.namespaces.get(namespace) or NamespaceMetrics()
        yield from (sample for sample in held.pods.values() if selector.matches(sample.labels))
        for workload in selector.required_values(WORKLOAD_LABEL) or held.loads:
            if not (load := held.loads.get(workload)):
                continue
            ready = [pod for pod in self._pods.of_workload(namespace, workload) if pod.ready]
            for pod in ready:
                if pod.name not in held.pods and selector.matches(pod.labels):
                    share = f"{round(load.cores * 1e9 / len(ready) / len(pod.containers))}n"
                    usage = {container: {"cpu": share, "memory": "64Mi"} for container in pod.containers}
                    yield PodSample(pod.name, pod.labels, usage, load.timing)


def _resource_of(described: Object) -> str:
    kind, group = described["kind"].lower(), described["apiVersion"].rpartition("/")[0]
    plural = f"{kind}es" if kind.endswith("s") else f"{kind}s"
    return f"{plural}.{group}" if group else plural
