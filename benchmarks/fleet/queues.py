"""Each workload's backlog as real jobs: in Redis, with the keys of RQ's workers, or in a table of PostgreSQL."""

import time
from collections.abc import Mapping

import pg8000.native
import redis
import rq

from benchmarks.fleet.backlogs import SOURCE, TARGET
from benchmarks.fleet.workloads import Workload
from tests.servers.postgresql import PostgreSQLServer
from tests.servers.redis import RedisServer
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.ports import LOOPBACK

_A_DAY = 86400


def redis_metric(workload: Workload) -> Object:
    return {"type": "Redis", "redis": {"sourceRef": SOURCE, "list": f"rq:queue:{workload.name}", "target": TARGET}}


def sql_metric(workload: Workload) -> Object:
    query = f"SELECT count(*) FROM jobs WHERE queue = '{workload.name}' AND state IN ('queued', 'running')"
    return {"type": "SQL", "sql": {"sourceRef": SOURCE, "query": query, "target": TARGET}}


class RqQueues:
    """Each pod has a worker that RQ has registered, with a job in hand. No worker runs, so nothing is finished."""

    def __init__(self, server: RedisServer) -> None:
        self._redis = redis.Redis.from_url(server.url)
        self._staffed: set[Workload] = set()

    def store(self, jobs: Mapping[Workload, int]) -> None:
        with self._redis.pipeline() as pipeline:
            for workload, count in jobs.items():
                queue = rq.Queue(workload.name, connection=self._redis)
                if workload not in self._staffed:
                    self._staff(workload, queue)
                pipeline.delete(queue.key)
                if waiting := range(count - len(workload.pods)):
                    pipeline.rpush(queue.key, *(f"{workload.name}-{number}" for number in waiting))
            pipeline.execute()

    def _staff(self, workload: Workload, queue: rq.Queue) -> None:
        self._staffed.add(workload)
        for pod in map(workload.pod_name, workload.pods):
            worker = rq.Worker([queue], pod, connection=self._redis, worker_ttl=_A_DAY, prepare_for_work=False)
            worker.hostname, worker.pid, worker.ip_address = pod, 1, LOOPBACK
            worker.register_birth()
            worker.set_state("busy")
            self._redis.zadd(queue.started_job_registry.key, {f"{pod}:1": time.time() + _A_DAY})


class JobTable:
    def __init__(self, server: PostgreSQLServer) -> None:
        login = {"host": LOOPBACK, "port": server.port, "database": server.database, "password": server.password}
        self._connection = pg8000.native.Connection(server.user, **login)
        self._connection.run("CREATE TABLE jobs (queue text, state text); CREATE INDEX ON jobs (queue, state)")

    def store(self, jobs: Mapping[Workload, int]) -> None:
        self._connection.run(
            """
            WITH gone AS (DELETE FROM jobs WHERE queue = ANY(CAST(:queues AS text[])))
            INSERT INTO jobs SELECT queue, 'queued'
            FROM unnest(CAST(:queues AS text[]), CAST(:counts AS int[])) AS t(queue, count), generate_series(1, count)
            """,
            queues=[workload.name for workload in jobs],
            counts=list(jobs.values()),
        )

    def close(self) -> None:
        self._connection.close()
