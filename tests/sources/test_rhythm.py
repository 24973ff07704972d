"""The learner, its probes and the real ticks in a closed loop with a model of metrics-server, on a fake clock."""

import asyncio
import bisect
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.selector import Selector
from trimtab.runtime.cadence import Cadence
from trimtab.sources.metrics_apis.fetch_plan import PodSelection
from trimtab.sources.metrics_apis.rhythm import RhythmWatch

WEB = PodSelection("shop", Selector.parse("app=web"), 3)
ON_CPU = AutoscalerSpec.model_validate(
    {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 9}
)
LATENCY = 0.02
each_seed = pytest.mark.parametrize("seed", range(8))


class Server:
    """Renews its samples at these times. A pod's timestamp is its kubelet's, and up to 10 s older."""

    def __init__(self, renewals, seed=0, kept=0.0):
        chance, self.renewals = random.Random(seed), sorted(renewals)
        self._samples = [dict.fromkeys("abc", "0")]
        for time in self.renewals:
            taken = {pod: f"{100 + time - chance.uniform(0, 9):08.0f}" for pod in "abc" if chance.random() >= kept}
            self._samples.append({pod: max(old, taken.get(pod, old)) for pod, old in self._samples[-1].items()})

    def __call__(self, _want):
        return self._samples[bisect.bisect(self.renewals, now())]


def beats(seed, interval, since, until, jitter=0.1, drift=0.0):
    chance = random.Random(f"{seed} {since}")
    first = since + chance.uniform(0, interval)
    return [
        first + number * (interval + drift) + chance.uniform(0, jitter)
        for number in range(int((until - first) / interval) + 1)
    ]


@dataclass
class Run:
    ticks: list = field(default_factory=list)
    probes: list = field(default_factory=list)
    # At each tick.
    known: list = field(default_factory=list)

    def reactions(self, server, since=0, until=math.inf):
        renewals = [time for time in server.renewals if since <= time < min(until, self.ticks[-1])]
        return [self.ticks[bisect.bisect(self.ticks, time)] - time for time in renewals]

    def share_known(self, since=0):
        known = self.known[bisect.bisect(self.ticks, since) :]
        return sum(map(bool, known)) / len(known)


async def run(server, seconds, period=5, selections=lambda: [WEB]):
    """One Autoscaler, with the controller's own ticks."""
    seen = Run()

    async def fetch(selection):
        await asyncio.sleep(LATENCY / 2)
        timestamps = server(selection)
        await asyncio.sleep(LATENCY / 2)
        return timestamps

    async def probe(selection):
        seen.probes.append(now())
        return await fetch(selection)

    watch = RhythmWatch(probe)
    cadence = Cadence(period, Counter([WEB.namespace]), lambda: watch.renewals)
    while (sent := now()) < seconds:
        batch = selections()
        timestamps = await fetch(batch[-1])
        watch.note(batch, sent, lambda _namespace, timestamps=timestamps: timestamps)
        seen.ticks.append(sent)
        seen.known.append(watch.renewals)
        await asyncio.sleep(cadence.next_tick(WEB.namespace, ON_CPU, now()) - now())
    watch.close()
    assert len(seen.ticks) + len(seen.probes) <= seconds / period * 4 / 3
    return seen


@each_seed
@pytest.mark.parametrize("interval", [10, 15, 20, 23, 30, 60, 120])
@on_fake_time
async def test_a_lone_autoscaler_soon_decides_just_after_each_renewal(seed, interval):
    server = Server(beats(seed, interval, 0, 30 * interval), seed)
    seen = await run(server, 30 * interval)
    assert max(seen.reactions(server, since=12 * interval)) < 1
    assert seen.known[-1].interval == interval


@each_seed
@pytest.mark.parametrize(("interval", "renewals"), [(15, 6), (60, 4)])
@on_fake_time
async def test_the_usual_resolutions_are_learned_within_a_few_renewals(seed, interval, renewals):
    server = Server(beats(seed, interval, 0, 10 * interval), seed)
    seen = await run(server, 10 * interval)
    assert max(seen.reactions(server, since=renewals * interval)) < 1.2


@each_seed
@pytest.mark.parametrize("interval", [15, 60])
@pytest.mark.parametrize(
    "trouble", [{"jitter": 1.0}, {"drift": 0.05}, {"drift": -0.05}], ids=["varying scrapes", "later", "earlier"]
)
@on_fake_time
async def test_scrapes_that_vary_or_drift_are_followed(seed, interval, trouble):
    server = Server(beats(seed, interval, 0, 60 * interval, **trouble), seed)
    seen = await run(server, 60 * interval)
    assert median(seen.reactions(server, since=10 * interval)) < 1


@each_seed
@on_fake_time
async def test_timestamps_that_outlast_a_renewal_do_not_break_the_rhythm(seed):
    server = Server(beats(seed, 15, 0, 900), seed, kept=0.3)
    seen = await run(server, 900)
    assert median(seen.reactions(server, since=150)) < 1
    assert seen.share_known(since=150) > 0.9


@each_seed
@on_fake_time
async def test_one_scrape_that_waits_for_a_dead_kubelet_costs_only_its_own_renewal(seed):
    renewals = beats(seed, 15, 0, 600)
    renewals[20] += 10
    server = Server(renewals, seed)
    seen = await run(server, 600)
    assert max(seen.reactions(server, since=renewals[21])) < 1


@each_seed
@pytest.mark.parametrize(("before", "after"), [(15, 15), (60, 60), (60, 15), (15, 60)])
@on_fake_time
async def test_a_restart_is_followed_also_with_another_resolution(seed, before, after):
    restart, end = 20 * before, 20 * before + 30 * after
    server = Server(beats(seed, before, 0, restart) + beats(seed, after, restart + after, end), seed)
    seen = await run(server, end)
    assert median(seen.reactions(server, since=restart + 8 * after, until=restart + 16 * after)) < 1
    assert max(seen.reactions(server, since=restart + 18 * after)) < 1
    assert seen.known[-1].interval == after


@each_seed
@on_fake_time
async def test_a_period_as_long_as_the_resolution_is_put_in_step_too(seed):
    server = Server(beats(seed, 15, 0, 900), seed)
    seen = await run(server, 900, period=15)
    assert median(seen.reactions(server, since=450)) < 1


@pytest.mark.parametrize("period", [1, 5])
@pytest.mark.parametrize("renewals", [range(600), []], ids=["always fresh", "never renewed"])
@on_fake_time
async def test_samples_with_no_rhythm_get_no_probes(renewals, period):
    seen = await run(lambda _want: {"a": f"{min(now(), len(renewals)):08.0f}"}, 600, period)
    assert (seen.share_known(), seen.probes) == (0, [])


@each_seed
@on_fake_time
async def test_renewals_at_random_are_given_up_on(seed):
    chance = random.Random(seed)
    seen = await run(Server([chance.uniform(0, 3000) for _ in range(150)], seed), 3000)
    assert seen.share_known() < 0.1
    assert len(seen.probes) < 0.1 * len(seen.ticks)


@on_fake_time
async def test_a_rhythm_that_stops_is_forgotten():
    seen = await run(Server(beats(0, 15, 0, 300)), 600)
    assert seen.share_known() > 0
    assert seen.share_known(since=400) == 0
    assert seen.probes[-1] < 400


@each_seed
@on_fake_time
async def test_two_replicas_that_answer_by_turns_leave_the_period_about_as_it_is(seed):
    chance, replicas = random.Random(seed), [Server(beats(each, 15, 0, 900), each) for each in (seed, seed + 100)]
    seen = await run(lambda selection: chance.choice(replicas)(selection), 900)
    assert max(later - earlier for earlier, later in pairwise(seen.ticks)) <= 5 * 1.25


@on_fake_time
async def test_another_workload_is_watched_once_the_first_is_gone():
    server, other = Server(beats(0, 15, 0, 300) + beats(1, 15, 300, 600)), WEB._replace(namespace="other")
    seen = await run(server, 600, selections=lambda: [WEB if now() < 200 else other])
    assert max(seen.reactions(server, since=500)) < 1


@on_fake_time
async def test_a_workload_without_samples_is_not_probed_again():
    server, pending = Server(beats(0, 15, 0, 300)), PodSelection("shop", Selector.parse("app=pending"), 2)
    seen = await run(
        lambda selection: {} if selection == pending else server(selection), 300, selections=lambda: [pending, WEB]
    )
    assert max(seen.reactions(server, since=150)) < 1
