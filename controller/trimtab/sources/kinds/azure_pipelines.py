"""The unfinished jobs of an agent pool in Azure Pipelines."""

import operator
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, NamedTuple
from urllib.parse import quote

import msgspec

from trimtab.api.kinds.azure_pipelines import AzurePipelinesMetric, AzurePipelinesSource
from trimtab.concurrency.budgets import give_way
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.logins.azure import workload_identity
from trimtab.sources.logins.common import require_address
from trimtab.sources.network.http_endpoint import HttpReply, basic
from trimtab.sources.network.rationing import RationedEndpoint
from trimtab.sources.replies import ReadError

# The ID that Azure DevOps has in every tenant.
_SCOPE = "499b84ac-1321-427f-aa17-267ca6975798/.default"
_AZURES_OWN = r"https://(dev\.azure\.com|[-A-Za-z0-9]+\.visualstudio\.com)(:443)?(/.*)?"
_POOLS = "/_apis/distributedtask/pools"
_MOST_PAGES, _MOST_BYTES = 20, 8 * 2**20
# A pool's ID changes only if the pool is made anew.
_POOLS_PERIOD = 120
# Of a job's demands and the metric's.
_MATCHES = {"Within": operator.le, "Exactly": operator.eq, "AtLeast": operator.ge}


class _Pool(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Pools(msgspec.Struct):
    value: list[_Pool]


class _Agent(msgspec.Struct):
    name: str


class _Job(msgspec.Struct, rename="camel"):
    result: str | None = None
    receive_time: str | None = None
    demands: list[str] | None = None
    matched_agents: list[_Agent] | None = None


class _Jobs(msgspec.Struct):
    value: list[_Job]


class _Page(NamedTuple):
    jobs: list[_Job]
    continuation: str | None


class AzurePipelines:
    def __init__(self, source: AzurePipelinesSource, setup: Setup) -> None:
        identity = source.azure_identity
        if identity:
            require_address(source.url, _AZURES_OWN, "azureIdentity", "https://dev.azure.com/shop")
        self._endpoint = RationedEndpoint(
            source.url,
            {"Authorization": basic(b"", setup.line(source.token))} if source.token else {},
            source.tls,
            setup,
            workload_identity(identity, _SCOPE, setup) if identity else None,
            period=source.period_seconds,
            logs_in_as=identity,
            most_bytes=_MOST_BYTES,
        )

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._endpoint.page(f"{_POOLS}?poolName=trimtab-login-check", _pools_in)

    async def read(self, metric: AzurePipelinesMetric) -> Measured:
        first = f"{_POOLS}/{metric.pool_id or await self._id_of(metric.pool or '')}/jobrequests?completedRequestCount=0"
        target, counts, ages = first, Counter[bool](), {}
        for _ in range(_MOST_PAGES):
            page, asked_at, doubt = await self._endpoint.page(target, _jobs_in)
            ages[asked_at] = doubt
            for job in page.jobs:
                await give_way()
                counts[job.receive_time is not None] += _is_for(metric, job)
            if not page.continuation:
                break
            target = f"{first}&continuationToken={quote(page.continuation, '')}"
        else:
            raise ReadError(f"the pool's jobs take more than {_MOST_PAGES} pages")
        parts = (("waiting", counts[False]), ("running", counts[True]))[: 1 + metric.include_running]
        total = sum(count for _, count in parts)
        oldest, included = min(ages), metric.include_running
        return Measured(total, parts=parts, measured_at=oldest, includes_work_in_hand=included, doubt=ages[oldest])

    async def _id_of(self, pool: str) -> int:
        ids = (await self._endpoint.page(f"{_POOLS}?poolName={quote(pool, '')}", _pools_in, _POOLS_PERIOD)).value
        if len(ids) != 1:
            raise ReadError(f"the login sees {len(ids)} agent pools of that name; check it, or set poolId")
        return ids[0]


connect = AzurePipelines


def _is_for(metric: AzurePipelinesMetric, job: _Job) -> bool:
    def compared(demands: Iterable[str]) -> set[str]:
        others = (demand for demand in demands if not demand.startswith("Agent.Version"))
        return set(map(str.casefold, others) if metric.ignore_case else others)

    if metric.parent:
        return any(agent.name == metric.parent for agent in job.matched_agents or ())
    return metric.demands is None or _MATCHES[metric.demands_match](
        compared(job.demands or ()), compared(metric.demands)
    )


def _check_login(reply: HttpReply) -> None:
    # A token that has expired gets the page for signing in.
    if reply.status in (203, 302, 401, 403):
        raise ReadError("Azure DevOps refused the login; it may have expired, and must be able to read agent pools")


def _pools_in(reply: HttpReply) -> list[int]:
    _check_login(reply)
    return [pool.id for pool in reply.decoded(_Pools, "Azure DevOps").value]


def _jobs_in(reply: HttpReply) -> _Page:
    _check_login(reply)
    if reply.status == 404:
        raise ReadError("the agent pool does not exist; its ID is the organization's, and not a project's")
    unfinished = [job for job in reply.decoded(_Jobs, "Azure DevOps").value if job.result is None]
    return _Page(unfinished, reply.headers.get("X-MS-ContinuationToken"))
