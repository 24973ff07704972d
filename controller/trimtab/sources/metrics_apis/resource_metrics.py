"""Pods' CPU and memory from metrics.k8s.io. Autoscalers that ask at the same moment share requests."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec

from trimtab.api.metrics import ContainerResourceMetric, ResourceMetric
from trimtab.api.pod import Pod
from trimtab.api.quantity import to_milli
from trimtab.api.selector import Selector
from trimtab.concurrency.budgets import charged_to, give_way, in_turns
from trimtab.concurrency.fair_limit import FairLimit
from trimtab.concurrency.memo import Recent
from trimtab.decide.observation import Failure, Reading, Sample
from trimtab.kube.client import ApiError, Client
from trimtab.kube.discovery import Resource
from trimtab.kube.pods import Pods
from trimtab.kube.wire import Wire
from trimtab.sources.metrics_apis import explain, parse_duration, parse_time
from trimtab.sources.metrics_apis.fetch_plan import Fetch, PodSelection, plan
from trimtab.sources.metrics_apis.rhythm import RhythmWatch, Timestamps
from trimtab.sources.replies import UNDECODABLE, ReadError, ReplyTooLargeError

API = "metrics.k8s.io"
POD_METRICS = Resource(API, "v1beta1", "pods", "PodMetrics")
_MOST_REQUESTS_AT_ONCE = 32
# About 15,000 pods of three containers each.
_MAX_REPLY_BYTES, _MOST_OBJECTS = 16 * 2**20, 150_000
_RETRY_CLUSTER_WIDE_AFTER = 60
# metrics-server stamps every item of a reply with the time of the request.
_REQUEST_STAMP = re.compile(rb'"creationTimestamp":"[-0-9:TZ]+"')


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


_LIST = msgspec.json.Decoder(_List)
_decode_containers = msgspec.json.Decoder(list[_Container] | None).decode


class PodMetricsReply:
    """It is decoded only when it is looked into. Two polls in three bring the same samples as the last."""

    def __init__(self, body: bytes, namespace: str | None, read_at: float) -> None:
        self._body, self._namespace, self.read_at = body, namespace, read_at
        stamp = _REQUEST_STAMP.search(body)
        self.digest = hash(body.replace(stamp[0], b"") if stamp else body)

    @cached_property
    def items(self) -> list[_Item]:
        """Raises ReadError for a malformed reply."""
        try:
            return _LIST.decode(self._body).items or []
        except UNDECODABLE:
            raise ReadError(f"{API} sent a malformed reply; check its adapter") from None

    @cached_property
    def by_pod(self) -> dict[tuple[str, str], _Item]:
        return {(self._namespace or item.metadata.namespace, item.metadata.name): item for item in self.items}

    def digest_for(self, namespace: str, pods: Sequence[Pod]) -> int:
        """Of these pods' samples alone. The reply's own changes whenever any pod in it comes or goes."""
        by_pod = self.by_pod
        return hash(msgspec.json.encode([by_pod.get((namespace, pod.name)) for pod in pods]))

    def timestamps(self, namespace: str) -> Timestamps:
        local = self.items if self._namespace else (i for i in self.items if i.metadata.namespace == namespace)
        return {item.metadata.name: item.timestamp for item in local if isinstance(item.timestamp, str)}


class _Question:
    """The replies for some selections, in their order. `finish` makes the answer from them."""

    __slots__ = ("answer", "finish", "replies", "selections")

    def __init__(
        self, selections: Sequence[PodSelection], finish: Callable[[list[PodMetricsReply | Failure]], Any]
    ) -> None:
        self.selections, self.finish, self.answer = selections, finish, asyncio.Future[Any]()
        # By the id of a PodSelection, which is much cheaper to hash.
        self.replies: dict[int, PodMetricsReply | Failure] = {}

    def take(self, selection: PodSelection, reply: PodMetricsReply | Failure) -> None:
        self.replies.setdefault(id(selection), reply)
        if len(self.replies) == len(self.selections) and not self.answer.done():
            self.answer.set_result(self.finish([self.replies[id(each)] for each in self.selections]))


class ResourceMetrics:
    def __init__(self, client: Client, pods: Pods, timeout: float, *, cluster_wide: bool) -> None:
        self._client, self._pods, self._timeout = client, pods, timeout
        self._cluster_wide_from = 0.0 if cluster_wide else float("inf")
        # The digests of replies that have been decoded.
        self._well_formed: Recent[bool] = Recent(60)
        self._batch: list[_Question] = []
        self._serving: set[asyncio.Task[None]] = set()
        self._requests = FairLimit(_MOST_REQUESTS_AT_ONCE, _MOST_REQUESTS_AT_ONCE // 4)
        self.rhythm = RhythmWatch(self._probe)

    def read(self, namespace: str, metric: ResourceMetric, selector: Selector, pods: int) -> asyncio.Future[Reading]:
        """A future and not a coroutine, which spares each reader a task. It gives a Failure for a ReadError."""

        def finish(replies: list[PodMetricsReply | Failure]) -> Reading:
            return replies[0] if isinstance(replies[0], Failure) else PodUsage(replies[0], namespace, metric)

        return self._ask(_Question([PodSelection(namespace, selector, pods)], finish))

    def read_all(self, selections: Sequence[PodSelection]) -> asyncio.Future[list[PodMetricsReply | Failure]]:
        return self._ask(_Question(selections, list))

    def _ask(self, question: _Question) -> asyncio.Future[Any]:
        if not self._batch:
            task = asyncio.create_task(self._serve_batch())
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        self._batch.append(question)
        return question.answer

    async def _serve_batch(self) -> None:
        # Long enough for all that became due together to ask.
        await asyncio.sleep(0.005)
        batch, self._batch = self._batch, []
        try:
            selections = [selection for question in batch for selection in question.selections]
            await self._serve(
                selections, {id(selection): question for question in batch for selection in question.selections}
            )
        except Exception as error:  # a fault of ours must reach the callers, who would otherwise wait for ever
            for question in batch:
                if not question.answer.done():
                    question.answer.set_exception(error)

    async def _serve(self, selections: Sequence[PodSelection], questions: Mapping[int, _Question]) -> None:
        async def serve_one(fetch: Fetch) -> None:
            reply: PodMetricsReply | Failure
            try:
                sent = asyncio.get_running_loop().time()
                reply = await self._fetch(fetch)
                self.rhythm.note(fetch.selections, sent, reply.timestamps)
            except ReadError as error:
                reply = error.failure
                if fetch.namespace is None:
                    self._cluster_wide_from = time.monotonic() + _RETRY_CLUSTER_WIDE_AFTER
                    await self._serve(fetch.selections, questions)
            for selection in fetch.selections:
                questions[id(selection)].take(selection, reply)

        fetches = plan(selections, self._pods.counts(), cluster_wide=time.monotonic() >= self._cluster_wide_from)
        await asyncio.gather(*map(serve_one, fetches))

    async def _probe(self, selection: PodSelection) -> Timestamps:
        try:
            return (await self._fetch(Fetch(selection.namespace, selection.selector, [selection]))).timestamps(
                selection.namespace
            )
        except ReadError:
            return {}

    async def _fetch(self, fetch: Fetch) -> PodMetricsReply:
        selectors = {
            "labelSelector": str(fetch.selector),
            "fieldSelector": ",".join(f"metadata.namespace!={namespace}" for namespace in fetch.excluded),
        }
        query = {name: text for name, text in selectors.items() if text}
        try:
            async with self._client.turn_to_read(self._requests.slot(fetch.namespace), 2 * self._timeout, "pods"):
                path = POD_METRICS.path(fetch.namespace)
                if fetch.namespace is None:
                    # No tenant chooses the size of this reply, since it leaves out every large namespace.
                    body = await self._client.request("GET", path, query=query, timeout=self._timeout, aggregated=True)
                    return self._checked(PodMetricsReply(bytes(body), None, self._client.clock.now()))
                with charged_to(fetch.namespace):
                    return await in_turns(self._get(path, query, fetch.namespace))
        except ApiError as error:
            raise explain(error, API, "metrics-server") from None

    async def _get(self, path: str, query: Mapping[str, str], namespace: str) -> PodMetricsReply:
        body = await self._client.request(
            "GET", path, query=query, timeout=self._timeout, aggregated=True, max_bytes=_MAX_REPLY_BYTES
        )
        found = PodMetricsReply(bytes(body), namespace, self._client.clock.now())
        await give_way()
        if len(body) > _MOST_OBJECTS and body.count(b"{") > _MOST_OBJECTS:
            raise ReplyTooLargeError(_MOST_OBJECTS, "objects")
        return self._checked(found)

    def _checked(self, found: PodMetricsReply) -> PodMetricsReply:
        if self._well_formed.get(found.digest) or found.items:
            self._well_formed.set(found.digest, True, time.monotonic())
        return found


class PodUsage(Mapping[str, Sample | Failure]):
    """One metric's view of a shared reply. Only the pods that are looked up get parsed."""

    __slots__ = ("_container", "_namespace", "_resource", "reply")

    def __init__(self, reply: PodMetricsReply, namespace: str, metric: ResourceMetric) -> None:
        self.reply, self._namespace, self._resource = reply, namespace, metric.name
        self._container = metric.container if type(metric) is ContainerResourceMetric else None

    def __getitem__(self, pod: str) -> Sample | Failure:
        sample: Sample | Failure | None = self.get(pod)
        if sample is None:
            raise KeyError(pod)
        return sample

    def get(self, pod: str, default: Any = None) -> Any:
        item = self.reply.by_pod.get((self._namespace, pod))
        if item is None:
            return default
        try:
            amounts = {}
            for container in _decode_containers(item.containers) or ():
                if self._container is None or self._container == container.name:
                    amounts[container.name] = to_milli((container.usage or {})[self._resource])
            taken_at = parse_time(item.timestamp) if item.timestamp else self.reply.read_at
            window = parse_duration(item.window) if item.window else 0.0
        except KeyError:
            return default
        except (ValueError, TypeError, msgspec.DecodeError):
            return Failure(f"{API} sent a malformed sample")
        if not amounts:
            return default
        lowest = min(amounts.values())
        return Sample(sum(amounts.values()) if lowest >= 0 else lowest, taken_at, window, None, amounts)

    def __iter__(self) -> Iterator[str]:
        return (pod for namespace, pod in self.reply.by_pod if namespace == self._namespace and pod in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def reply_of(readings: Sequence[Reading]) -> PodMetricsReply | None:
    """The one that all the readings come from, if there is one."""
    replies = {each.reply.digest: each.reply for each in readings if type(each) is PodUsage}
    return replies.popitem()[1] if len(replies) == 1 and all(type(each) is PodUsage for each in readings) else None
