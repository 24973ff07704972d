"""A forecasting Autoscaler on made-up load. A load maps seconds since the epoch to the total, and takes arrays too."""

import numpy as np

from tests.support.core import DOWN, at, pods, queue, rules, spec, total
from trimtab.decide.core import decide
from trimtab.decide.forecast.forecaster import Forecaster
from trimtab.decide.forecast.series import Snapshot
from trimtab.decide.observation import Observation

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 7 * 86_400
MONDAY = at("2027-02-01T00:00:00Z")


def forecasting(*metrics, window=0, forecast=None, **fields):
    """By default one replica per 10 of load, with no window and no limit on scaling up."""
    up = rules(("Pods", 10_000, 1))
    fields = {"high": 10_000, "up": up, "down": rules(window=window), **fields}
    return spec(*(metrics or [queue(10)]), forecast=forecast or {}, **fields)


def bursts(period, start, length, low=20, high=100):
    return lambda time: np.where((time - MONDAY - start) % period < length, high, low)


def noisy(load, spread=0.03, seed=0):
    noise = np.random.default_rng(seed).lognormal(0, spread, 100_003)
    return lambda time: load(time) * noise[np.asarray(time // 60, int) % len(noise)]


def past_of(load, end, seconds):
    minutes = np.arange(int(end - seconds) // 60, int(end) // 60)
    return Snapshot.of(int(minutes[0]), 1000.0 * load(60.0 * minutes))


class Rig:
    """It begins at `now`, knowing the `known` seconds before. Pods are ready at once, and NaN is a failed reading."""

    def __init__(self, autoscaler, load, now=MONDAY, known=0, period=60, replicas=2):
        self.spec, self.load, self.now, self.period, self.replicas = autoscaler, load, now, period, replicas
        self.forecaster = Forecaster(autoscaler, period) if autoscaler.forecast else None
        self.history = self.decision = None
        for learner in self.forecaster.learners.values() if known else ():
            learner.remember(past_of(load, now, known), int(now // 60))
            self.forecaster.fit_if_due(now)

    def observe(self):
        value = float(self.load(self.now))
        return Observation(self.replicas, [DOWN if np.isnan(value) else total(value, self.now)])

    def step(self):
        self.decision, self.history = decide(
            self.spec, self.observe(), self.history, self.now, self.period, self.forecaster
        )
        if self.forecaster:
            self.forecaster.learn(self.decision)
            self.forecaster.fit_if_due(self.now)
        if change := self.decision.change:
            self.history, self.replicas = self.history.with_change(change), self.decision.desired
        self.now += self.period
        return self.replicas

    def run(self, seconds):
        """The count after each decision."""
        return [self.step() for _ in range(int(seconds // self.period))]


class CpuRig(Rig):
    """The load is in millicores. Each pod requests 1000, and uses `idle` on top of its share."""

    idle = 0

    def observe(self):
        usage = round(self.idle + float(self.load(self.now)) / max(self.replicas, 1))
        running, samples = pods(*[usage] * self.replicas, now=self.now)
        others = [total(0, self.now)] * (len(self.spec.effective_metrics) - 1)
        return Observation(self.replicas, [samples, *others], running)


def empty_history(autoscaler):
    """The controller waits half an hour to create a DemandHistory, but fills one that exists at once."""
    metadata = autoscaler["metadata"]
    return {
        "apiVersion": autoscaler["apiVersion"],
        "kind": "DemandHistory",
        "metadata": {"namespace": metadata["namespace"], "name": metadata["name"]},
        "spec": {"format": 1, "autoscalerUid": metadata["uid"], "series": []},
    }
