"""Pods' CPU and memory from metrics.k8s.io. Autoscalers that ask at the same moment share requests."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from trimtab.api.metrics import ContainerResourceMetric, ResourceMetric
from trimtab.api.quantity import to_milli
from trimtab.api.selector import Selector
from trimtab.cluster.client import ApiError, Client
from trimtab.cluster.discovery import Resource
from trimtab.cluster.pods import Pods
from trimtab.cluster.wire import Wire
from trimtab.decide.observation import Failure, PodSamples, Sample
from trimtab.sources.fetch_plan import Fetch, Want, plan
from trimtab.sources.replies import ReadError, decode, explain, parse_duration, parse_time

API = "metrics.k8s.io"
POD_METRICS = Resource(API, "v1beta1", "pods", "PodMetrics")
_MOST_REQUESTS_AT_ONCE = 32
_RETRY_CLUSTER_WIDE_AFTER = 60


class _Name(Wire):
    name: str = ""
    namespace: str = ""


class _Item(Wire):
    # Left unchecked until a pod is looked up, so that one bad entry spoils only its own pod's sample.
    metadata: _Name
    timestamp: Any = None
    window: Any = None
    containers: msgspec.Raw = msgspec.Raw(b"null")


class _List(Wire):
    items: list[_Item] | None


class _Container(Wire):
    name: str = ""
    usage: dict[str, Any] | None = None


_Items = dict[str, _Item]
_LIST = msgspec.json.Decoder(_List)
_decode_containers = msgspec.json.Decoder(list[_Container] | None).decode


class ResourceMetrics:
    def __init__(self, client: Client, pods: Pods, timeout: float, *, cluster_wide: bool) -> None:
        self._client, self._pods, self._timeout = client, pods, timeout
        self._cluster_wide_from = 0.0 if cluster_wide else float("inf")
        self._batch: dict[Want, list[asyncio.Future[_Items]]] = {}
        self._serving: set[asyncio.Task[None]] = set()
        self._requests = asyncio.Semaphore(_MOST_REQUESTS_AT_ONCE)

    async def read(self, namespace: str, metric: ResourceMetric, selector: Selector, pods: int) -> PodSamples:
        if not self._batch:
            task = asyncio.create_task(self._serve_batch())
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        answer: asyncio.Future[_Items] = asyncio.get_running_loop().create_future()
        self._batch.setdefault(Want(namespace, selector, pods), []).append(answer)
        return _Samples(await answer, metric, self._client.clock.now())

    async def _serve_batch(self) -> None:
        # Long enough for all that became due together to ask.
        await asyncio.sleep(0.005)
        batch, self._batch = self._batch, {}
        try:
            await self._serve(list(batch), batch)
        except Exception as error:  # a fault of ours must reach the callers, who would otherwise wait for ever
            for answers in batch.values():
                _answer(answers, error)

    async def _serve(self, wants: list[Want], batch: Mapping[Want, list[asyncio.Future[_Items]]]) -> None:
        async def serve_one(fetch: Fetch) -> None:
            try:
                by_namespace = await self._fetch(fetch)
            except ReadError as error:
                if fetch.namespace is None:
                    self._cluster_wide_from = time.monotonic() + _RETRY_CLUSTER_WIDE_AFTER
                    await self._serve(list(fetch.wants), batch)
                for want in fetch.wants:
                    _answer(batch[want], ReadError(str(error)))
            else:
                for want in fetch.wants:
                    _answer(batch[want], by_namespace.get(want.namespace, {}))

        fetches = plan(wants, self._pods.counts(), cluster_wide=time.monotonic() >= self._cluster_wide_from)
        await asyncio.gather(*map(serve_one, fetches))

    async def _fetch(self, fetch: Fetch) -> dict[str, _Items]:
        selectors = {
            "labelSelector": str(fetch.selector),
            "fieldSelector": ",".join(f"metadata.namespace!={namespace}" for namespace in fetch.excluded),
        }
        query = {name: text for name, text in selectors.items() if text}
        try:
            async with self._client.turn_to_read(self._requests, 2 * self._timeout, "pods"):
                path = POD_METRICS.path(fetch.namespace)
                reply = await self._client.request("GET", path, query=query, timeout=self._timeout, aggregated=True)
        except ApiError as error:
            raise explain(error, API, "metrics-server") from None
        by_namespace: dict[str, _Items] = {}
        for item in decode(reply, _LIST, API).items or ():
            by_namespace.setdefault(fetch.namespace or item.metadata.namespace, {})[item.metadata.name] = item
        return by_namespace


def _answer(answers: list[asyncio.Future[_Items]], result: _Items | Exception) -> None:
    for answer in answers:
        if answer.done():
            continue
        if isinstance(result, Exception):
            answer.set_exception(result)
        else:
            answer.set_result(result)


class _Samples(Mapping[str, Sample | Failure]):
    """One metric's view of a shared reply. Only the pods that are looked up get parsed."""

    def __init__(self, items: _Items, metric: ResourceMetric, read_at: float) -> None:
        self._items, self._resource, self._read_at = items, metric.name, read_at
        self._container = metric.container if isinstance(metric, ContainerResourceMetric) else None

    def __getitem__(self, pod: str) -> Sample | Failure:
        item = self._items[pod]
        try:
            amounts = {}
            for container in _decode_containers(item.containers) or ():
                if self._container is None or self._container == container.name:
                    amounts[container.name] = to_milli((container.usage or {})[self._resource])
            taken_at = parse_time(item.timestamp) if item.timestamp else self._read_at
            window = parse_duration(item.window) if item.window else 0.0
        except (ValueError, TypeError, msgspec.DecodeError):
            return Failure(f"{API} sent a malformed sample")
        if not amounts:
            raise KeyError(pod)
        lowest = min(amounts.values())
        return Sample(sum(amounts.values()) if lowest >= 0 else lowest, taken_at, window, containers=amounts)

    def __iter__(self) -> Iterator[str]:
        return (pod for pod in self._items if pod in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
