"""What one reading costs with a short queue and with a very long one, while a worker is running a job."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import redis

from benchmarks.workers.frameworks import Framework, Job
from benchmarks.workers.lost_jobs import FRAMEWORKS
from benchmarks.workers.processes import WorkerProcesses
from tests.servers.redis import RedisServer
from trimtab.api.kinds.redis import RedisMetric, RedisSource
from trimtab.sources.interface import Setup
from trimtab.sources.kinds.redis import Redis
from trimtab.tools.sandbox.processes import wait_for

SHORT = 1000
_READINGS = 5
# Longer than the least time between two surveys of Celery's workers.
_PAUSE = 0.55
_BATCH = 10_000


def reading_cost(directory: Path, names: list[str], jobs: int) -> Iterator[str]:
    """The lines of a Markdown table. Times are medians, and the bytes are all that Redis sent during one reading."""
    yield f"| Workers | ms with {SHORT:,} jobs | ms with {jobs:,} | Bytes with {SHORT:,} | Bytes with {jobs:,} |"
    yield "|---|--:|--:|--:|--:|"
    with RedisServer(directory, "--appendonly", "no") as server, redis.Redis.from_url(server.url) as admin:
        for name in names:
            framework = FRAMEWORKS[name](server.url)
            with WorkerProcesses(framework, directory / name) as fleet:
                # Enough for the worker to prefetch. The rest are copies, which it never reaches.
                framework.add(*[Job("endless", gate=fleet.gate("never"))] * 10)
                key = framework.queue.get("list") or framework.queue["lists"][-1]
                job, costs = admin.lindex(key, 0), []
                fleet.start("worker")
                wait_for("a running job", partial(fleet.entries, "started"))
                for count in (SHORT, jobs):
                    while (missing := count - admin.llen(key)) > 0:
                        admin.lpush(key, *[job] * min(missing, _BATCH))
                    costs.append(asyncio.run(_measure(framework, admin, count)))
            admin.flushall()
            (short_ms, short_bytes), (long_ms, long_bytes) = costs
            yield f"| {name} | {short_ms:.1f} | {long_ms:.1f} | {short_bytes:,.0f} | {long_bytes:,.0f} |"


async def _measure(framework: Framework, admin: redis.Redis, count: int) -> tuple[float, float]:
    connection = Redis(RedisSource(url=framework.broker), Setup(10))
    target = {"type": "AverageValue", "averageValue": "1"}
    metric = RedisMetric.model_validate({"sourceRef": {"name": "redis"}, "target": target, **framework.queue})
    times, sizes = [], []
    for _ in range(_READINGS):
        await asyncio.sleep(_PAUSE)
        admin.config_resetstat()
        start = time.perf_counter()
        measured = await connection.read(metric)
        times.append(1000 * (time.perf_counter() - start))
        sizes.append(admin.info("stats")["total_net_output_bytes"])
        assert measured.value >= count - 1, measured
    await connection.close()
    return statistics.median(times), statistics.median(sizes)
