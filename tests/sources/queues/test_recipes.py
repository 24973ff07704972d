"""Each framework's example, with that framework's own keys."""

import redis

from benchmarks.workers.frameworks import RQ, Celery, Job
from tests.servers.redis import RedisServer
from tests.sources.queues.support import Example


def test_each_frameworks_recipe_counts_more_than_its_list(api, namespace, controller, tmp_path):
    with RedisServer(tmp_path) as server, redis.Redis.from_url(server.url) as admin:
        Celery(server.url).add(*[Job("a", urgent=True)] * 5)
        Example(api, namespace, "celery.yaml", url=server.url).reaches(2)

        admin.hset("bull:mail:meta", "version", "bullmq")
        admin.zadd("bull:mail:prioritized", {str(n): n for n in range(25)})
        Example(api, namespace, "bullmq.yaml", url=server.url).reaches(3)

        admin.zadd("retry", {f'{{"queue": "critical", "jid": "{n}"}}': 1 for n in range(20)})
        Example(api, namespace, "sidekiq.yaml", url=server.url).reaches(4)

        RQ(server.url).add(*[Job("a")] * 3, *[Job("b", delay=1, urgent=True)] * 2)
        example = Example(api, namespace, "rq.yaml", url=server.url)
        example.reaches(5)
        example.says("3 waiting, 0 running, 2 due")
