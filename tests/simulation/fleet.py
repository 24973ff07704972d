"""What a seed's users do: the scalers that they write, their load, and their edits. A feature adds its own here."""

from functools import partial

from tests.simulation import objects
from tests.simulation.truth import CPU_REQUEST, PAUSED_REPLICAS
from tests.simulation.workloads import Habits
from tests.simulation.world import HOME
from tests.support.builders import autoscaler, cpu_metric, deployment, external_metric

_NAMESPACES = ("shop", "media")
_PER_REPLICA = 10
# These scalers have their first value in Datadog.
_WITH_DATADOG = ("app1", "app2")


class Fleet:
    def __init__(self, world, truth, invariants, random, edits=None):
        self._world, self._api, self._truth, self._invariants = world, world.api, truth, invariants
        self._random = random
        self.serves_keda = random.random() < 0.4
        builders = [self._autoscaler] * 3 + [self._job_scaler]
        builders += [self._scaled_object, self._scaled_object, self._scaled_job] * self.serves_keda
        world.add_namespace("media", tier="batch")
        # By namespace and name: the scaler as it was first written.
        self._scalers = {}
        for number in range(random.randint(2, 4)):
            build, key = random.choice(builders), (random.choice(_NAMESPACES), f"app{number}")
            self._scalers[key] = build(*key)
            self._add(key)
        # Each seed leaves some out, so that rare ones meet more often.
        self._edits = edits or random.sample(EDITS, random.randint(4, len(EDITS)))
        self._every(random.choice([40, 120]), self._edit)

    def _every(self, mean_seconds, action):
        action()
        self._world.loop.later(self._random.expovariate(1 / mean_seconds), self._every, mean_seconds, action)

    def _edit(self):
        key, edit = self._random.choice(list(self._scalers)), self._random.choice(self._edits)
        if scaler := self._truth.scaler(key):
            self._world.note(f"{edit.__name__} on {'/'.join(key)}")
            edit(self, key, scaler)
        else:
            self._add(key)

    def _add(self, key):
        self._world.note(f"creates {self._scalers[key]}")
        self._api.create(self._scalers[key])

    def _patch(self, body, changes):
        self._world.note(f"  {changes}")
        self._api.patch(body, changes)

    def _replace(self, body):
        """Creates it, or deletes it if it exists."""
        key = body["metadata"].get("namespace", ""), body["metadata"]["name"]
        exists = key in self._world.server.objects[body["kind"]]
        self._world.note(f"  {'deletes' if exists else 'creates'} {key} {body['spec']}")
        (self._api.delete if exists else self._api.create)(body)

    # Scalers and their load

    def _workload(self, namespace, name):
        self._world.workloads.habits[namespace, name] = Habits(start_seconds=self._random.choice([2, 10, 45]) + 0.3)
        return self._api.create(deployment(namespace, name, self._random.randint(1, 4), cpu=f"{CPU_REQUEST}m"))

    def _behavior(self):
        def rules(windows):
            limit = random.choice([("Pods", 2, 60), ("Pods", 3, 120), ("Percent", 50, 60), None, None])
            policies = (
                {"policies": [dict(zip(("type", "value", "periodSeconds"), limit, strict=True))]} if limit else {}
            )
            return {"stabilizationWindowSeconds": random.choice(windows), **policies}

        random = self._random
        return {"scaleUp": rules([0, 0, 0, 20]), "scaleDown": rules([0, 30, 60, 120])}

    def _wander(self, namespace, name, set_value, per_replica, least):
        def step():
            value = random.choice([least, *(round(random.uniform(least, 9 * per_replica)) for _ in range(4))])
            self._world.note(f"load of {namespace}/{name} is {value}")
            set_value(namespace, name, value)

        random = self._random
        self._every(random.choice([60, 200, 400]), step)
        return name

    def _value(self, namespace, name):
        return self._wander(namespace, name, self._world.metrics.set, _PER_REPLICA, 0)

    def _in_datadog(self, namespace, name, **target):
        if (namespace, "datadog") not in self._world.server.objects["MetricSource"]:
            for body in objects.datadog_source(namespace):
                self._api.create(body)
        self._world.metrics.in_datadog.append((namespace, name))
        return objects.datadog_metric(namespace, name, **target)

    def _queue(self, namespace, name):
        def arrive():
            metrics.set(namespace, name, min(metrics.values.get((namespace, name), 0) + random.randint(1, 6), 12))
            self._world.note(f"{namespace}/{name} has {metrics.values[namespace, name]} items")

        random, metrics = self._random, self._world.metrics
        habits = Habits(random.choice([1, 15]) + 0.3, queue=name, work_seconds=random.choice([3, 3, 20, 70]))
        self._world.workloads.habits[namespace, name] = habits
        self._every(random.choice([60, 150]), arrive)
        return name

    def _schedules(self):
        opens, length = self._random.randrange(10), self._random.randint(1, 4)
        minutes = {"start": f"{opens}-59/10 * * * *", "end": f"{(opens + length) % 10}-59/10 * * * *"}
        schedule = {"name": "often", **minutes, self._random.choice(["minReplicas", "maxReplicas"]): 3}
        return {"schedules": [schedule]} if self._random.random() < 0.3 else {}

    def _autoscaler(self, namespace, name):
        random, metrics = self._random, []
        shape = random.choice(["cpu", "value", "value", "cpu and value", "two values"])
        if "cpu" in shape:
            self._wander(namespace, name, self._world.metrics.set_cpu, CPU_REQUEST // 2, 5)
            metrics.append(cpu_metric(50))
        for number in range(("value" in shape) + ("two" in shape)):
            value = self._value(namespace, f"{name}-{number}")
            build = partial(self._in_datadog, namespace) if name in _WITH_DATADOG and not number else external_metric
            metrics.append(build(value, average_value=str(_PER_REPLICA)))
        return autoscaler(
            self._workload(namespace, name),
            *metrics,
            minReplicas=random.randint("cpu" in shape, 2),
            maxReplicas=random.randint(5, 10),
            behavior=self._behavior(),
            syncPeriodSeconds=random.choice([5, 15, 15, 30, 600]),
            **self._schedules(),
        )

    def _job_scaler(self, namespace, name):
        random = self._random
        return objects.job_scaler(
            namespace,
            name,
            self._queue(namespace, name),
            job=random.choice([{}, *({"ttlSecondsAfterFinished": seconds} for seconds in (0, 0, 30))]),
            maxReplicas=random.randint(2, 5),
            syncPeriodSeconds=random.choice([5, 15, 30]),
            successfulJobsHistoryLimit=random.choice([0, 3]),
        )

    def _scaled_object(self, namespace, name):
        random = self._random
        self._workload(namespace, name)
        return objects.scaled_object(
            namespace,
            name,
            objects.trigger(namespace, self._value(namespace, name), _PER_REPLICA),
            minReplicaCount=random.randint(0, 2),
            maxReplicaCount=random.randint(5, 10),
            pollingInterval=random.choice([15, 30]),
            cooldownPeriod=30,
            advanced={
                "horizontalPodAutoscalerConfig": {"behavior": self._behavior()},
                "restoreToOriginalReplicaCount": random.random() < 0.5,
            },
        )

    def _scaled_job(self, namespace, name):
        trigger = objects.trigger(namespace, self._queue(namespace, name), 1)
        limits = {"maxReplicaCount": self._random.randint(2, 5), "successfulJobsHistoryLimit": 2}
        return objects.scaled_job(namespace, name, trigger, pollingInterval=self._random.choice([15, 30]), **limits)

    # Edits

    def change_bounds(self, key, scaler):
        random, suffix = self._random, "ReplicaCount" if "triggers" in scaler["spec"] else "Replicas"
        if "Job" in scaler["kind"]:
            self._patch(scaler, {"spec": {f"max{suffix}": random.randint(2, 5)}})
        else:
            least = min(self._scalers[key]["spec"][f"min{suffix}"], 1)
            self._patch(
                scaler, {"spec": {f"min{suffix}": random.randint(least, 3), f"max{suffix}": random.randint(3, 10)}}
            )

    def schedule_a_floor(self, key, scaler):
        if scaler["kind"] in ("Autoscaler", "JobScaler"):
            opens = self._random.randint(5, 60)
            span = {"from": self._world.stamp(opens), "until": self._world.stamp(opens + self._random.randint(20, 90))}
            floor = {"name": "once", **span, "minReplicas": scaler["spec"]["maxReplicas"]}
            self._patch(scaler, {"spec": {"schedules": [*self._scalers[key]["spec"].get("schedules", ()), floor]}})

    def pause(self, key, scaler):
        count, spec = self._random.randint(0, 6), scaler["spec"]
        if scaler["kind"] == "ScaledObject":
            is_paused = PAUSED_REPLICAS in scaler["metadata"].get("annotations", {})
            self._patch(scaler, {"metadata": {"annotations": {PAUSED_REPLICAS: None if is_paused else str(count)}}})
        elif "pinnedReplicas" in spec or spec.get("mode", "Active") != "Active":
            self._patch(scaler, {"spec": {"mode": "Active", "pinnedReplicas": None}})
        elif scaler["kind"] != "ScaledJob":
            pins = [{"pinnedReplicas": count}] * (scaler["kind"] == "Autoscaler")
            self._patch(scaler, {"spec": self._random.choice([{"mode": "Paused"}, {"mode": "Shadow"}, *pins])})

    def freeze(self, key, scaler):
        random, (namespace, name) = self._random, key
        hold = partial(
            objects.override, action=random.choice(["Freeze", "Freeze", "FreezeScaleDown"]), until=self._end()
        )
        scopes = [hold(namespace, called=f"freeze.{name}", name=name), hold(namespace), hold(HOME, allNamespaces=True)]
        self._replace(random.choice(scopes))

    def pin(self, key, scaler):
        count = self._random.randint(0, 4 if "Job" in scaler["kind"] else 12)
        self._replace(objects.override(key[0], "Pin", self._end(), called=f"pin.{key[1]}", name=key[1], replicas=count))

    def set_a_policy(self, key, scaler):
        limit = self._random.choice([{"maxReplicas": self._random.randint(2, 6)}, {"minSyncPeriodSeconds": 60}])
        self._replace(objects.policy("limits", self._random.choice([{}, {"tier": "batch"}]), **limit))

    def delete(self, key, scaler):
        self._api.delete(scaler)
        # Or else a later edit brings it back.
        if self._random.random() < 0.5:
            self._add(key)

    def scale_by_hand(self, key, scaler):
        if workload := self._world.server.objects["Deployment"].get(key):
            self._patch(workload, {"spec": {"replicas": self._random.randint(1, 10)}})

    def create_the_workload_again(self, key, scaler):
        if workload := self._world.server.objects["Deployment"].get(key):
            self._api.delete(workload)
            self._workload(*key)
            self._invariants.note_lost_history(key)

    def wipe_the_status(self, key, scaler):
        if scaler["kind"] == "Autoscaler":
            self._invariants.note_lost_history(key)
            self._api.request("PUT", f"{self._api.path('', 'Autoscaler', *key)}/status", scaler | {"status": {}})

    def crash_pods(self, key, scaler):
        if "Job" not in scaler["kind"]:
            habits = self._world.workloads.habits[key]
            habits.crashes = True
            self._world.workloads.crash(*key, self._random.randint(1, 4))
            self._world.loop.later(self._random.uniform(5, 90), setattr, habits, "crashes", False)

    def fail_a_source(self, key, scaler):
        def set_failure(how):
            self._world.note(f"source of {key[0]}/{metric.name}: {how or 'answers'}")
            self._world.metrics.fail(key[0], metric.name, how)

        metric = self._random.choice(self._truth.terms[key].latest.metrics)
        is_rationed = (key[0], metric.name) in self._world.metrics.in_datadog
        how = self._random.choice(["down", "rate limited"] if is_rationed else ["error", "hang"])
        seconds = self._random.uniform(10, 240)
        if is_rationed:
            self._world.note(f"Datadog is {how} for {seconds:.0f} s")
            self._world.metrics.fail_datadog(how, seconds)
        else:
            set_failure(how)
            self._world.loop.later(seconds, set_failure, None)

    def _end(self):
        return self._world.stamp(self._random.randint(20, 300))


EDITS = [
    Fleet.change_bounds,
    Fleet.schedule_a_floor,
    Fleet.pause,
    Fleet.freeze,
    Fleet.pin,
    Fleet.set_a_policy,
    Fleet.delete,
    Fleet.scale_by_hand,
    Fleet.create_the_workload_again,
    Fleet.wipe_the_status,
    Fleet.crash_pods,
    Fleet.fail_a_source,
]
