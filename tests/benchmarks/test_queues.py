"""The benchmark's jobs, as the controller's own clients read them."""

from contextlib import closing

from benchmarks.fleet.queues import JobTable, RqQueues, redis_metric, sql_metric
from benchmarks.fleet.workloads import Workload
from tests.servers.postgresql import PostgreSQLServer
from tests.servers.redis import RedisServer
from tests.sources.kinds.support import connected
from tests.sources.queues.support import refs
from trimtab.tools.sandbox.ports import LOOPBACK

AWAKE, ASLEEP = Workload("shop", 1, [0, 1, 2]), Workload("shop", 2, [])


async def test_each_pod_has_a_busy_worker_in_redis(tmp_path):
    with RedisServer(tmp_path) as server:
        queues = RqQueues(server)
        queues.store({AWAKE: 56, ASLEEP: 0})
        queues.store({AWAKE: 28})
        async with connected("Redis", url=server.url) as reader:
            awake, asleep = [await reader.measure(list=redis_metric(each)["redis"]["list"]) for each in (AWAKE, ASLEEP)]
    assert (awake.value, asleep.value) == (28, 0)
    assert awake.workers.busy == set(map(AWAKE.pod_name, AWAKE.pods))


async def test_each_workload_has_its_own_rows(tmp_path):
    with PostgreSQLServer(tmp_path) as server, closing(JobTable(server)) as table:
        table.store({AWAKE: 56, ASLEEP: 0})
        table.store({AWAKE: 28})
        url = f"postgresql://{server.user}:{server.password}@{LOOPBACK}:{server.port}/{server.database}"
        async with connected("SQL", {"url": url}, engine="PostgreSQL", **refs(connectionString="url")) as reader:
            assert [await reader.read(query=sql_metric(each)["sql"]["query"]) for each in (AWAKE, ASLEEP)] == [28, 0]
