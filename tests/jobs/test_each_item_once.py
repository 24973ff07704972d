"""Real brokers, the real Job controller, a process for each pod, and leaders that are killed."""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import amqp
import redis
import yaml

from tests.jobs.objects import is_finished, job_scaler
from tests.servers.rabbitmq import RabbitMQServer
from tests.servers.redis import RedisServer
from tests.sources.objects import key, secret
from tests.sources.queues.support import EXAMPLES, metric_spec, source_object
from tests.support.builders import condition
from trimtab.tools.sandbox.ports import LOOPBACK

ITEMS, LIMIT = 200, 20
WORKER = Path(__file__).with_name("worker.py")


class Pods:
    """Runs the worker once for each pod that has turned Running, and ends the pod when the worker exits."""

    def __init__(self, api, namespace, arguments):
        self._api, self._path, self._arguments = api, api.path("v1", "Pod", namespace), arguments
        self._running = {}
        self.handled = {name: Counter() for name in arguments}

    def step(self):
        for pod in self._api.list(self._path, fieldSelector="status.phase=Running"):
            name, scaler = pod["metadata"]["name"], pod["metadata"]["name"].partition("-")[0]
            if name not in self._running:
                command = [sys.executable, WORKER, *map(str, self._arguments[scaler])]
                self._running[name] = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            elif self._running[name].poll() is not None:
                output, _ = self._running[name].communicate()
                assert self._running.pop(name).returncode == 0
                self.handled[scaler][output.strip()] += 1
                done = {"phase": "Succeeded", "conditions": [{"type": "Ready", "status": "False"}]}
                self._api.patch(f"{self._path}/{name}/status", {"status": done})


def test_each_item_is_handled_once_within_the_limit_while_the_leader_is_killed_twice(
    cluster, api, namespace, start, job_controller, tmp_path_factory
):
    with (
        RedisServer(tmp_path_factory.mktemp("redis")) as lists,
        RabbitMQServer(tmp_path_factory.mktemp("mq")) as rabbit,
    ):
        items = [str(number) for number in range(ITEMS)]
        redis.Redis(LOOPBACK, lists.port).rpush("videos", *items)
        with amqp.Connection(f"{LOOPBACK}:{rabbit.amqp_port}", rabbit.user, rabbit.password) as connection:
            channel = connection.channel()
            channel.queue_declare("videos", durable=True, auto_delete=False)
            for item in items:
                channel.basic_publish(amqp.Message(item, content_encoding="utf-8"), routing_key="videos")

        # The list counts waiting items only, and the management API those in hand too.
        source, on_redis = yaml.safe_load_all((EXAMPLES / "jobs.yaml").read_text())
        source["metadata"]["namespace"] = on_redis["metadata"]["namespace"] = namespace
        source["spec"]["redis"]["url"], on_redis["spec"]["successfulJobsHistoryLimit"] = lists.url, 3
        login = {"username": key("login", "user"), "password": key("login", "password")}
        metric = metric_spec("RabbitMQ", queue="videos", target={"type": "AverageValue", "averageValue": "1"})
        on_rabbit = job_scaler(namespace, metric, name="resize", successfulJobsHistoryLimit=0)
        api.create(secret(namespace, "login", user=rabbit.user, password=rabbit.password))
        for body in (source, source_object(namespace, "RabbitMQ", url=rabbit.http_url, **login), on_redis, on_rabbit):
            api.create(body)
        cluster.kubectl("create", "role", "secrets", "-n", namespace, "--verb=get", "--resource=secrets")
        cluster.kubectl(
            "create", "rolebinding", "secrets", "-n", namespace, "--role=secrets", "--group=system:serviceaccounts"
        )

        cluster.kubelet.manage(namespace, startup_seconds=1)
        arguments = {"encode": ("redis", lists.port), "resize": ("amqp", rabbit.amqp_port, rabbit.password)}
        pods, controller, kills = Pods(api, namespace, arguments), start("--no-leader-election"), 0
        deadline, in_flight = time.monotonic() + 380, None
        while True:
            pods.step()
            jobs = api.list(api.path("batch/v1", "Job", namespace))
            unfinished = Counter(job["metadata"]["name"].partition("-")[0] for job in jobs if not is_finished(job))
            assert max(unfinished.values(), default=0) <= LIMIT
            done = sum(len(handled.keys() - {"nothing"}) for handled in pods.handled.values())
            if done == 2 * ITEMS and not unfinished and len(jobs) == 3:
                break
            # Each leader dies with Jobs created that it has not heard of.
            if kills < 2 and done > (kills + 1) * 100 and not in_flight:
                in_flight = controller.proxy.fail(r"POST \S*/jobs\?fieldV", hold="reply")
            if in_flight and any(each.status for each in in_flight.struck):
                controller.kill()
                controller, kills, in_flight = start("--no-leader-election"), kills + 1, None
            assert time.monotonic() < deadline, (
                done,
                [condition(api, each, "Ready") for each in (on_redis, on_rabbit)],
            )
            time.sleep(0.3)

    assert kills == 2
    for handled in pods.handled.values():
        assert handled.pop("nothing", 0) <= ITEMS * 0.05
        assert handled == Counter(items)
