"""Busy workers in the closed loop, under the whole controller."""

from random import Random
from types import SimpleNamespace

import pytest

from tests.simulation.api_server import StatusError
from tests.simulation.faults import FAULTS, Faults
from tests.simulation.objects import override
from tests.simulation.workers import BULLMQ, CELERY, SLOTS, WINDOW, Pool, short
from tests.simulation.world import World
from trimtab.api.day import unpack
from trimtab.sources import interface

# Work for 4 pods, and enough long jobs that each of 9 always has one.
PODS, LOAD, NEED = 9, 28, 4


@pytest.fixture
def world(request):
    with World(getattr(request, "param", 0)) as world:
        yield world
        assert world.errors == []


@pytest.fixture
def start(world, monkeypatch):
    def start(*arguments, **options):
        """The controller starts once the load is steady."""
        pool = Pool(world, *arguments or (PODS, LOAD), **options)
        monkeypatch.setitem(interface._imported, "trimtab.sources.kinds.redis", pool)
        world.run(120)
        world.start_controller()
        return pool

    return start


def summary(pool):
    return pool.status["decision"]["summary"]


def until_an_eviction(world, pool):
    """Stops between the first eviction and the write of the count."""
    world.run(WINDOW - 5)
    world.run_until(lambda: pool.evicted, within=60, step=0.002)


def test_pods_that_are_never_idle_are_drained_and_no_job_is_cut_off(world, start):
    pool = start()
    world.run(WINDOW + 15)
    assert pool.replicas in (NEED, NEED + 1)
    world.run_until(lambda: pool.status["draining"]["count"] == len(pool.leaving) > 0, within=10)
    assert unpack(pool.status["day"])[-1].pods == pool.replicas + len(pool.leaving)
    assert "work after SIGTERM" in pool.status["recentChanges"][0]["message"]
    assert "draining pods have" in pool.status["currentMetrics"][0]["note"]
    # The load wavers, so one more pod may begin to drain meanwhile.
    drained = pool.leaving
    world.run_until(lambda: not drained & pool.leaving, within=90)
    world.run_until(lambda: not pool.leaving and "draining" not in pool.status, within=100)
    assert pool.replicas in (NEED, NEED + 1)
    assert (pool.cut_off, pool.marked) == ([], [])
    # No replacement for an evicted pod lived to take a job.
    assert len(pool.pods_with_jobs) <= PODS + 1


def test_short_jobs_hold_no_pod_and_need_no_eviction(world, start):
    pool = start(8, 12, length=short, shutdown=BULLMQ)
    world.run(WINDOW + 15)
    assert pool.replicas in (2, 3)
    world.run(60)
    assert (pool.evicted, pool.cut_off) == ([], [])


def test_long_jobs_of_a_program_that_may_ignore_sigterm_are_drained_only_on_request(world, start):
    pool = start(shutdown=BULLMQ)
    world.run(WINDOW + 60)
    assert (pool.evicted, pool.replicas > NEED + 1) == ([], True)
    assert "busyPods.drain: Always" in summary(pool)
    world.api.patch(pool.scaler, {"spec": {"busyPods": {"drain": "Always"}}})
    world.run(15)
    assert pool.replicas in (NEED, NEED + 1)
    world.run(100)
    assert pool.cut_off == []


@pytest.mark.parametrize("failover", [False, True])
def test_a_burst_starts_within_the_waiting_time_on_few_pods(world, start, failover):
    pool = start(2, 8, length=short, maxReplicas=200)
    (metric,) = pool.scaler["spec"]["metrics"]
    metric["redis"]["startWithinSeconds"] = 120
    world.api.patch(pool.scaler, {"spec": {"metrics": [metric]}})
    world.run(60)
    # 1,500 jobs of 2.6 s are 490 pod-seconds. The plain target would ask for 188 pods.
    pool.burst(1500)
    in_line = pool.counts["added"] + 1500
    world.run(30)
    assert 5 <= pool.replicas <= 9
    assert "to start jobs within 120 s" in summary(pool)
    if failover:
        world.leader.kill()
        world.start_controller()
    world.run(90)
    assert pool.counts["started"] >= in_line
    assert pool.replicas <= (40 if failover else 9)
    assert pool.cut_off == []


def test_with_draining_off_pods_are_held(world, start):
    pool = start(busyPods={"drain": "Never"})
    world.run(WINDOW + 60)
    assert (pool.evicted, pool.replicas > NEED + 1) == ([], True)


def test_without_the_right_to_evict_pods_are_held_and_the_status_says_why(world, start):
    pool, tries = start(), []

    def forbid(pod):
        tries.append(world.now)
        raise StatusError(403, 'User "trimtab" cannot create resource "pods/eviction"')

    world.server.check_eviction = forbid
    world.run(WINDOW + 120)
    assert "rbac.podEviction" in summary(pool)
    assert (len(tries), pool.replicas > NEED + 1, pool.marked) == (1, True, [])


def test_no_pod_is_evicted_while_the_count_cannot_be_lowered(world, start, monkeypatch):
    pool, update = start(), world.server._update

    def deny(kind, old, sent, subresource, query):
        if subresource == "scale":
            raise StatusError(403, 'admission webhook "floor.example.com" denied the request')
        return update(kind, old, sent, subresource, query)

    with monkeypatch.context() as patch:
        patch.setattr(world.server, "_update", deny)
        world.run(WINDOW + 120)
    assert (pool.evicted, pool.replicas) == ([], PODS)
    assert "floor.example.com" in str(pool.status["conditions"])
    world.run_until(lambda: pool.replicas <= NEED + 1, within=400, step=5)
    assert pool.cut_off == []


def test_a_disruption_budget_holds_and_only_the_evicted_pods_go(world, start):
    pool = start()
    pool.most_disrupted = 2
    world.run(WINDOW + 12)
    assert (pool.replicas, len(pool.leaving)) == (PODS - 2, 2)
    assert "PodDisruptionBudget" in summary(pool)
    world.run_until(lambda: pool.replicas <= NEED + 1, within=400, step=5)
    world.run(100)
    assert pool.cut_off == []
    assert len(pool.pods_with_jobs) <= PODS + 1


def test_rising_load_gets_new_pods_while_others_drain(world, start):
    pool = start()
    world.run_until(lambda: pool.leaving, within=WINDOW + 30)
    world.run(1)
    before, pool.load = pool.replicas, 400
    assert world.run_until(lambda: pool.replicas > before) <= 10
    assert pool.leaving


def test_a_worker_that_ignores_sigterm_ends_the_draining_and_is_named(world, start):
    pool = start()
    pool.ignores_sigterm = True
    world.run(WINDOW + 200)
    evicted = list(pool.evicted)
    pool.load = 120
    world.run(200)
    pool.load = LOAD * 2
    world.run_until(lambda: "went on taking jobs after SIGTERM" in summary(pool), within=400, step=5)
    assert (pool.evicted, pool.cut_off) == (evicted, [])


def test_a_jump_of_the_clock_does_not_make_a_draining_pod_seem_to_ignore_sigterm(world, start):
    pool = start()
    world.run_until(lambda: pool.leaving, within=WINDOW + 30)
    world.jump_clock(3600)
    world.run(100)
    evicted, pool.load = len(pool.evicted), LOAD / 2
    world.run_until(lambda: len(pool.evicted) > evicted, within=400, step=5)


@pytest.mark.parametrize("upset", ["failover", "uninstall", "pause", "freeze"])
def test_an_upset_between_an_eviction_and_the_count_strands_nothing(world, start, upset):
    pool = start()
    until_an_eviction(world, pool)
    if upset == "pause":
        world.api.patch(pool.scaler, {"spec": {"mode": "Paused"}})
    elif upset == "freeze":
        world.api.create(override("shop", "Freeze", world.stamp(3600)))
    else:
        world.leader.kill()
    if upset == "failover":
        world.start_controller()
    world.run(1)
    evicted, count = list(pool.evicted), pool.replicas
    world.run(WINDOW + 200)
    assert pool.cut_off == []
    assert pool.leaving.isdisjoint(evicted)
    assert len(world.workloads.pods_of("shop", "web")) == pool.replicas
    if upset == "failover":
        assert pool.replicas in (NEED, NEED + 1)
    else:
        assert (pool.replicas, pool.evicted) == (count, evicted)
        # A pause lets the write that is under way end. A freeze is checked before each request.
        assert count == PODS or upset == "pause"


@pytest.mark.slow
@pytest.mark.parametrize("world", range(2), indirect=True)
def test_under_faults_no_job_is_cut_off_and_the_count_comes_down_afterwards(world, start, monkeypatch):
    random = Random(world.seed)
    pool = start(shutdown=CELERY)
    world.start_controller()
    unjudged = SimpleNamespace(**dict.fromkeys(("note_fault", "note_unanswered_watch", "refresh"), lambda *_: None))
    # A restore would bring back pods whose processes have ended.
    kinds = [each for each in FAULTS if each is not Faults.restore_etcd]
    monkeypatch.setattr("tests.simulation.faults.FAULTS", kinds)
    faults = Faults(world, unjudged, unjudged, random, world.start_controller)

    def on_request(request):
        if request.route.subresource == "eviction":
            assert request.process.leading()
            if random.random() < 0.1:
                world.loop.later(random.uniform(0, 0.01), faults._begin, random.choice(kinds))

    world.network.listeners.append(on_request)
    for load in (LOAD, 10 * SLOTS, 10, 8 * SLOTS):
        pool.load = load
        pool.most_disrupted = random.choice([1, 3, 99])
        world.run(random.uniform(100, 250))
    faults._begin, pool.load, pool.most_disrupted = lambda *_: None, LOAD, 99
    world.run(450)
    # A chance peak of the load may be in the window.
    world.run_until(lambda: abs(pool.replicas - NEED) <= 1, within=WINDOW + 30, step=5)
    assert pool.evicted
    # What remains: a pod that was idle at the last reading, and took a long job while a write was held up.
    assert [each for each in pool.cut_off if each.seconds_since_seen_idle > 75] == []
    assert len(pool.cut_off) <= 2
