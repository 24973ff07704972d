"""Pods, Object and External metrics, from custom.metrics.k8s.io and external.metrics.k8s.io."""

import msgspec

from trimtab.api.metrics import ExternalMetric, ObjectMetric, PodsMetric
from trimtab.api.quantity import QuantityError, to_milli
from trimtab.api.selector import Selector
from trimtab.concurrency.budgets import charged_to, give_way, in_turns
from trimtab.concurrency.memo import Memo
from trimtab.decide.observation import Failure, PodSamples, Sample
from trimtab.kube.client import ApiError, Client, segment
from trimtab.kube.discovery import Discovery, UnknownKindError
from trimtab.kube.wire import Wire
from trimtab.sources.call_queue import CallQueue
from trimtab.sources.metrics_apis import explain, parse_time
from trimtab.sources.replies import ReadError, decode, decode_each

CUSTOM = "custom.metrics.k8s.io"
EXTERNAL = "external.metrics.k8s.io"
_PROVIDER = "a metrics adapter"
MOST_REQUESTS_PER_API = 128
_MAX_REPLY_BYTES = 8 * 2**20
_LONGEST_VALUE = 100


class _Described(Wire):
    name: str = ""


class _Item(Wire):
    value: msgspec.Raw = msgspec.Raw(b"null")
    timestamp: str | None = None
    described_object: _Described | None = None
    # v1beta2 of the custom API calls it windowSeconds.
    window: int | None = None
    window_seconds: int | None = None


class _List(Wire):
    items: msgspec.Raw


# Each with the name of the object that it describes.
_Samples = list[tuple[str, Sample | Failure]]


class AdapterMetrics:
    def __init__(self, client: Client, discovery: Discovery, timeout: float) -> None:
        self._client, self._discovery, self._timeout = client, discovery, timeout
        self._custom_version: Memo[None, str] = Memo(keep=15, keep_error=2)
        # One for each API, since different adapters may serve them.
        self._calls = {api: CallQueue(MOST_REQUESTS_PER_API, timeout, "") for api in (CUSTOM, EXTERNAL)}

    async def read_pods(self, namespace: str, metric: PodsMetric, selector: Selector) -> PodSamples:
        query = {"labelSelector": str(selector), "metricLabelSelector": metric.metric.selector_text}
        return dict(await self._custom(namespace, "pods/*", metric.metric.name, query))

    async def read_object(self, namespace: str, metric: ObjectMetric) -> Sample | Failure:
        described = metric.described_object
        if (described.group, described.kind) == ("", "Namespace"):
            about = "metrics"
        else:
            try:
                resource = await self._discovery.find(described.group, described.kind)
            except (UnknownKindError, ApiError) as error:
                raise ReadError(f"describedObject: {error}") from None
            about = f"{resource.qualified_name}/{segment(described.name)}"
        query = {"metricLabelSelector": metric.metric.selector_text}
        items = await self._custom(namespace, about, metric.metric.name, query)
        if len(items) > 1:
            raise ReadError(f"{CUSTOM} sent {len(items)} values for one object; narrow the metric's selector")
        return items[0][1]

    async def read_external(self, namespace: str, metric: ExternalMetric) -> Sample | Failure:
        # Adapters are set up for the HPA, which asks in lower case.
        name = metric.metric.name.lower()
        root = f"/apis/{EXTERNAL}/v1beta1/namespaces/{namespace}"
        try:
            items = await self._list(EXTERNAL, namespace, root, name, {"labelSelector": metric.metric.selector_text})
        except ReadError as error:
            raise (error if name == metric.metric.name else ReadError(f"{error} (asked for as {name})")) from None

        samples = []
        for _, sample in items:
            if isinstance(sample, Failure) or sample.amount < 0:
                return sample
            samples.append(sample)
        oldest = min(sample.time for sample in samples)
        return Sample(sum(sample.amount for sample in samples), oldest, max(sample.window for sample in samples))

    async def _custom(self, namespace: str, about: str, name: str, query: dict[str, str]) -> _Samples:
        version = await self._custom_version.get(None, self._find_custom_version)
        return await self._list(
            CUSTOM, namespace, f"/apis/{CUSTOM}/{version}/namespaces/{namespace}/{about}", name, query
        )

    async def _find_custom_version(self) -> str:
        try:
            versions = await self._discovery.versions(CUSTOM)
        except ApiError as error:
            raise explain(error, CUSTOM, _PROVIDER) from None
        for version in versions:
            if version in ("v1beta1", "v1beta2"):
                return version
        raise ReadError(f"the cluster does not serve {CUSTOM}; install {_PROVIDER} that provides it")

    async def _list(self, api: str, namespace: str, root: str, name: str, query: dict[str, str]) -> _Samples:
        path, given = f"{root}/{segment(name)}", {key: text for key, text in query.items() if text}

        async def fetch() -> _Samples:
            with charged_to(namespace):
                return await in_turns(self._fetch(api, path, given))

        items = await self._calls[api].submit(namespace, (path, *given.items()), fetch)
        if isinstance(items, Failure):
            raise ReadError(items.message)
        return items

    async def _fetch(self, api: str, path: str, query: dict[str, str]) -> _Samples:
        try:
            reply = await self._client.request(
                "GET", path, query=query, timeout=self._timeout, aggregated=True, max_bytes=_MAX_REPLY_BYTES
            )
        except ApiError as error:
            raise explain(error, api, _PROVIDER) from None
        malformed = f"{api} sent a malformed reply; check its adapter"
        listed = decode(reply, _List, malformed).items
        items = [] if listed == msgspec.Raw(b"null") else await decode_each(listed, _Item, malformed, "values")
        if not items:
            raise ReadError(f"{api} has no values for it; check the metric's name and selector")
        return [
            (item.described_object.name if item.described_object else "", await self._sample(item, malformed))
            for item in items
        ]

    async def _sample(self, item: _Item, malformed: str) -> Sample | Failure:
        await give_way()
        value = decode(item.value, object, malformed) if len(item.value) <= _LONGEST_VALUE else None
        try:
            taken_at = parse_time(item.timestamp) if item.timestamp else self._client.clock.now()
            return Sample(to_milli(value), taken_at, max(item.window_seconds or item.window or 0, 0))
        except QuantityError:
            return Failure("the value is missing or not a finite number")
        except ValueError:
            return Failure("the value's timestamp is malformed")
