"""The rule that keeps pods with work in hand, on a fake clock."""

import random

import pytest

from tests.sources.objects import formula, formula_input
from tests.support.core import AT_ONCE, DOWN, NOW, per_pod, queue, read_back, spec
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.pod import Pod, Requests
from trimtab.api.reasons import Reason
from trimtab.decide import narrate
from trimtab.decide.bounds import Bound
from trimtab.decide.busy_pods import is_marked, own_cost, with_marks
from trimtab.decide.core import decide
from trimtab.decide.observation import NO_ANSWER_YET, Observation, Sample
from trimtab.decide.policy import Policy
from trimtab.decide.workers import Workers, pods_at_work


def pod(name, **fields):
    return Pod(name, Requests({}), **{"owner_kind": "ReplicaSet", "owner_uid": "1", "started_at": 0, **fields})


def web(count, **fields):
    return [pod(f"web-{n}", **fields) for n in range(count)]


class Workload:
    """Pods whose costs are written as asked, and of which the busy ones go first wherever Kubernetes leaves a tie."""

    def __init__(self, pods, busy, *metrics, **fields):
        self.pods, self.busy, self.replicas = list(pods), set(busy), len(pods)
        self.spec = spec(queue(), *metrics, low=0, behavior=AT_ONCE, **fields)
        self.now, self.history, self.writes, self.killed = NOW, None, 0, []

    @property
    def workers(self):
        return Workers(frozenset(self.busy), frozenset(self.names()) - self.busy)

    def step(self, value, *readings, seconds=1, **seen):
        """A number is the queue's value, with the workers. Anything else is the whole reading."""
        sample = value
        if isinstance(value, int):
            sample = Sample(value * 1000, self.now, workers=None if readings else self.workers)
        observation = Observation(self.replicas, [sample, *readings], **{"pods": self.pods, **seen})
        self.decision, self.history = decide(self.spec, observation, self.history, self.now, seconds)
        costs = self.decision.busy.costs if self.decision.busy and self.decision.may_write else {}
        self.pods = [each._replace(deletion_cost=costs.get(each.name, each.deletion_cost)) for each in self.pods]
        self.writes += len(costs)
        if self.decision.change:
            self.replicas = self.decision.desired
        while len(self.pods) > self.replicas:
            victim = min(self.pods, key=self._rank)
            self.pods.remove(victim)
            self.killed += {victim.name} & self.busy
        self.now += seconds
        return self.names()

    def run(self, value, *readings, steps=10, **options):
        return [self.step(value, *readings, **options) for _ in range(steps)][-1]

    def restart(self):
        self.history = read_back(self.history, self.now)

    def edit(self, **fields):
        self.spec = AutoscalerSpec.model_validate(self.spec.to_json() | fields)

    def names(self):
        return [each.name for each in self.pods]

    def says(self):
        return narrate.summary(self.decision)

    def _rank(self, each):
        if each.owner_kind == "StatefulSet":
            return -int(each.name.rpartition("-")[2])
        return each.phase == "Running", each.ready == "True", each.deletion_cost or 0, each.name not in self.busy


def test_idle_pods_go_and_the_busy_one_stays_untouched():
    workload = Workload(web(4), {"web-2"})
    assert len(workload.step(1)) == 4
    assert "while idle pods are marked to go first" in workload.says()
    assert workload.decision.busy.look_again
    assert workload.run(1, steps=2) == ["web-2"]
    assert (workload.writes, workload.pods[0].deletion_cost) == (3, None)


def test_with_no_busy_pod_the_count_falls_at_once_and_no_pod_is_written():
    workload = Workload(web(4), ())
    assert (len(workload.step(1)), workload.writes, workload.decision.busy) == (1, 0, None)


def test_no_more_pods_go_than_are_idle_and_status_names_the_rest():
    workload = Workload(web(4), {"web-0", "web-3"})
    assert workload.run(0) == ["web-0", "web-3"]
    assert workload.decision.limited_by is Reason.PODS_BUSY
    assert workload.says().endswith("pods web-0, web-3 have work in hand, which holds it at 2")
    assert [(step.stage, step.replicas) for step in narrate.steps(workload.decision)[-2:]] == [
        ("Bounds", 0),
        ("BusyPods", 2),
    ]
    assert not workload.decision.busy.look_again


def test_a_marked_pod_that_takes_a_job_is_spared_and_unmarked():
    workload = Workload(web(3), {"web-0"})
    workload.run(1, steps=2)
    workload.busy.add("web-1")
    assert workload.run(1) == ["web-0", "web-1"]
    assert [each.deletion_cost for each in workload.pods] == [None, None]


def test_marks_come_off_when_the_load_returns_even_after_a_restart():
    workload = Workload(web(3, deletion_cost=7), {"web-0"})
    workload.step(1)
    workload.history = None
    assert len(workload.run(3)) == 3
    assert [each.deletion_cost for each in workload.pods] == [7, 7, 7]


def test_marks_stay_until_the_replica_set_has_acted():
    pods = with_marks(web(3), {"web-1", "web-2"})
    seen = Observation(1, [Sample(1000, NOW, workers=Workers(frozenset({"web-0"})))], pods)
    assert decide(spec(queue(), behavior=AT_ONCE), seen, None, NOW)[0].busy is None


def test_the_users_costs_choose_among_idle_pods_and_do_not_doom_a_busy_one():
    costs = {"web-0": -500, "web-1": 30, "web-2": 10, "web-3": 20}
    workload = Workload([pod(name, deletion_cost=cost) for name, cost in costs.items()], {"web-0"})
    assert workload.run(2) == ["web-0", "web-1"]
    assert [each.deletion_cost for each in workload.pods] == [-500, 30]


@pytest.mark.parametrize("cost", [None, 0, 1, -1, 10**6, -(10**6), 10**6 + 1, 2**31 - 1, -(2**31), -2_000_000_000])
def test_a_mark_keeps_the_cost_that_the_pod_had(cost):
    original = pod("web-0", deletion_cost=cost)
    (marked,) = with_marks([original], {"web-0"})
    assert not is_marked(original)
    assert own_cost(marked) == cost
    assert -(2**31) <= marked.deletion_cost < 2**31


@pytest.mark.parametrize(
    ("pods", "seen", "words"),
    [
        (web(3), {"deletion_cost_refusal": "no right"}, "idle pods cannot be marked to go first: no right"),
        ([*web(2), pod("new-0", owner_uid="2")], {}, "during a rollout"),
        (web(3, owner_kind="Custom"), {}, "this kind of workload"),
        ([pod("web-0", ready="False"), *web(7)[1:]], {}, "one that is unready"),
        ([pod("web-0", deletion_cost=-(2**31)), pod("web-1")], {}, "a lower deletion cost"),
        (web(3), {"pods": DOWN}, "pods"),
    ],
)
def test_where_idle_pods_cannot_be_put_first_the_count_holds_until_the_job_ends(pods, seen, words):
    workload = Workload(pods, {"web-0"})
    assert len(workload.run(1, **seen)) == len(pods)
    assert words in workload.says()
    assert workload.writes == 0
    workload.busy.clear()
    assert workload.run(0, **seen) == []


def test_pods_that_never_started_go_with_no_mark():
    workload = Workload([pod("web-0"), pod("web-1", phase="Pending", ready=None)], {"web-0"})
    assert (workload.step(1, deletion_cost_refusal="no right"), workload.writes) == (["web-0"], 0)


@pytest.mark.parametrize("first", [0, 5])
def test_a_stateful_set_waits_for_its_last_ordinals(first):
    pods = [pod(f"web-{first + n}", owner_kind="StatefulSet") for n in range(12)]
    workload = Workload(pods, {f"web-{first + 9}"})
    assert len(workload.run(1)) == 10
    assert workload.says().endswith("a StatefulSet removes its last pods first")
    workload.busy = {f"web-{first}"}
    assert (len(workload.step(1)), workload.writes, workload.killed) == (1, 0, [])


def test_a_job_that_never_ends_delays_a_scale_down_up_to_the_limit():
    workload = Workload(web(2), {"web-0", "web-1"}, busyPods={"maxWaitSeconds": 600})
    workload.run(2, seconds=60, steps=30)
    assert len(workload.run(1, seconds=60)) == 2
    assert workload.decision.busy.until == workload.now
    assert len(workload.step(1, seconds=60)) == 1
    assert workload.says().endswith("pods web-0, web-1 have used up busyPods.maxWaitSeconds")


def test_the_limit_also_holds_where_the_pods_cannot_be_listed():
    workload = Workload(web(2), {"web-0"}, busyPods={"maxWaitSeconds": 600})
    assert len(workload.run(0, seconds=60, pods=DOWN)) == 2
    assert workload.step(0, seconds=60, pods=DOWN) == []


each_order = pytest.mark.parametrize("field", ["maxReplicas", "pinnedReplicas"])


@each_order
@pytest.mark.parametrize(("busy", "killed"), [(2, 0), (3, 1), (6, 4)])
def test_a_pin_or_a_lowered_maximum_takes_the_idle_pods_first_and_waits_for_no_job(field, busy, killed):
    workload = Workload(web(6), [f"web-{n}" for n in range(busy)], **{field: 2})
    assert len(workload.step(6)) == (2 if busy == 6 else 6)
    assert ("idle pods are marked to go first" in workload.says()) == (busy < 6)
    assert len(workload.run(6, steps=2)) == 2
    assert len(workload.killed) == killed


@each_order
def test_an_order_does_not_wait_long_for_marks_that_never_show(field):
    workload = Workload(web(3), {"web-0"}, **{field: 1})
    assert len(workload.run(3, pods=web(3))) == 3
    assert len(workload.step(3, pods=web(3))) == 1


@each_order
def test_an_order_waits_for_a_slow_reading_of_the_workers(field):
    workload = Workload(web(3), {"web-0"})
    workload.step(3)
    workload.edit(**{field: 1})
    assert len(workload.run(NO_ANSWER_YET, steps=4)) == 3
    assert "being asked who is idle" in workload.says()
    assert workload.run(3, steps=3) == ["web-0"]


@each_order
@pytest.mark.parametrize(("reading", "seconds"), [(DOWN, 0), (NO_ANSWER_YET, 10)])
def test_an_order_is_carried_out_although_the_queue_cannot_be_read(field, reading, seconds):
    workload = Workload(web(3), {"web-0"})
    workload.step(3)
    workload.edit(**{field: 1})
    assert [len(workload.step(reading)) for _ in range(seconds + 1)] == [3] * seconds + [1]


@pytest.mark.parametrize("pin", [0, 5])
def test_a_pin_that_leaves_no_choice_of_pods_waits_for_nothing(pin):
    workload = Workload(web(3), {"web-0"})
    workload.step(3)
    workload.edit(pinnedReplicas=pin)
    workload.step(NO_ANSWER_YET)
    assert workload.replicas == pin


@pytest.mark.parametrize("restarts", [False, True])
def test_workers_that_go_out_of_sight_keep_their_pods(restarts):
    workload = Workload(web(3), {"web-0"})
    workload.step(3)
    if restarts:
        workload.restart()
    assert len(workload.run(Sample(0, NOW))) == 3
    assert "are not known to be idle" in workload.says()
    assert workload.run(0) == ["web-0"]


def test_workers_that_stay_out_of_sight_delay_only_one_scale_down():
    workload = Workload(web(3), {"web-0"}, busyPods={"maxWaitSeconds": 60})
    workload.step(3)
    assert len(workload.run(Sample(2000, NOW), steps=60)) == 3
    assert len(workload.step(Sample(2000, NOW))) == 2
    assert workload.step(Sample(0, NOW)) == []


def test_workers_are_not_missed_by_another_metric_or_by_one_that_never_saw_them():
    assert Workload(web(3), {"web-0"}).step(Sample(0, NOW)) == []
    workload = Workload(web(3), {"web-0"})
    workload.step(3)
    workload.edit(metrics=[queue(name="other")])
    assert workload.step(Sample(0, NOW)) == []


def test_a_policys_cap_removes_no_busy_pod_while_the_queue_is_down():
    workload, policy = Workload(web(3), {"web-0"}), Policy(("small",), Bound(1, policy="small"))
    workload.step(3)
    assert len(workload.run(DOWN, policy=policy)) == 3
    assert workload.run(3, policy=policy) == ["web-0"]


@pytest.mark.parametrize(("failed", "left"), [("mail", 3), ("rate", 1)])
def test_a_formulas_default_for_a_failed_queue_does_not_make_its_workers_idle(failed, left):
    total = formula("mail.orValue(0) + video + rate.orValue(0)", target={"type": "AverageValue", "averageValue": 1})
    workload = Workload(web(3), {"web-0"})
    workload.edit(metrics=[*map(formula_input, ("mail", "video", "rate")), total])
    told = {"mail": workload.workers, "video": Workers()}
    workload.step(Sample(3000, NOW, workers_by_input=tuple(told.items())))
    told.pop(failed, None)
    assert len(workload.run(Sample(0, NOW, workers_by_input=tuple(told.items())))) == left
    assert workload.killed == []


def test_a_shadow_writes_to_no_pod():
    shadow = Workload(web(3), {"web-0", "web-1"}, mode="Shadow")
    shadow.run(1)
    assert (shadow.decision.desired, shadow.decision.busy.costs) == (2, {})


def test_a_per_pod_metric_can_say_who_is_busy():
    signal = {"name": "in-hand", **per_pod(100)}
    workload = Workload(web(4), {"web-1"}, signal, busyPods={"metric": "in-hand", "threshold": "1"})
    samples = {name: Sample(amount, NOW) for name, amount in {"web-0": 1000, "web-1": 2000, "web-2": 0}.items()}
    assert workload.run(1, samples) == ["web-1", "web-3"]


@pytest.mark.parametrize(
    ("workers", "busy", "doubtful"),
    [
        ({"busy": {"celery@web-10"}, "idle": {"celery@web-1"}}, {"web-10"}, set()),
        ({"busy": {"web-1.shop.svc:7"}}, {"web-1"}, set()),
        ({"busy": {"10.0.0.1 ctag"}}, {"web-1"}, set()),
        ({"busy": {"10.0.0.11"}, "idle": {"web-1"}}, set(), {"web-10"}),
        ({"busy": {"leaving"}}, {"leaving"}, set()),
        ({"idle": {"w1@web-1", "web-10"}, "silent": {"w2@web-1"}}, set(), {"web-1"}),
        ({"idle": {"web-1"}, "doubt": True}, set(), {"web-10"}),
        ({"idle": {"web-1"}, "roll_call": True}, set(), {"web-10"}),
        ({"idle": {"web-1", "worker@fixed"}, "roll_call": True}, set(), set()),
    ],
)
def test_workers_are_found_by_name_or_address(workers, busy, doubtful):
    pods = [pod("web-1", ip="10.0.0.1"), pod("web-10"), pod("leaving", terminating=True), pod("new", phase="Pending")]
    assert pods_at_work(Workers(**workers), pods) == (busy, doubtful)


@pytest.mark.parametrize("seed", range(40))
def test_no_busy_pod_is_ever_removed_and_all_go_once_idle(seed):
    chance = random.Random(seed)
    costs = {f"web-{n}": chance.choice([None, None, 0, -5, 100, 2**31 - 1]) for n in range(12)}
    pods = [
        pod(name, deletion_cost=cost, ready=chance.choice(["True"] * 7 + ["False"])) for name, cost in costs.items()
    ]
    workload = Workload(pods, chance.sample(sorted(costs), 6))
    for _ in range(60):
        workload.busy ^= {name for name in workload.names() if chance.random() < 0.1}
        workload.busy &= set(workload.names())
        workload.step(chance.choice([0, 0, 0, 2, workload.replicas]) if workload.replicas > 2 else 0)
        assert workload.killed == []
        assert all(own_cost(each) == costs[each.name] for each in workload.pods)
    workload.busy.clear()
    assert workload.run(0) == []


@pytest.mark.parametrize("seed", range(40))
def test_no_busy_pod_is_removed_through_outages_and_restarts(seed):
    chance = random.Random(seed)
    workload = Workload(web(12), [f"web-{n}" for n in chance.sample(range(12), 6)])
    workload.step(12)
    for _ in range(80):
        workload.busy ^= {name for name in workload.names() if chance.random() < 0.05}
        if chance.random() < 0.1:
            workload.restart()
        policy = chance.choice([None, Policy(("small",), Bound(1, policy="small"))])
        workload.step(chance.choice([0, 0, 0, DOWN, NO_ANSWER_YET, Sample(0, workload.now)]), policy=policy)
        assert workload.killed == []
    workload.busy.clear()
    assert workload.run(0) == []
