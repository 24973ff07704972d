"""Converts a set of manifests: what can be, is; the rest is left out with its reason."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from trimtab.api.metrics import ExternalMetric, MetricSpec
from trimtab.api.model import Model
from trimtab.keda.translate import authentication
from trimtab.keda.translate.http_add_on import convert_http_scaled_object
from trimtab.keda.translate.scaled_job import convert_scaled_job
from trimtab.keda.translate.scaled_object import convert_scaled_object
from trimtab.manifests.draft import NO_BEHAVIOR, Draft, Json, Options, Remark, start_draft
from trimtab.manifests.hpa import is_hpa, v2_spec
from trimtab.manifests.inputs import Inputs, ObjectKey
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.sources import secret
from trimtab.manifests.validation import validated
from trimtab.tools.convert.adapter import Adapter, replace_with_queries

_ADAPTER_SETTINGS = "metric-config."
_DATADOG_METRIC = "datadogmetric@"
_CONVERTED_KINDS = ("HorizontalPodAutoscaler", "ScaledObject", "ScaledJob", "HTTPScaledObject")
_MOST_NAMES = 10


@dataclass
class ConversionResult:
    # In an order that can be applied: each Autoscaler after what it needs.
    objects: list[Json] = field(default_factory=list)
    converted: int = 0
    remarks: list[Remark] = field(default_factory=list)
    left_out: list[ManifestError] = field(default_factory=list)
    other_kinds: Counter[str] = field(default_factory=Counter)
    # What was looked for and is not in the input.
    missing: set[ObjectKey] = field(default_factory=set)


def convert(found: Iterable[Manifest | ManifestError], options: Options) -> ConversionResult:
    everything = list(found)
    conversion = _Conversion([each for each in everything if isinstance(each, Manifest)], options)
    for each in everything:
        try:
            if isinstance(each, ManifestError):
                raise each
            conversion.take(each)
        except ManifestError as error:
            conversion.result.left_out.append(error)
    return conversion.result


def report(result: ConversionResult) -> Iterator[str]:
    """Remarks first, so that what was left out and the tally are what stays on the screen."""
    for note, *likewise in notes_in(result.remarks):
        yield from (f"note: {note}", *(f"  {each}" for each in likewise))
    for error in result.left_out:
        for line in str(error).split("\n"):
            yield f"left out: {line}"
    if not result.converted and not result.left_out:
        yield "Found no HorizontalPodAutoscaler, ScaledObject or ScaledJob."
    else:
        yield f"Converted {result.converted}, left out {len(result.left_out)}."
    if result.other_kinds:
        yield f"Passed over: {', '.join(f'{count} {kind}' for kind, count in sorted(result.other_kinds.items()))}."


class _Conversion:
    def __init__(self, manifests: list[Manifest], options: Options) -> None:
        self._options = options
        self._inputs = Inputs(manifests, options.namespace)
        self.result = ConversionResult(missing=self._inputs.missing)
        self._adapter = Adapter(self._inputs, options)
        self._canaries = Canaries(self._inputs)
        self._scaled_objects = {self._key(each) for each in manifests if each.kind == "ScaledObject"}
        self._scalers: dict[tuple[str, str | None, str], tuple[Manifest, Json]] = {}
        self._targets: dict[tuple[str | None, str, str], Manifest] = {}
        self._sources: set[tuple[str | None, str]] = set()

    def take(self, manifest: Manifest) -> None:
        if manifest.kind not in _CONVERTED_KINDS:
            self._pass_over(manifest)
            return
        if is_hpa(manifest) and (owner := scaled_object_behind(manifest)):
            self._leave_to_owner(manifest, owner)
            return
        if manifest.kind == "HTTPScaledObject" and self._key(manifest) in self._scaled_objects:
            self.result.remarks.append(Remark(manifest, (), "stays as it is; its ScaledObject is in the input"))
            return
        draft = start_draft(manifest, self._options, self._inputs)
        if is_hpa(manifest):
            convert_hpa(draft, self._adapter)
        elif manifest.kind == "ScaledJob":
            convert_scaled_job(draft)
        elif manifest.kind == "HTTPScaledObject":
            convert_http_scaled_object(draft)
        else:
            convert_scaled_object(draft)
        self._canaries.remark_on(draft)
        self._emit(draft, draft.finish())

    def _key(self, manifest: Manifest, name: str | None = None) -> tuple[str | None, str]:
        return manifest.namespace or self._options.namespace, name or manifest.name

    def _pass_over(self, manifest: Manifest) -> None:
        if manifest.group in ("autoscaling", "keda.sh") and (
            meant := get_close_matches(manifest.kind[:80], _CONVERTED_KINDS, n=1, cutoff=0.8)
        ):
            raise manifest.error(("kind",), f"unknown kind; did you mean {meant[0]}?")
        if manifest.kind not in authentication.KINDS:
            self.result.other_kinds[manifest.kind] += 1

    def _leave_to_owner(self, hpa: Manifest, owner: str) -> None:
        if self._key(hpa, owner) not in self._scaled_objects:
            raise hpa.error((), f"KEDA made this HPA; convert its ScaledObject, {owner}, which is not in the input")
        self.result.remarks.append(Remark(hpa, (), "passed over, since KEDA made it from a ScaledObject in the input"))

    def _emit(self, draft: Draft, scaler: Json) -> None:
        manifest = draft.manifest
        first, earlier = self._scalers.setdefault((scaler["kind"], *self._key(manifest)), (manifest, scaler))
        if first is not manifest:
            if earlier != scaler:
                raise manifest.error(
                    ("metadata", "name"),
                    f"the {first.kind} at {first.place()} has this name too, and one {scaler['kind']} would"
                    " replace the other; rename one, or convert them separately",
                )
            self.result.remarks.append(Remark(manifest, (), "passed over, since it repeats an earlier object"))
            return

        if target := scaler["spec"].get("scaleTargetRef"):
            self._remark_on_rival(draft, target)
        self.result.objects += [secret(where, draft.secret_name, data) for where, data in draft.credentials.items()]
        for source in draft.sources:
            if (source.namespace, source.name) not in self._sources:
                self._sources.add((source.namespace, source.name))
                self.result.objects += source.objects(self._options.service_account)
        self.result.objects.append(scaler)
        self.result.remarks += draft.remarks
        self.result.converted += 1

    def _remark_on_rival(self, draft: Draft, target: Json) -> None:
        rival = self._targets.setdefault((draft.namespace, target["kind"], target["name"]), draft.manifest)
        if rival is not draft.manifest:
            draft.remark(
                ("spec", "scaleTargetRef"),
                f"{rival.title} has the same target, and only the older of two Active Autoscalers acts;"
                " move the metrics into one",
            )


class Canaries:
    def __init__(self, inputs: Inputs) -> None:
        self._by_autoscaler = {
            (
                inputs.namespace_of(canary),
                str(canary.get("spec", "autoscalerRef", "kind") or "HorizontalPodAutoscaler"),
                str(canary.get("spec", "autoscalerRef", "name")),
            ): canary
            for canary in inputs.all("Canary")
            if canary.group == "flagger.app"
        }

    def remark_on(self, draft: Draft) -> None:
        kind, name = draft.manifest.kind, draft.metadata.name
        if canary := self._by_autoscaler.get((draft.namespace, kind, name)):
            draft.instruct(
                ("metadata", "name"),
                f"Flagger's {canary.title} names this {kind}, copies it for the primary workload, and cannot name an"
                f" Autoscaler; keep this one a {kind}",
            )


class _Metrics(Model):
    metrics: tuple[MetricSpec, ...] = ()


def convert_hpa(draft: Draft, adapter: Adapter) -> None:
    for key in draft.metadata.annotations:
        if key.startswith(_ADAPTER_SETTINGS):
            raise draft.manifest.error(
                ("metadata", "annotations", key),
                "kube-metrics-adapter reads these annotations from HPAs alone, so the metric would vanish with the"
                " HPA; replace it with a Prometheus metric",
            )
    draft.spec = v2_spec(draft.manifest)
    if "behavior" not in draft.spec:
        draft.remark(("spec", "behavior"), NO_BEHAVIOR)
    given = {"metrics": draft.spec.get("metrics")}
    metrics = validated(_Metrics, given, draft.manifest, ("spec",)).metrics
    for index, metric in enumerate(metrics):
        if isinstance(metric.block, ExternalMetric) and metric.block.metric.name.lower().startswith(_DATADOG_METRIC):
            draft.remark(
                ("spec", "metrics", index),
                "Datadog's Cluster Agent stops refreshing a DatadogMetric once no HPA names it; before you cut over,"
                ' annotate it with external-metrics.datadoghq.com/always-active: "true"',
            )
    replace_with_queries(metrics, draft, adapter)


def scaled_object_behind(hpa: Manifest) -> str | None:
    """The name of the ScaledObject for which KEDA made this HPA."""
    owners = hpa.get("metadata", "ownerReferences")
    for index in range(len(owners) if isinstance(owners, list) else 0):
        if hpa.get("metadata", "ownerReferences", index, "kind") == "ScaledObject":
            return str(owners[index].get("name"))
    # Tools that tidy a dump drop the owners, and keep the labels.
    name = hpa.get("metadata", "labels", "scaledobject.keda.sh/name")
    return None if name is None else str(name)


def notes_in(remarks: Iterable[Remark]) -> Iterator[list[str]]:
    """Each once, with the other objects that it is about on a second line."""
    alike: defaultdict[tuple[object, str], list[Remark]] = defaultdict(list)
    for remark in dict.fromkeys(remarks):
        alike[remark.path, remark.message].append(remark)
    for first, *others in alike.values():
        names = [other.manifest.full_name for other in others]
        if len(names) > _MOST_NAMES:
            names = [f"{len(names):,} others", f"such as {', '.join(names[:3])}"]
        yield [first.manifest.say(first.path, first.message), *([f"and likewise {', '.join(names)}"] if names else ())]
