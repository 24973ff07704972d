"""The load that a running workload has had: from Prometheus, or from its DemandHistory.

No Secret is read, and no address that an object names is called. A Prometheus in the cluster is asked through the API
server, with the user's own rights. Any other is asked only if the user names it.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, median
from typing import NamedTuple
from urllib.parse import quote, urlencode

import numpy as np
from yarl import URL

from trimtab.api import API_VERSION, GROUP
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.forecast import FORMAT, DemandHistorySpec
from trimtab.api.kinds.prometheus import PrometheusMetric, PrometheusSource
from trimtab.api.kinds.prometheus_pods import PrometheusPodsMetric
from trimtab.api.metric_base import Metric
from trimtab.api.metric_source import covers
from trimtab.api.metrics import ContainerResourceMetric, ObjectReference
from trimtab.api.pod import Pod
from trimtab.decide.forecast.archive import unpack
from trimtab.decide.forecast.load import demand_key
from trimtab.decide.forecast.series import decode
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.kinds.prometheus.answers import Result
from trimtab.sources.languages.promql import confine
from trimtab.sources.network.http_endpoint import HttpReply
from trimtab.sources.replies import ReadError
from trimtab.tools.kubectl import Json, Kubectl, KubectlError
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.inputs import ReplayOptions, about_length, from_file, times_asked
from trimtab.tools.simulate.prometheus_trace import SECONDS_PER_PAGE, Server, query_points, query_trace, server_at
from trimtab.tools.simulate.trace import Burn, Trace
from trimtab.tools.simulate.workload import is_cpu

# The letters of a template's hash and of a pod's random suffix, and the most that precedes that suffix.
_RANDOM, _LONGEST_PREFIX = "[bcdfghjklmnpqrstvwxz2456789]", 58
_SERVICE = re.compile(r"(?P<name>[-a-z0-9]+)(\.(?P<namespace>[-a-z0-9]+)(\.svc(\.[-.a-z0-9]*)?)?)?")
# A source with any other setting has a login or a tenant's header, which the API server does not pass on.
_WITHOUT_LOGIN = {"url", "namespaceLabel", "batchQueries", "queryParameters", "tls"}
# Of the Prometheus Operator's Services, and of the community's chart.
_PROMETHEUS_LABELS = (
    "operated-prometheus=true",
    "app.kubernetes.io/name=prometheus,app.kubernetes.io/component=server",
)
_MOST_SERVERS = 5
# A new pod is watched for so long, and its use in the second half is taken for its share of the load.
_WARMUP_WATCHED, _WARMUP_STEP, _PODS_WATCHED = 600, 15, 3
_BURNING = 1.3
_NAME_A_SERVER = "pass --prometheus URL, after kubectl port-forward if need be"


class ThroughApiServer(Prometheus):
    def __init__(self, kubectl: Kubectl, path: str, parameters: Mapping[str, str]) -> None:
        # Nothing is sent to this address.
        super().__init__(PrometheusSource(url="http://prometheus.invalid"), Setup(SECONDS_PER_PAGE))
        self._kubectl, self._path, self._parameters = kubectl.in_namespace(None), path, parameters

    async def _ask(self, endpoint: str, **parameters: str) -> Result:
        path = f"{self._path}/api/v1/{endpoint}?{urlencode({**self._parameters, **parameters})}"
        try:
            body = self._kubectl.run("get", [], {"raw": path, "request-timeout": f"{SECONDS_PER_PAGE}s"})
        except KubectlError as error:
            raise ReadError(error.message[:300]) from None
        return Result.of(HttpReply(200, bytearray(body)))


class Route(NamedTuple):
    """A way to a Prometheus."""

    name: str
    server: Server
    namespace_label: str | None = None


class Recorded(NamedTuple):
    trace: Trace
    # In words.
    origin: str
    remarks: list[str]
    route: Route | None = None


@dataclass
class Recordings:
    """Looks for the load of the workloads in one namespace."""

    kubectl: Kubectl
    namespace: str
    options: ReplayOptions
    # By name, the blocks of the sources that KEDA's objects would be given, and which are not in the cluster.
    translated: dict[str, Json] = field(default_factory=dict)

    def find(self, name: str, spec: AutoscalerSpec, pods: Sequence[Pod]) -> Recorded:
        """`spec` has one metric."""
        options, remarks, faults = self.options, list[str](), list[str]()
        if options.trace:
            trace, origin = from_file(options, remarks)
            return Recorded(trace, origin, remarks)
        block = spec.effective_metrics[0].block
        try:
            query = options.query or self._query(block, spec.scale_target_ref, pods)
            # No pod has a series while the workload sleeps.
            is_zero = block.when_empty == "Zero" if isinstance(block, PrometheusMetric) else spec.min_replicas == 0
            for route in self._routes(block, faults):
                try:
                    asked = self._confined(query, route)
                    trace = query_trace(route.server, asked, times_asked(options), empty_is_zero=is_zero)
                except SimulationError as error:
                    faults.append(f"{route.name}: {str(error).removeprefix('Prometheus: ')}")
                    continue
                return Recorded(trace, f"{route.name}, by the query {asked}", [*about_length(trace, options)], route)
            faults.append(f"the query was {query}" if options.prometheus else _NAME_A_SERVER)
        except SimulationError as error:
            faults.append(str(error))
        if not (options.prometheus or options.query) and (history := self._history(name, spec)):
            what = f"the DemandHistory {name}"
            return Recorded(history, f"{what}, which has each minute's peak", [*about_length(history, options, what)])
        raise SimulationError("\n  ".join([f"found no recorded load for {block.label}:", *faults]))

    def warmup(self, route: Route, block: Metric, pods: Sequence[Pod]) -> Burn | None:
        """The CPU that the newest pods used after they were ready, beyond what they settled at."""
        burns, ready = [], sorted(((pod.ready_changed_at, pod.name) for pod in pods if not pod.restarted), reverse=True)
        times = times_asked(self.options)
        recorded = [(at, name) for at, name in ready if times.start < at < times.stop - _WARMUP_WATCHED]
        for at, name in recorded[:_PODS_WATCHED]:
            query = self._cpu(block, name.replace(".", "[.]"), "irate", 120)
            with suppress(SimulationError):
                watched = range(round(at) + _WARMUP_STEP, round(at) + _WARMUP_WATCHED, _WARMUP_STEP)
                used = np.array(
                    [value for _, value in query_points(route.server, self._confined(query, route), watched)]
                )
                if len(used) < 0.8 * len(watched) or np.isnan(used).any():
                    continue
                settled = median(used[len(used) // 2 :])
                steps = int(np.argmin(used > _BURNING * settled))
                burns.append(Burn(fmean(used[:steps] - settled) if steps else 0.0, steps * _WARMUP_STEP))
        return sorted(burns, key=lambda each: each.load * each.seconds)[len(burns) // 2] if burns else None

    def _query(self, block: Metric, target: ObjectReference, pods: Sequence[Pod]) -> str:
        if isinstance(block, PrometheusMetric):
            return block.query
        if not (is_cpu(block) or isinstance(block, PrometheusPodsMetric)):
            raise SimulationError("pass --query with the PromQL for its total, or --trace with a file")
        names = pod_names(target)
        if strangers := [pod.name for pod in pods if not re.fullmatch(names, pod.name)]:
            raise SimulationError(f"the pod {strangers[0]} is not named after {target}; pass --query for the total")
        if not isinstance(block, PrometheusPodsMetric):
            return self._cpu(block, names, "rate", max(120, round(self.options.step)))
        marked = f'label_replace(({block.query}\n), "trimtab_own", "1", "{block.pod_label}", {json.dumps(names)})'
        return f'sum({marked} and on (trimtab_own) label_replace(vector(1), "trimtab_own", "1", "", ""))'

    def _cpu(self, block: Metric, pods: str, function: str, seconds: int) -> str:
        containers = 'container!="",container!="POD"'
        if isinstance(block, ContainerResourceMetric):
            containers = f"container={json.dumps(block.container)}"
        labels = f"namespace={json.dumps(self.namespace)},pod=~{json.dumps(pods)},{containers}"
        # Two jobs often scrape the same kubelet.
        return f"sum(max by (pod, container) ({function}(container_cpu_usage_seconds_total{{{labels}}}[{seconds}s])))"

    def _confined(self, query: str, route: Route) -> str:
        try:
            return confine(query, route.namespace_label, self.namespace) if route.namespace_label else query
        except ReadError as error:
            raise SimulationError(str(error)) from None

    def _routes(self, block: Metric, faults: list[str]) -> Iterator[Route]:
        own = None
        if isinstance(block, PrometheusMetric | PrometheusPodsMetric):
            own = self._source(block.source_ref.namespace or self.namespace, block.source_ref.name, faults)
        if url := self.options.prometheus:
            yield Route(
                "Prometheus", partial(server_at, url, self.options.header), own and own[2].get("namespaceLabel")
            )
            return
        is_sourced = isinstance(block, PrometheusMetric | PrometheusPodsMetric)
        # Another server might have other series of the same name.
        for index, (title, namespace, source) in enumerate(filter(None, [own]) if is_sourced else self._servers()):
            if index == _MOST_SERVERS:
                return
            try:
                yield self._route(title, namespace, source)
            except ValueError as error:
                faults.append(f"{title}: {error}")

    def _source(self, namespace: str, name: str, faults: list[str]) -> tuple[str, str, Json] | None:
        if name in self.translated:
            return "the trigger's Prometheus", self.namespace, self.translated[name]
        title = f"MetricSource {namespace}/{name}"
        try:
            if found := self.kubectl.get_path(API_VERSION, namespace, "metricsources", name):
                return title, namespace, found["spec"].get("prometheus", {})
            faults.append(f"there is no {title}")
        except KubectlError as error:
            faults.append(f"{title}: {error.message}")
        return None

    def _servers(self) -> Iterator[tuple[str, str, Json]]:
        """Each Prometheus that may have the pods' CPU, as a title, a namespace and a source's block."""
        for each in self._listed(f"metricsources.{GROUP}"):
            namespace, name, spec = each["metadata"]["namespace"], each["metadata"]["name"], each["spec"]
            if "prometheus" in spec and covers([namespace, *spec.get("allowedNamespaces", ())], self.namespace):
                yield f"MetricSource {namespace}/{name}", namespace, spec["prometheus"]
        for selector in _PROMETHEUS_LABELS:
            for each in self._listed("services", selector):
                namespace, name = each["metadata"]["namespace"], each["metadata"]["name"]
                for port in each["spec"].get("ports", ())[:1]:
                    yield f"Service {namespace}/{name}", namespace, {"url": f"http://{name}:{port['port']}"}

    def _listed(self, resource: str, selector: str | None = None) -> list[Json]:
        """In every namespace if the user may list them there. This one's come first."""
        here = self.kubectl.in_namespace(self.namespace)
        for kubectl in (Kubectl(here.context, here.kubeconfig, all_namespaces=True), here):
            with suppress(KubectlError):
                found = kubectl.get(resource, selector=selector)["items"]
                return sorted(found, key=lambda each: each["metadata"]["namespace"] != self.namespace)
        return []

    def _route(self, title: str, namespace: str, source: Json) -> Route:
        parameters = {each["name"]: each.get("value") for each in source.get("queryParameters", ())}
        if source.keys() - _WITHOUT_LOGIN or None in parameters.values():
            raise SimulationError("it has a login or headers, which this command does not borrow; yours go in --header")
        url = URL(source.get("url", ""))
        service = _SERVICE.fullmatch(url.host or "")
        if not service:
            raise SimulationError(f"{url} is not a Service of the cluster, and is called only if you name it")
        name = f"{url.scheme}:{service['name']}:{url.port}"
        prefix = "".join(f"/{quote(part, safe='')}" for part in url.path.split("/") if part not in ("", ".", ".."))
        path = f"/api/v1/namespaces/{service['namespace'] or namespace}/services/{name}/proxy{prefix}"
        return Route(title, partial(ThroughApiServer, self.kubectl, path, parameters), source.get("namespaceLabel"))

    def _history(self, name: str, spec: AutoscalerSpec) -> Trace | None:
        try:
            stored = self.kubectl.get_path(API_VERSION, self.namespace, "demandhistories", name).get("spec", {})
            if stored.get("format") != FORMAT:
                return None
            history, key = DemandHistorySpec.model_validate(stored), demand_key(spec, spec.effective_metrics[0])
            series = history.series + (history.former_series or ())
            past = next((unpack(each) for each in series if each.key == key), None)
        except (KubectlError, ValueError):
            return None
        if past is None:
            return None
        times, asked = 60.0 * np.arange(past.first, past.end), times_asked(self.options)
        kept = (past.codes != 0) & (times >= asked.start) & (times < asked.stop)
        return Trace.of(times[kept], decode(past.codes[kept]) / 1000) if kept.sum() >= 2 else None


def pod_names(target: ObjectReference) -> str:
    """A pattern for the names of the workload's pods, past ones too."""
    prefix = f"{target.name}-"
    escaped = prefix[:_LONGEST_PREFIX].replace(".", "[.]")
    if target.kind == "StatefulSet":
        return prefix.replace(".", "[.]") + "[0-9]+"
    if target.kind in ("ReplicaSet", "ReplicationController"):
        return f"{escaped}{_RANDOM}{{5}}"
    if len(prefix) + 11 > _LONGEST_PREFIX:
        return f"{escaped}{_RANDOM}{{0,10}}-?{_RANDOM}{{5}}"
    return f"{escaped}{_RANDOM}{{1,10}}-{_RANDOM}{{5}}"
