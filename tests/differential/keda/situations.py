"""Each field and annotation of a ScaledObject and a ScaledJob: alone, and then in seeded combinations."""

import random

from tests.differential.keda.world import (
    EMPTY,
    FAILS,
    NAME,
    NEVER,
    Arrivals,
    Delete,
    Edit,
    Level,
    Scale,
    Situation,
    Workers,
)

_PREFIX = "autoscaling.keda.sh/"


def trigger(kind, settings, **fields):
    return {"type": kind, "metadata": settings, **fields}


def api(source="a", target=10, activation=None, timeout=None, **fields):
    settings = {"targetValue": target, "activationTargetValue": activation, "timeout": timeout}
    return trigger("metrics-api", {"input": source} | _texts(settings), **fields)


def prometheus(source="a", **settings):
    return trigger("prometheus", {"input": source, "threshold": "10"} | settings)


def redis(source="a", target=10, **settings):
    return trigger("redis", {"input": source} | _texts({"listLength": target} | settings))


def cron(start, end, replicas=3, zone="UTC", **fields):
    """`start` and `end` are minutes from the situation's start, or those and a number of days."""
    start, end = (each if isinstance(each, tuple) else (each,) for each in (start, end))
    return trigger("cron", {"timezone": zone, "start": start, "end": end, "desiredReplicas": str(replicas)}, **fields)


def resource(name, value="50", form="Utilization", **settings):
    return trigger(name, {"value": value} | settings, metricType=form)


def _texts(settings):
    return {key: str(value) for key, value in settings.items() if value is not None}


def stages(*values, every=90, **options):
    """The changes come shortly before a poll of KEDA's, so that it is seen at its quickest."""
    return Level({max(index * every - 3, 0): value for index, value in enumerate(values)}, **options)


def window(seconds, **rules):
    return {"stabilizationWindowSeconds": seconds, **rules}


def policy(kind, value, period=15):
    return {"type": kind, "value": value, "periodSeconds": period}


def annotations(**values):
    return {"annotations": {_PREFIX + key.replace("_", "-"): value for key, value in values.items()}}


def annotate(**values):
    return Edit({"metadata": annotations(**values)})


def _given(spec):
    return {key: value for key, value in spec.items() if value is not None}


_OF_THE_SITUATION = ("metadata", "replicas", "target_kind", "events", "workers")
_BRISK = window(30)


def _situation(name, kind, inputs, seconds, settings):
    inputs = inputs if isinstance(inputs, dict) else {"a": inputs}
    own = {key: settings.pop(key) for key in _OF_THE_SITUATION if key in settings}
    seconds = seconds or max(time for each in inputs.values() for time in each.steps) + 93
    return Situation(name, kind, _given(settings), inputs, seconds, **own)


def scaled_object(name, inputs, *triggers, seconds=None, up=None, down=_BRISK, hpa=None, advanced=None, **settings):
    """Unless a situation says otherwise its times are short. None leaves a field out."""
    config = _given({"behavior": _given({"scaleUp": up, "scaleDown": down}) or None}) | (hpa or {})
    advanced = _given({"horizontalPodAutoscalerConfig": config or None}) | (advanced or {})
    defaults = {"scaleTargetRef": {"name": NAME}, "pollingInterval": 10, "cooldownPeriod": 45, "maxReplicaCount": 12}
    spec = defaults | {"advanced": advanced or None, "triggers": list(triggers or [api()])} | settings
    return _situation(name, "ScaledObject", inputs, seconds, spec)


def scaled_job(name, inputs, *triggers, seconds=150, job=None, strategy=None, **settings):
    template = {"spec": {"containers": [{"name": "app", "image": "app"}]}}
    defaults = {"jobTargetRef": {"template": template} | (job or {}), "pollingInterval": 10, "maxReplicaCount": 10}
    spec = defaults | {"scalingStrategy": strategy, "triggers": list(triggers or [api(target=1)])} | settings
    return _situation(name, "ScaledJob", inputs, seconds, spec)


def formula(text, target="10", **fields):
    return {"scalingModifiers": {"formula": text, "target": target, **fields}}


def fallback(replicas, behavior=None, threshold=3):
    return _given({"failureThreshold": threshold, "replicas": replicas, "behavior": behavior})


WAVE = stages(0, 40, 10, 0)
TWO = {"a": stages(0, 40, 10, 0, 0), "b": stages(0, 20, 60, 20, 0)}
NAMED = (api("a", name="a"), api("b", name="b"))


def _waking_and_sleeping():
    so = scaled_object
    unset = {"pollingInterval": None, "cooldownPeriod": None, "maxReplicaCount": None, "down": None}
    yield so("defaults", stages(0, 40, 0), seconds=570, **unset)
    yield so("defaults-falling-load", stages(80, 10), seconds=480, **unset)
    yield so("defaults-short-burst", Level({0: 10, 57: 200, 80: 10}), seconds=450, **unset)
    yield so("defaults-second-wave", stages(80, 0, 10), seconds=450, down=None)
    yield so("empty-behavior", stages(80, 0, 10), seconds=300, down=None, hpa={"behavior": {}})
    yield so("wave", WAVE)
    yield so("up-window-bursts", stages(0, 0, 30, 0, 0, 30), up=window(120), cooldownPeriod=20)
    yield so("up-window-at-birth", stages(30, 30, 30), up=window(120))
    yield so("up-window-awake", stages(10, 10, 50, 50), up=window(60))
    yield so("up-disabled", WAVE, up={"selectPolicy": "Disabled"})
    yield so("down-disabled", WAVE, down={"selectPolicy": "Disabled"})
    yield so("down-window-longer-than-cooldown", stages(40, 0, 10), down=window(600), cooldownPeriod=30)
    for seconds in (0, 30, 150, 1800, None):
        yield so(f"cooldown-{seconds}", stages(80, 10, 0, 0, 0), cooldownPeriod=seconds)
    for seconds in (None, 0, 20, 120):
        yield so(f"initial-cooldown-{seconds}", stages(0, 0), replicas=3, initialCooldownPeriod=seconds)
    yield so("initial-cooldown-after-work", stages(20, 0, 0), initialCooldownPeriod=600)
    yield so("initial-cooldown-at-zero", stages(0, 20), initialCooldownPeriod=600)
    for seconds in (2, 5, 30, 60):
        yield so(f"polling-{seconds}", stages(0, 40, 0, 0, every=120), pollingInterval=seconds)
    yield so("polling-300-asleep", stages(0), seconds=280, pollingInterval=300)
    yield so("polling-default-asleep", stages(0), seconds=280, pollingInterval=None)
    yield so("polling-300-awake", stages(10, 60, 20), pollingInterval=300)
    yield so("cached", stages(10, 120, 20, every=120), api(useCachedMetrics=True), pollingInterval=60)
    yield so("cached-beside-fresh", TWO, api(useCachedMetrics=True), api("b"), pollingInterval=30, cooldownPeriod=20)
    for least in (0, 1, 3):
        yield so(f"min-{least}", stages(0, 50, 10, 0), minReplicaCount=least)
    for idle, least in ((0, 1), (0, 3), (1, 2)):
        yield so(f"idle-{idle}-min-{least}", stages(0, 50, 10, 0), idleReplicaCount=idle, minReplicaCount=least)
    yield so("max-3", stages(0, 90, 10), maxReplicaCount=3)
    yield so("max-default", Level({0: 5000}), seconds=150, maxReplicaCount=None)
    yield so("starts-above-max", stages(30, 30), replicas=9, maxReplicaCount=5)
    yield so("activation-below-target", stages(3, 8, 3, 0), api(activation=5))
    yield so("activation-above-target", stages(30, 60, 30, 30, 30), api(activation=40), cooldownPeriod=150)
    yield so("activation-beside-work", {"a": stages(30, 30), "b": stages(0, 5)}, api(activation=40), api("b"))
    yield so("activation-with-min", stages(30, 60, 30), api(activation=40), minReplicaCount=1)
    yield so("set-to-zero-with-work", stages(30, 30), events={65: Scale(0)})
    yield so("set-to-zero-with-min", stages(0, 0), minReplicaCount=2, events={65: Scale(0)})
    yield so("set-to-zero-in-cooldown", stages(30, 0, 0), cooldownPeriod=600, events={125: Scale(0)})
    yield so("raised-while-asleep", stages(0, 0), events={65: Scale(4)})
    yield so("raised-ahead-of-work", Level({0: 0, 80: 10}), pollingInterval=30, events={65: Scale(1)})
    yield so("raised-while-awake", stages(20, 20), events={65: Scale(7)})


def _behavior_and_triggers():
    so = scaled_object
    long = stages(0, 90, 90, 10, 10, 0)
    yield so("up-pods", long, up={"policies": [policy("Pods", 1)]})
    yield so("up-pods-slow", stages(0, 40, 40, 40), up={"policies": [policy("Pods", 1, 60)]})
    yield so("up-percent", long, up={"policies": [policy("Percent", 50)]})
    yield so("up-select-min", long, up={"selectPolicy": "Min", "policies": [policy("Pods", 2), policy("Percent", 100)]})
    yield so("down-pods", long, down=window(0, policies=[policy("Pods", 1)]))
    yield so("down-pods-to-zero", stages(80, 0, 0), down=window(0, policies=[policy("Pods", 1, 600)]))
    yield so("down-percent", long, down=window(0, policies=[policy("Percent", 50, 30)]))
    yield so("tolerance-default", stages(100, 108, 93, 115))
    yield so("tolerance-set", stages(50, 58, 40, 20), up={"tolerance": "0.2"}, down=window(30, tolerance="0.3"))
    yield so("tolerance-on-waking", Level({0: 0, 17: 32}), idleReplicaCount=0, minReplicaCount=3)
    yield so("hpa-name", WAVE, hpa={"name": "mine"})
    yield so("fraction-target", stages(0, 2, 0.2, 0), api(target=0.5))
    yield so("value", stages(0, 40, 20, 0, shared=True), api(metricType="Value"))
    yield so("average-value", WAVE, api(metricType="AverageValue"))
    yield so("two-triggers", TWO, api("a"), api("b"))
    yield so("prometheus", WAVE, prometheus())
    yield so("prometheus-activation", stages(3, 30, 3), prometheus(activationThreshold="5"))
    yield so("redis", WAVE, redis())
    yield so("redis-activation", stages(3, 30, 3), redis(activationListLength=5))
    target = {"name": NAME, "envSourceContainerName": "app"}
    yield so("address-from-env", WAVE, redis(addressFromEnv="REDIS"), scaleTargetRef=target)
    target = {"name": NAME, "apiVersion": "apps/v1", "kind": "StatefulSet"}
    yield so("stateful-set", WAVE, scaleTargetRef=target, target_kind="StatefulSet")
    yield so("timeout", stages(10, 40, 40, delay=12), api(timeout=20000), minReplicaCount=1, pollingInterval=30)
    cpu = stages(40, 190, 90, shared=True)
    yield so("cpu", {"cpu": cpu}, resource("cpu"), replicas=1, minReplicaCount=1)
    yield so("cpu-min-0", {"cpu": stages(0, 140, 0, shared=True)}, resource("cpu"))
    yield so("cpu-average", {"cpu": cpu}, resource("cpu", "50m", "AverageValue"), replicas=1)
    yield so("cpu-container", {"cpu": cpu}, resource("cpu", containerName="app"), replicas=1)
    yield so("memory", {"memory": cpu}, resource("memory"), replicas=1)
    yield so("cpu-idles-beside-queue", {"a": stages(20, 0, 0), "cpu": stages(30)}, api(), resource("cpu"))
    yield so("cpu-leads-queue", {"a": stages(10, 10, 0), "cpu": cpu}, api(), resource("cpu"))
    busy = {"a": stages(10, 0, 0), "memory": stages(140, shared=True)}
    yield so("memory-full-beside-queue", busy, api(), resource("memory"))
    yield so("cron", {}, cron(1, 3), seconds=300, cooldownPeriod=30)
    yield so("cron-zone", {}, cron(1, 3, zone="Asia/Kolkata"), seconds=300)
    yield so("cron-min-1", {}, cron(1, 3, 5), seconds=300, minReplicaCount=1)
    yield so("cron-above-max", {}, cron(1, 3, 9), seconds=300, maxReplicaCount=4)
    yield so("cron-up-policy", {}, cron(1, 5, 4), seconds=300, up={"policies": [policy("Pods", 1, 60)]})
    yield so("cron-starts-on-other-days", {}, cron((1, 2), 3), seconds=300)
    yield so("cron-ends-on-other-days", {}, cron(1, (3, 2)), seconds=300)
    yield so("cron-overlapping", {}, cron(1, 4, 2), cron(2, 3, 5), seconds=360)
    yield so("cron-beside-queue", stages(0, 60, 0, 0), api(), cron(1, 4), seconds=360)
    yield so("cron-slow-polling", stages(0), api(), cron(1, 5), seconds=240, pollingInterval=120)


def _formulas_and_failures():
    so = scaled_object
    for name, text in (("sum", "a + b"), ("mean", "(a + b) / 2"), ("choice", "a > 20 ? a : b"), ("unused", "a * 1")):
        yield so(f"formula-{name}", TWO, *NAMED, advanced=formula(text))
    yield so("formula-activation", TWO, *NAMED, advanced=formula("a + b", activationTarget="25"))
    shared = {"a": stages(0, 30, 10, shared=True), "b": stages(0, 10, 10, shared=True)}
    yield so("formula-value", shared, *NAMED, advanced=formula("a + b", metricType="Value"))
    hours = cron(1, 3, 1, name="hours")
    yield so("formula-reads-cron", stages(40), NAMED[0], hours, seconds=300, advanced=formula("a * hours"))
    busy = {"a": stages(10, 10, 0), "cpu": stages(40, 190, 90, shared=True)}
    yield so("formula-beside-cpu", busy, NAMED[0], resource("cpu"), advanced=formula("a * 2"))
    outage = stages(20, FAILS, FAILS, 30)
    yield so("fails", outage)
    yield so("fails-asleep", stages(0, FAILS, 20))
    yield so("fails-then-idle", stages(40, FAILS, 0, 0))
    yield so("fails-beside-work", {"a": stages(30, FAILS, FAILS), "b": stages(10, 60, 10)}, api(), api("b"))
    yield so("fails-beside-waking", {"a": stages(0, FAILS), "b": stages(0, 30)}, api(), api("b"))
    yield so("negative", stages(40, -5, 40), minReplicaCount=1)
    for ignores in (None, "true", "false"):
        settings = _given({"ignoreNullValues": ignores})
        for least in (0, 1):
            yield so(
                f"empty-{ignores}-min-{least}", stages(40, EMPTY, 40), prometheus(**settings), minReplicaCount=least
            )
    for behavior in (None, "static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower"):
        yield so(f"fallback-{behavior}-above", outage, fallback=fallback(5, behavior))
        yield so(f"fallback-{behavior}-below", stages(60, FAILS, 60), fallback=fallback(2, behavior))
        yield so(f"fallback-{behavior}-asleep", stages(0, FAILS, 0), fallback=fallback(3, behavior))
    yield so("fallback-0-asleep", stages(0, FAILS, 0), fallback=fallback(0))
    yield so("fallback-above-max", outage, fallback=fallback(9), maxReplicaCount=4)
    for threshold in (0, 15):
        yield so(f"fallback-threshold-{threshold}", outage, fallback=fallback(5, threshold=threshold))
    yield so("fallback-value", stages(20, FAILS, 30, shared=True), api(metricType="Value"), fallback=fallback(5))
    both = {"a": stages(10, FAILS, FAILS, 10), "b": stages(10, 10, 40, 10)}
    yield so("fallback-formula", both, *NAMED, advanced=formula("a + b"), fallback=fallback(7))
    yield so("fallback-formula-fraction", both, *NAMED, advanced=formula("a + b", "7.5"), fallback=fallback(7))
    for threshold in (2, 15):
        defaults = fallback(7, "scalingModifiers", threshold)
        yield so(f"formula-default-{threshold}", both, *NAMED, advanced=formula("(a ?? 50) + b"), fallback=defaults)
    yield so("formula-default-unused", both, *NAMED, advanced=formula("(a ?? 50) + b"))


def _annotations_and_edits():
    so = scaled_object
    load = stages(20, 60, 0, 30, 0)
    pauses = {"paused": "true", "paused_replicas": "4", "paused_scale_in": "true", "paused_scale_out": "true"}
    for key, value in (pauses | {"force_activation": "true"}).items():
        yield so(f"{key}-throughout", stages(0, 40, 0), metadata=annotations(**{key: value}))
        yield so(f"{key}-from-two", stages(20, 50, 0), replicas=2, metadata=annotations(**{key: value}))
        yield so(f"{key}-for-a-while", load, events={65: annotate(**{key: value}), 305: annotate(**{key: None})})
        events = {65: annotate(**{key: value}), 215: annotate(**{key: None})}
        yield so(f"{key}-lifted-with-no-work", stages(30, 0, 0, 0), events=events)
    yield so("paused-false", WAVE, metadata=annotations(paused="false"))
    yield so("paused-any-word", WAVE, metadata=annotations(paused="yes"))
    yield so("paused-at-zero", load, events={65: annotate(paused_replicas="0"), 125: annotate(paused_replicas=None)})
    yield so("paused-above-max", WAVE, maxReplicaCount=3, metadata=annotations(paused_replicas="6"))
    yield so("paused-both", WAVE, metadata=annotations(paused="true", paused_replicas="2"))
    yield so("paused-then-raised", WAVE, metadata=annotations(paused="true"), events={65: Scale(5)})
    yield so("paused-scale-out-cron", {}, cron(1, 3), seconds=240, metadata=annotations(paused_scale_out="true"))
    forced = annotations(force_activation="true")
    yield so("forced-above-idle", WAVE, idleReplicaCount=0, minReplicaCount=2, metadata=forced)
    yield so("forced-and-paused-out", WAVE, metadata=annotations(force_activation="true", paused_scale_out="true"))
    yield so("unknown-annotation", WAVE, metadata=annotations(paused_by="ops"))
    others = {
        "scaledobject.keda.sh/transfer-hpa-ownership": "true",
        "scaledobject.keda.sh/hpa-excluded-labels": "team",
        "validations.keda.sh/hpa-ownership": "false",
    }
    for key, value in others.items():
        yield so(key.partition("/")[2], WAVE, metadata={"labels": {"team": "shop"}, "annotations": {key: value}})
    edits = {"minReplicaCount": 6, "maxReplicaCount": 2}
    for key, value in edits.items():
        yield so(f"edit-{key}", stages(40, 40), events={65: Edit({"spec": {key: value}})})
    yield so("edit-min-to-0", stages(0, 0), minReplicaCount=2, events={95: Edit({"spec": {"minReplicaCount": 0}})})
    yield so(
        "edit-cooldown", stages(20, 0, 0), cooldownPeriod=900, events={185: Edit({"spec": {"cooldownPeriod": 30}})}
    )
    for restores in (True, False):
        advanced = {"restoreToOriginalReplicaCount": restores}
        yield so(f"deleted-restores-{restores}", stages(50, 50), replicas=2, advanced=advanced, events={95: Delete()})


def custom(deduction=None, percentage=None):
    given = {"customScalingQueueLengthDeduction": deduction, "customScalingRunningJobPercentage": percentage}
    return {"strategy": "custom"} | _given(given)


STRATEGIES = {
    "default": {"strategy": "default"},
    "accurate": {"strategy": "accurate"},
    "eager": {"strategy": "eager"},
    "custom": custom(1, "0.5"),
}
BATCHES = {15: 4, 35: 3, 95: 2}


def _jobs():
    sj = scaled_job
    four, slow, warm = Level({0: 0, 15: 4, 75: 0}), Workers(startup=23), Workers(waits=True)
    yield sj("job-defaults", Arrivals({25: 4, 85: 3}, True), seconds=200, pollingInterval=None, maxReplicaCount=None)
    yield sj("job-max-default", Level({0: 0, 15: 130, 25: 0}), seconds=40, maxReplicaCount=None, minReplicaCount=2)
    for name, strategy in STRATEGIES.items():
        yield sj(f"job-{name}-level", four, strategy=strategy)
        yield sj(f"job-{name}-waiting", Arrivals(BATCHES), strategy=strategy)
        yield sj(f"job-{name}-in-hand", Arrivals(BATCHES, True), strategy=strategy)
        yield sj(f"job-{name}-slow-start", Arrivals(BATCHES), strategy=strategy, workers=slow)
        yield sj(f"job-{name}-at-max", Level({0: 0, 15: 9, 75: 0}), strategy=strategy, maxReplicaCount=4)
        yield sj(f"job-{name}-min", Level({0: 0, 25: 3, 55: 0}), strategy=strategy, minReplicaCount=2, workers=warm)
        yield sj(f"job-{name}-list", Arrivals(BATCHES), redis(target=1), strategy=strategy)
    yield sj("job-custom-no-percentage", four, strategy=custom(2))
    yield sj("job-custom-no-deduction", four, strategy=custom(None, "0.5"))
    yield sj("job-custom-subtracts-none", four, strategy=custom(0, "0"), maxReplicaCount=5)
    never = Workers(ready_after=NEVER)
    yield sj("job-never-ready", Arrivals(BATCHES), strategy=STRATEGIES["accurate"], workers=never)
    for conditions in (["Ready"], ["PodScheduled"], ["PodScheduled", "Ready"]):
        strategy = STRATEGIES["accurate"] | {"pendingPodConditions": conditions}
        name = f"job-pending-until-{'-'.join(conditions)}"
        yield sj(name, four, strategy=strategy, workers=Workers(startup=13, ready_after=20))
    pair = {"a": Level({0: 0, 15: 4, 55: 0}), "b": Level({0: 0, 15: 4, 35: 12, 75: 0})}
    for calculation in (None, "max", "min", "avg", "sum"):
        strategy, long = _given({"multipleScalersCalculation": calculation}), Workers(work=600)
        yield sj(f"job-{calculation}", pair, api("a", 1), api("b", 1), strategy=strategy, workers=long)
        yield sj(f"job-{calculation}-targets", pair, api("a", 1), api("b", 5), strategy=strategy, workers=long)
    drains = Workers(takes=5, work=10, drains=True)
    yield sj("job-drains", Arrivals({15: 60}), api(target=20), workers=drains)
    yield sj("job-drains-list", Arrivals({15: 60}), redis(target=20), workers=drains)
    yield sj("job-second-wave", Arrivals({15: 3, 35: 3}, True), workers=Workers(work=2))
    yield sj("job-fraction-target", four, api(target=0.5))
    yield sj("job-activation", Level({0: 0, 15: 2, 45: 5, 75: 0}), api(target=1, activation=3))
    yield sj("job-prometheus", Level({0: 0, 15: 35, 75: 0}), prometheus())
    yield sj("job-min-is-spare", Arrivals({25: 3}, True), minReplicaCount=2, workers=warm)
    yield sj("job-min-above-max", four, minReplicaCount=4, maxReplicaCount=2, workers=warm)
    yield sj("job-cron", {}, cron(1, 3, 1), seconds=260, pollingInterval=60, workers=Workers(work=10))
    yield sj(
        "job-cron-beside-queue", four, api(target=1), cron(1, 2, 2), strategy={"multipleScalersCalculation": "sum"}
    )
    yield sj("job-source-fails", Level({0: 0, 15: FAILS, 55: 3, 75: 0}), minReplicaCount=1, workers=warm)
    yield sj("job-one-source-fails", {"a": Level({0: FAILS}), "b": four}, api("a", 1), api("b", 1))
    yield sj("job-failing", four, workers=Workers(work=2, fails=True), failedJobsHistoryLimit=2)
    yield sj("job-history", four, workers=Workers(work=2), successfulJobsHistoryLimit=3)
    yield sj("job-parallelism", four, job={"parallelism": 1, "completions": 1, "backoffLimit": 2})
    yield sj("job-paused", four, metadata=annotations(paused="true"))
    events = {35: annotate(paused="true"), 100: annotate(paused=None)}
    yield sj("job-paused-for-a-while", Arrivals({15: 2, 45: 3}), events=events)
    labelled = {"labels": {"team": "shop", "tier": "batch"}, "annotations": {"note": "kept"}}
    yield sj("job-labels", four, metadata=labelled)
    excluded = labelled | {"annotations": {"scaledjob.keda.sh/job-excluded-labels": "tier"}}
    yield sj("job-excluded-labels", four, metadata=excluded)
    yield sj("job-env-container", four, envSourceContainerName="app")
    edit = {50: Edit({"spec": {"jobTargetRef": {"backoffLimit": 1}}})}
    rollouts = {
        "default": {},
        "gradual": {"rollout": {"strategy": "gradual"}},
        "old-gradual": {"rolloutStrategy": "gradual"},
        "foreground": {"rollout": {"strategy": "immediate", "propagationPolicy": "foreground"}},
    }
    for name, rollout in rollouts.items():
        yield sj(f"job-rollout-{name}", Arrivals({15: 3}, True), events=edit, workers=Workers(work=62), **rollout)
        yield sj(
            f"job-rollout-{name}-warm", Arrivals({}, True), events=edit, minReplicaCount=2, workers=warm, **rollout
        )
    yield sj("job-deleted-warm", Arrivals({}, True), events={55: Delete()}, minReplicaCount=2, workers=warm)
    yield sj("job-deleted-at-work", Arrivals({15: 3}, True), events={55: Delete()}, workers=Workers(work=600))


def _seeded_object(seed):
    """The choices keep each cooldown and window well apart from the length of a stage, where a second would decide."""
    pick = random.Random(seed).choice
    loads = [pick((0, 0, 4, 15, 30, 50, 80)) for _ in range(4)]
    inputs, advanced = {"a": stages(*loads)}, None
    first = api(name="a", activation=pick((None, None, 5, 20)), useCachedMetrics=pick((False, False, False, True)))
    triggers = [pick((first, first, first, prometheus(), redis()))]
    match pick(("", "", "", "second", "formula", "cron", "cpu", "outage")):
        case "second" | "formula" as extra:
            inputs["b"] = stages(*(pick((0, 0, 10, 40)) for _ in loads))
            triggers = [first, api("b", name="b", activation=pick((None, 15)))]
            if extra == "formula":
                advanced = formula(pick(("a + b", "max(a, b)", "a + b / 2")), activationTarget=pick(("0", "12")))
        case "cron":
            triggers.append(cron(pick((0, 3)), 6, pick((2, 5))))
        case "cpu":
            inputs["cpu"] = stages(*(pick((10, 90, 190)) for _ in loads), shared=True)
            triggers.append(resource("cpu"))
        case "outage":
            loads[pick((1, 2))] = FAILS
            inputs["a"], triggers = stages(*loads), [first]
    least = pick((None, None, 0, 1, 2))
    key, value = pick((("paused", "true"), ("paused_replicas", "3"), ("force_activation", "true")))
    key, value = pick(((key, value), ("paused_scale_in", "true"), ("paused_scale_out", "true")))
    return scaled_object(
        f"seeded-object-{seed}",
        inputs,
        *triggers,
        advanced=advanced,
        replicas=pick((0, 0, 1, 4)),
        minReplicaCount=least,
        idleReplicaCount=pick((None, 0)) if least else None,
        maxReplicaCount=pick((4, 8, 12)),
        pollingInterval=pick((5, 10, 15)),
        cooldownPeriod=pick((0, 20, 45, 135, None)),
        initialCooldownPeriod=pick((None, None, 45, 135)),
        fallback=pick((None, fallback(5), fallback(3, "currentReplicasIfHigher"))),
        up=pick((None, None, None, window(45), {"policies": [policy("Pods", 3)]})),
        down=pick((None, window(0), _BRISK, window(135), window(0, policies=[policy("Pods", 3)]))),
        events=pick(({}, {}, {}, {155: annotate(**{key: value}), 335: annotate(**{key: None})})),
        seconds=420,
    )


def _seeded_job(seed):
    pick = random.Random(seed).choice
    batches = {time: pick((1, 2, 5)) for time in (15, pick((25, 45)), pick((65, 95)))}
    target = pick((1, 1, 2, 3))
    inputs = {"a": pick((Arrivals(batches), Arrivals(batches, True), Level({0: 0} | batches | {115: 0})))}
    triggers = [api(target=target, activation=pick((None, None, 1)))]
    strategy = dict(pick([{}, custom(0, "1.5"), *STRATEGIES.values()]))
    if pick((False, True)):
        inputs["b"] = Level({0: 0, pick((15, 35)): pick((2, 7)), 85: 0})
        triggers.append(api("b", pick((1, 2))))
        strategy["multipleScalersCalculation"] = pick(("max", "min", "avg", "sum"))
    if pick((False, False, True)):
        strategy["pendingPodConditions"] = ["Ready"]
    workers = Workers(
        pick((3, 13)), pick((12, 42)), target, waits=pick((False, False, True)), ready_after=pick((0, 10))
    )
    bounds = {"minReplicaCount": pick((None, None, 1, 2)), "maxReplicaCount": pick((3, 6, 10))}
    return scaled_job(f"seeded-job-{seed}", inputs, *triggers, strategy=strategy, workers=workers, **bounds)


SITUATIONS = {
    situation.name: situation
    for situation in (
        *_waking_and_sleeping(),
        *_behavior_and_triggers(),
        *_formulas_and_failures(),
        *_annotations_and_edits(),
        *_jobs(),
        *map(_seeded_object, range(110)),
        *map(_seeded_job, range(50)),
    )
}
