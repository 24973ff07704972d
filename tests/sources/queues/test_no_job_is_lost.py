"""Real workers that follow the pods of a real ReplicaSet controller, scaled by the controller as the chart runs it."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.workers.frameworks import RQ, BullMQ, Celery, Job, Sidekiq
from benchmarks.workers.processes import PodRunner, WorkerProcesses
from tests.servers.rabbitmq import RabbitMQServer
from tests.servers.redis import RedisServer
from tests.sources.objects import secret
from tests.sources.queues.support import LOGIN, metric_spec, source_object
from tests.support.builders import autoscaler, condition, no_windows, replicas
from tests.support.chart import install_chart, needs_policies
from tests.support.waiting import consistently, eventually
from trimtab.autoscaler.pod_writes import ANNOTATION

pytestmark = pytest.mark.timeout(900)
WINDOW, GRACE = 2, 3
PATIENCE = 180


@contextmanager
def chart_controller(cluster, namespace, **rbac):
    values = {"namespaces": [namespace], "rbac": {"secretNamespaces": [namespace], **rbac}}
    release = install_chart(cluster, values, namespace=f"{namespace}-system")
    try:
        with release.start_controller("--sync-period=1", "--metric-timeout=20") as controller:
            yield controller
    finally:
        release.uninstall()


class Pool:
    """A workload of one framework's workers, at one job to a pod."""

    def __init__(self, stack, cluster, namespace, name, framework, directory, kind="Deployment", start=0, source=None):
        self.api, self.name, self.add = cluster.api, name, framework.add
        self.fleet = stack.enter_context(WorkerProcesses(framework, directory / name))
        self.runner = stack.enter_context(PodRunner(cluster, namespace, name, self.fleet, GRACE))
        self.target = self.runner.create(kind, start)
        self.api.create(source or source_object(namespace, "Redis", name, url=framework.broker))
        self.broker = source["spec"]["type"] if source else "Redis"
        metric = metric_spec(self.broker, name, target={"type": "AverageValue", "averageValue": "1"}, **framework.queue)
        behavior = no_windows()
        behavior["scaleDown"]["stabilizationWindowSeconds"] = WINDOW
        spec = {"minReplicas": start, "maxReplicas": 3, "behavior": behavior}
        self.scaler = self.api.create(autoscaler(self.target, metric, **spec))

    def wait(self, read, expected=bool):
        __tracebackhide__ = True
        try:
            return eventually(read, expected, timeout=PATIENCE)
        except AssertionError as error:
            raise AssertionError(f"{self.name}: {error}; {self.steps()}; after {self.changes()}") from None

    def changes(self):
        return self.api.get(self.scaler)["status"].get("recentChanges", [])

    def steps(self):
        return [step["message"] for step in self.api.get(self.scaler)["status"].get("decision", {}).get("steps", [])]

    def held(self, name, gate=None, **fields):
        return Job(name, gate=self.fleet.gate(gate or name), **fields)

    def pod_of(self, job):
        return self.wait(lambda: [each.pod for each in self.fleet.entries("started") if each.job == job])[0]

    def lift_floor(self):
        self.api.patch(self.scaler, {"spec": {"minReplicas": 0}})

    def costs(self):
        pods = self.api.list(
            self.api.path("v1", "Pod", self.target["metadata"]["namespace"]), labelSelector=f"app={self.name}"
        )
        return [each["metadata"].get("annotations", {}).get(ANNOTATION) for each in pods]


def from_zero_to_three_and_back(pool):
    fleet, runner = pool.fleet, pool.runner
    pool.add(pool.held("urgent", "burst", urgent=True))
    pool.pod_of("urgent")
    # Enough that the first worker's prefetching leaves some for the others.
    burst = [pool.held(f"burst-{n}", "burst") for n in range(14)]
    pool.add(*burst)
    pool.wait(lambda: len(fleet.entries("started")), 3)

    pool.add(pool.held("long"))
    fleet.open("burst")
    busy = pool.pod_of("long")
    pool.wait(runner.running, {busy})
    pool.wait(pool.costs, [None])
    pool.wait(pool.steps, lambda steps: "1 running" in steps[0])
    consistently(runner.running, {busy}, seconds=WINDOW + GRACE)
    fleet.open("long")
    pool.wait(runner.running, set())

    earlier, due = pool.changes(), time.time() + 5
    pool.add(Job("delayed", delay=5))
    woken_at = runner.started_at[pool.pod_of("delayed")]
    # RQ keeps whole seconds. On RabbitMQ only a worker can tell that a task is delayed.
    assert woken_at > due - 1 or pool.broker == "RabbitMQ", pool.name
    pool.wait(runner.running, set())
    # Not the pods that started: here they start at once, even one that replaces an evicted pod for a moment.
    steps = [each["toReplicas"] - each["fromReplicas"] for each in pool.changes() if each not in earlier]
    assert sum(step for step in steps if step > 0) in (1, 2), (pool.name, pool.changes())
    everything = sorted(["urgent", "long", "delayed", *(job.name for job in burst)])
    assert fleet.jobs("started") == fleet.jobs("finished") == everything, pool.name


def celery_on_rabbitmq(stack, cluster, namespace, directory):
    server = stack.enter_context(RabbitMQServer(directory))
    cluster.api.create(secret(namespace, "login", user=server.user, password=server.password))
    source = source_object(namespace, "RabbitMQ", "rabbitmq", url=server.http_url, **LOGIN)
    celery = Celery(server.amqp_url.replace("//", f"//{server.user}:{server.password}@"))
    return Pool(stack, cluster, namespace, "rabbitmq", celery, directory, source=source)


@needs_policies
def test_every_job_finishes_exactly_once_and_idle_pods_leave_first(cluster, namespace, workloads, tmp_path):
    with RedisServer(tmp_path) as server, chart_controller(cluster, namespace) as controller, ExitStack() as stack:
        frameworks = {
            "celery": Celery(f"{server.url}/0"),
            "celery-late": Celery(f"{server.url}/1", task_acks_late=True),
            "rq": RQ(f"{server.url}/2"),
        }
        if BullMQ.installed:
            frameworks["bullmq"] = BullMQ(f"{server.url}/3")
        if Sidekiq.installed:
            frameworks["sidekiq"] = Sidekiq(f"{server.url}/4")
        pools = [Pool(stack, cluster, namespace, name, each, tmp_path) for name, each in frameworks.items()]
        pools.append(celery_on_rabbitmq(stack, cluster, namespace, tmp_path))
        with ThreadPoolExecutor(len(pools)) as threads:
            list(threads.map(from_zero_to_three_and_back, pools))
        assert "Traceback" not in controller.log


def test_without_the_right_to_mark_pods_the_count_holds_up_to_the_limit(cluster, api, namespace, workloads, tmp_path):
    with (
        RedisServer(tmp_path) as server,
        chart_controller(cluster, namespace, podDeletionCost=False),
        ExitStack() as stack,
    ):
        pool = Pool(stack, cluster, namespace, "rq", RQ(server.url), tmp_path, start=2)
        pool.wait(lambda: len(pool.fleet.entries("up")), 2)
        pool.add(pool.held("endless"))
        busy = pool.pod_of("endless")
        pool.lift_floor()
        limited = pool.wait(
            lambda: condition(api, pool.scaler, "ScalingLimited"), lambda it: "rbac.podDeletionCost" in it["message"]
        )
        assert (limited["reason"], limited["status"]) == ("PodsBusy", "True")
        assert f"pod {busy} has work in hand" in limited["message"]
        consistently(lambda: replicas(api, pool.target), 2, seconds=2)
        assert pool.costs() == [None, None]

        api.patch(pool.scaler, {"spec": {"busyPods": {"maxWaitSeconds": 1}}})
        pool.wait(lambda: replicas(api, pool.target), 1)


@needs_policies
def test_busy_pods_drain_as_their_disruption_budget_allows(cluster, api, namespace, workloads, tmp_path):
    with RedisServer(tmp_path) as server, chart_controller(cluster, namespace), ExitStack() as stack:
        pool = Pool(stack, cluster, namespace, "celery", Celery(server.url), tmp_path, start=3)
        pool.wait(lambda: len(pool.fleet.entries("up")), 3)
        for job in "abc":
            pool.add(pool.held(job, "all"))
            pool.pod_of(job)
        pool.wait(pool.steps, lambda steps: steps and "3 running" in steps[0] and "no window" in steps[2])
        spec = {"selector": {"matchLabels": {"app": "celery"}}, "minAvailable": 2}
        budget = {"metadata": {"name": "celery"}, "spec": spec}
        budgets = f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets"
        api.create(budget, budgets)
        allowed = {"observedGeneration": 1, "disruptionsAllowed": 1, "currentHealthy": 3, "desiredHealthy": 2}
        api.patch(f"{budgets}/celery", {"status": allowed | {"expectedPods": 3}}, "status")

        cluster.kubelet.manage(namespace, startup_seconds=30)
        (metric,) = pool.scaler["spec"]["metrics"]
        metric["redis"]["target"]["averageValue"] = "3"
        api.patch(pool.scaler, {"spec": {"minReplicas": 0, "metrics": [metric]}})
        pool.wait(pool.steps, lambda steps: "PodDisruptionBudget" in steps[-1])
        pool.wait(lambda: api.get(pool.scaler)["status"].get("draining", {}).get("count"), 1)
        consistently(lambda: (replicas(api, pool.target), len(pool.runner.running())), (2, 3), seconds=GRACE + 1)
        pool.fleet.open("all")
        pool.wait(pool.runner.running, set())
        assert pool.fleet.jobs("started") == pool.fleet.jobs("finished") == ["a", "b", "c"]
        assert len(pool.runner.started_at) == 3


def test_a_stateful_set_shrinks_only_as_far_as_its_busy_pod(cluster, api, namespace, workloads, controller, tmp_path):
    with RedisServer(tmp_path) as server, ExitStack() as stack:
        pool = Pool(stack, cluster, namespace, "rq", RQ(server.url), tmp_path, kind="StatefulSet", start=3)
        pool.wait(lambda: len(pool.fleet.entries("up")), 3)
        pool.add(*map(pool.held, "abc"))
        jobs = {pool.pod_of(job): job for job in "abc"}
        pool.lift_floor()
        for pod in ("rq-0", "rq-2"):
            pool.fleet.open(jobs[pod])
        pool.wait(pool.runner.running, {"rq-0", "rq-1"})
        pool.wait(pool.steps, lambda steps: "a StatefulSet removes its last pods first" in steps[-1])
        pool.fleet.open(jobs["rq-1"])
        pool.wait(pool.runner.running, set())
        assert pool.fleet.jobs("finished") == ["a", "b", "c"]


def test_a_pin_removes_the_idle_pods(cluster, api, namespace, workloads, controller, tmp_path):
    with RedisServer(tmp_path) as server, ExitStack() as stack:
        pool = Pool(stack, cluster, namespace, "rq", RQ(server.url), tmp_path, start=3)
        pool.wait(lambda: len(pool.fleet.entries("up")), 3)
        pool.add(pool.held("long"))
        busy = pool.pod_of("long")
        pool.wait(pool.steps, lambda steps: steps and "1 running" in steps[0])
        # Left to itself, the ReplicaSet would now remove this pod first.
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": busy}}
        api.patch(pod, {"metadata": {"annotations": {ANNOTATION: "-100"}}})
        api.patch(pool.scaler, {"spec": {"pinnedReplicas": 1}})
        pool.wait(pool.runner.running, {busy})
        pool.fleet.open("long")
        pool.wait(lambda: pool.fleet.jobs("finished"), ["long"])
