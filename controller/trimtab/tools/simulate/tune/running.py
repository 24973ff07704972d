"""What the cluster can tell of a running workload: its scaler's spec, its pods, and what each of them can serve."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.keda import MADE_FOR_KEDA, SPEC_ANNOTATION
from trimtab.api.metric_base import Metric, QueueMetric
from trimtab.api.metrics import ContainerResourceMetric, MetricSpec, ResourceMetric
from trimtab.api.pod import Pod, Requests
from trimtab.api.scale import InvalidScaleError, Violation, parse_scale
from trimtab.decide.forecast.forecaster import startup_of
from trimtab.decide.pod_health import is_serving
from trimtab.decide.proposal import HPA_PERIOD
from trimtab.keda.translate.scaled_object import convert_scaled_object
from trimtab.keda.translate.spec import ScaledObjectSpec
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.triggers import PER_POD, UNITS
from trimtab.kube.pods import WirePod, slim_pod
from trimtab.manifests.draft import Draft, Options, start_draft
from trimtab.manifests.hpa import NamedSpec, is_hpa, named_spec
from trimtab.manifests.inputs import Inputs, ObjectKey
from trimtab.manifests.manifest import FieldPath, Manifest, ManifestError
from trimtab.manifests.validation import without_nulls
from trimtab.tools.convert.conversion import scaled_object_behind
from trimtab.tools.kubectl import AccessDeniedError, Json, Kubectl, KubectlError, MissingCrdError, NotFoundError
from trimtab.tools.simulate import SimulationError
from trimtab.tools.simulate.inputs import USUAL_STARTUP, ReplayedSpec, ReplayOptions, assembled, replayed
from trimtab.tools.simulate.tune.patch import RESOURCES, spec_annotation
from trimtab.tools.simulate.tune.recorded import Recorded, Recordings
from trimtab.tools.simulate.tune.space import USUAL_HEADROOM
from trimtab.tools.simulate.tune.subject import TunedObject
from trimtab.tools.simulate.words import amount, duration
from trimtab.tools.simulate.workload import is_cpu, is_latency, replayed_metric

_SOURCE = "cluster"


def find_scalers(
    kubectl: Kubectl, kind: str | None = None, name: str | None = None, selector: str | None = None
) -> tuple[list[Manifest], list[str]]:
    """The objects that their owners edit, and what could not be read. What a ScaledObject has made leads to it."""
    found, unread = [], []
    for each, resource in RESOURCES.items():
        try:
            with suppress(MissingCrdError, NotFoundError):
                answer = kubectl.get(resource, name, selector) if kind in (None, each) else {"items": []}
                found += [Manifest(body, _SOURCE) for body in answer.get("items", [answer])]
        except AccessDeniedError as error:
            unread.append(error.message)
    own = [each for each in found if not _maker_of(each)]
    if name and not own and found:
        return find_scalers(kubectl, "ScaledObject", _maker_of(found[0]))
    return own, unread


def _maker_of(manifest: Manifest) -> str | None:
    if is_hpa(manifest):
        return scaled_object_behind(manifest)
    is_made = manifest.kind == "Autoscaler" and manifest.get("metadata", "labels", MADE_FOR_KEDA)
    return manifest.name if is_made else None


def in_charge(scalers: Sequence[Manifest]) -> list[Manifest]:
    """One for each workload. An Autoscaler in Shadow mode gives way to what it watches."""
    chosen: dict[object, Manifest] = {}
    for each in sorted(scalers, key=lambda each: each.get("spec", "mode") == "Shadow"):
        target = each.get("spec", "scaleTargetRef") or {}
        chosen.setdefault((each.namespace, target.get("kind") or "Deployment", target.get("name")), each)
    return list(chosen.values())


def inspect(kubectl: Kubectl, manifest: Manifest, options: ReplayOptions) -> TunedObject:
    """Finds whatever the options do not say."""
    assert manifest.namespace
    kubectl = kubectl.in_namespace(manifest.namespace)
    try:
        scaler = _scaled_object(kubectl, manifest) if manifest.kind == "ScaledObject" else _Scaler.of(manifest)
    except ManifestError as error:
        raise SimulationError(str(error)) from None
    pods, requests = _pods(kubectl, scaler.given.spec)
    recordings = Recordings(kubectl, manifest.namespace, options, scaler.sources)
    period = options.sync_period or (None if scaler.is_trimtabs else round(HPA_PERIOD))
    chosen, recorded = _metric_with_a_load(scaler.given, period, options.metric, recordings, pods)
    block = chosen.spec.effective_metrics[0].block

    assumed = [f"the load is from {recorded.origin}"]
    guesses_capacity = options.capacity is None and not is_cpu(block)
    options = _with_startup(_with_capacity(options, block, requests, assumed), pods, assumed)
    if is_cpu(block) and recorded.route and options.warmup is None and options.warmup_for is None:
        burn = recordings.warmup(recorded.route, block, [pod for pod in pods if is_serving(pod)])
        if burn is not None:
            options = replace(options, warmup=burn.load, warmup_for=burn.seconds)
            how_much = f"{amount(burn.load)} of CPU until {duration(burn.seconds)}" if burn.seconds else "no extra CPU"
            assumed.append(f"a new pod burns {how_much} after it is ready, as the newest did (--warmup, --warmup-for)")
    subject = TunedObject(
        assembled(options, [chosen], recorded.trace, recorded.origin, recorded.remarks),
        manifest,
        assumed,
        may_forecast=scaler.is_trimtabs,
        guesses_capacity=guesses_capacity,
        target_path=scaler.target_path(chosen.metric_index),
        cores=requests.total("cpu") / 1000,
    )
    return subject.with_usual_warmup(has_load=options.warmup is not None, has_time=options.warmup_for is not None)


@dataclass(frozen=True)
class _Scaler:
    given: NamedSpec
    # Whether Trimtab decides for it.
    is_trimtabs: bool
    # Of a ScaledObject, as it is without its annotation. None if that cannot be had.
    draft: Draft | None = None

    @classmethod
    def of(cls, manifest: Manifest) -> "_Scaler":
        return cls(named_spec(manifest), is_trimtabs=not is_hpa(manifest))

    @property
    def sources(self) -> dict[str, Json]:
        sources = self.draft.sources if self.draft else ()
        return {each.name: each.manifest()["spec"].get("prometheus", {}) for each in sources}

    def target_path(self, metric_index: int) -> FieldPath | None:
        manifest = self.given.manifest
        if manifest.kind != "ScaledObject":
            return None
        annotation = spec_annotation(manifest) if self.is_trimtabs else {}
        if self.draft is None or "behavior" in annotation or '"target"' in json.dumps(annotation.get("metrics")):
            return None
        path = _target_field(self.draft, metric_index)
        if path is None and not self.is_trimtabs:
            raise SimulationError("the trigger has no setting for its target")
        return path


def _scaled_object(kubectl: Kubectl, manifest: Manifest) -> _Scaler:
    """Where Trimtab serves it, the spec is that of the Autoscaler that it has become."""
    made = None
    with suppress(KubectlError):
        made = Manifest(kubectl.get(RESOURCES["Autoscaler"], manifest.name), _SOURCE)
    if made and _maker_of(made) and made.get("spec", "mode") != "Shadow":
        draft = None
        with suppress(ManifestError):
            draft = _translated(kubectl, manifest)
        return _Scaler(replace(named_spec(made), manifest=manifest), is_trimtabs=True, draft=draft)
    draft = _translated(kubectl, manifest)
    spec = AutoscalerSpec.model_validate(draft.finish()["spec"])
    return _Scaler(NamedSpec(manifest.name, manifest.namespace, spec, manifest), is_trimtabs=False, draft=draft)


def _translated(kubectl: Kubectl, manifest: Manifest) -> Draft:
    """Fetches what the triggers refer to, as far as it is needed. Secrets are left alone."""
    metadata = manifest.body["metadata"]
    annotations = {key: text for key, text in metadata.get("annotations", {}).items() if key != SPEC_ANNOTATION}
    bare = replace(manifest, body=manifest.body | {"metadata": metadata | {"annotations": annotations}})
    found, asked = list[Manifest](), set[ObjectKey]()
    while True:
        draft = start_draft(bare, Options(), inputs := Inputs(found, manifest.namespace))
        try:
            convert_scaled_object(draft)
        except ManifestError as error:
            if not (wanted := {key for key in inputs.missing - asked if key.kind != "Secret"}):
                if unread := next((key for key in inputs.missing if f"{key} is not" in str(error)), None):
                    remedy = "run trimtab convert --cluster, and tune the Autoscaler that it prints"
                    raise ManifestError(f"its triggers depend on {unread}, which was not read; {remedy}") from None
                raise
        else:
            return draft
        asked |= wanted
        for key in wanted:
            with suppress(KubectlError):
                body = kubectl.in_namespace(key.namespace).get(f"{key.kind}.{key.group}".rstrip("."), key.name)
                found.append(Manifest(body, _SOURCE))


class _WatchedTrigger(Trigger):
    """Tells which of its settings the translation takes for the target."""

    target_key: str | None = None

    def workload_target(self, key: str, activation_key: str, default: str | None = None) -> Json:
        self.target_key = key
        return super().workload_target(key, activation_key, default)


def _target_field(draft: Draft, metric_index: int) -> FieldPath | None:
    metrics = without_nulls(draft.spec["metrics"])
    if metric_index >= len(metrics):
        return None
    if metrics[metric_index]["type"] == "Formula":
        return "spec", "advanced", "scalingModifiers", "target"
    wanted, spec = (
        MetricSpec.model_validate(metrics[metric_index]),
        ScaledObjectSpec.model_validate(draft.manifest.get("spec")),
    )
    for index, each in enumerate(spec.triggers):
        scratch = replace(draft, spec=draft.spec | {"metrics": []}, sources=[], remarks=[])
        trigger = _WatchedTrigger(each, index, scratch, spec.scale_target_ref.env_source_container_name)
        with suppress(ManifestError):
            metric = MetricSpec.model_validate(without_nulls(UNITS[each.type](trigger)))
            key = "value" if each.type in PER_POD else trigger.target_key
            if key and (metric.key, metric.block.target) == (wanted.key, wanted.block.target):
                return "spec", "triggers", index, "metadata", key
    return None


def _pods(kubectl: Kubectl, spec: AutoscalerSpec) -> tuple[list[Pod], Requests]:
    """Also what the newest requests, or with no pod, what the template does."""
    target = spec.scale_target_ref
    resource = f"{target.kind}.{target.group}".rstrip(".")
    try:
        scale = parse_scale(
            json.loads(kubectl.run("get", [resource, target.name], {"subresource": "scale", "output": "json"}))
        )
        has_selector = not isinstance(scale.selector, Violation)
        bodies = kubectl.get("pods", selector=str(scale.selector))["items"] if has_selector else []
        pods = [pod for pod in map(_pod, bodies) if not pod.finished]
        if pods:
            return pods, max(pods, key=lambda pod: pod.created_at or 0).requests
        template = kubectl.get(resource, target.name)["spec"].get("template", {})
    except (KubectlError, InvalidScaleError) as error:
        raise SimulationError(f"{target} cannot be read: {error}") from None
    if not template.get("spec", {}).get("containers"):
        return [], Requests({})
    return [], _pod({"metadata": {"name": target.name}, "spec": template["spec"]}).requests


def _pod(body: Json) -> Pod:
    return slim_pod(msgspec.json.decode(json.dumps(body), type=WirePod)).pod


def _metric_with_a_load(
    given: NamedSpec, period: int | None, number: int | None, recordings: Recordings, pods: Sequence[Pod]
) -> tuple[ReplayedSpec, Recorded]:
    """The one that --metric names, or else the first whose load can be found."""
    count, faults = sum(metric.type != "Cron" for metric in given.spec.effective_metrics), []
    names_a_load = recordings.options.trace or recordings.options.query
    for each in [number] if number or names_a_load or count < 2 else range(1, count + 1):
        try:
            chosen = replayed(given.name, given, each, period, None)
            block = replayed_metric(chosen.spec)
            if block is None or is_latency(block) or (isinstance(block, QueueMetric) and block.start_within_seconds):
                raise SimulationError("it has no target that can be tuned")
            return chosen, recordings.find(given.name, chosen.spec, pods)
        except SimulationError as error:
            faults.append(str(error).removeprefix(f"{_SOURCE}: {given.manifest.title}: "))
    raise SimulationError("\n".join(faults))


def _with_capacity(options: ReplayOptions, block: Metric, requests: Requests, assumed: list[str]) -> ReplayOptions:
    goal, request, limit = block.goal, options.request, None
    if isinstance(block, ResourceMetric):
        container = block.container if isinstance(block, ContainerResourceMetric) else None
        own = requests.containers.get(container, {}).get(block.name, 0) if container else requests.total(block.name)
        request, limit = request or own / 1000, requests.cpu_limit(container) if is_cpu(block) else None
        if goal.form == "Utilization" and not request:
            raise SimulationError(f"the pods request no {block.name}, so they have no utilization; pass --request")
        if is_cpu(block):
            limited = f"is limited to {amount(limit / 1000)}" if limit else "has no limit"
            assumed.append(f"a pod requests {amount(request)} cores and {limited} (--request, --no-cpu-limit)")
        options = replace(options, request=request or None, no_cpu_limit=options.no_cpu_limit or not limit)
    if options.capacity:
        return options
    target = goal.amount * (request or 0) / 100 if goal.form == "Utilization" else goal.amount / 1000
    capacity, why = target / (1 - USUAL_HEADROOM), f"so that its present target leaves {USUAL_HEADROOM:.0%} spare"
    if limit:
        capacity, why = limit / 1000, "its limit"
    elif request and request >= capacity:
        capacity, why = request, "what it requests"
    assumed.append(f"a pod can serve {amount(capacity)}, {why} (--capacity)")
    return replace(options, capacity=capacity)


def _with_startup(options: ReplayOptions, pods: Sequence[Pod], assumed: list[str]) -> ReplayOptions:
    if options.startup is not None:
        return options
    measured = startup_of(pods)
    startup, why = (USUAL_STARTUP, "since no pod shows it") if measured is None else (measured, "as the newest did")
    assumed.append(f"a pod takes {duration(startup)} to start, {why} (--startup)")
    return replace(options, startup=startup)
