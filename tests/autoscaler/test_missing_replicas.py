"""The status follows a count through to running pods."""

import pytest

from tests.autoscaler.rig import running, until
from tests.support.core import NOW, UNLIMITED, pods, queue, spec
from tests.support.fake_time import on_fake_time
from trimtab.autoscaler.observer import TargetPods
from trimtab.autoscaler.shortfall import count_pods

STARTING = {"ready": "False", "age": 0}
PENDING = STARTING | {"phase": "Pending"}
NO_NODE = PENDING | {"unschedulable": True, "obstacle": "0/3 nodes are available"}
NO_IMAGE = PENDING | {"cannot_start": True, "obstacle": "ImagePullBackOff"}
CRASHING = STARTING | {"restarted": True, "cannot_start": True, "obstacle": "CrashLoopBackOff"}
QUOTA = 'pods "web-x" is forbidden: exceeded quota: team, requested: pods=1, used: pods=3, limited: pods=3'


def shortfall(wanted, described, after, refusal=None):
    return count_pods(wanted, pods(*described)[0], None, NOW).shortfall(refusal, NOW + after)


@pytest.mark.parametrize(
    ("pod", "patience", "reason", "cause"),
    [
        (NO_NODE, 60, "Unschedulable", "3 pods are unschedulable (pod-0: 0/3 nodes are available)"),
        (NO_IMAGE, 30, "ImageNotPulled", "3 pods cannot pull an image (pod-0: ImagePullBackOff)"),
        (CRASHING, 30, "PodsCrashing", "3 pods are crashing or cannot start (pod-0: CrashLoopBackOff)"),
        (STARTING, 120, "PodsStarting", "3 pods are still starting, since 2027-01-15 08:00:00Z (pod-0)"),
        ({"ready": "False", "ready_changed_at": NOW}, 120, "PodsNotReady", "3 pods are no longer ready (pod-0)"),
    ],
)
def test_each_cause_is_named_once_it_has_lasted(pod, patience, reason, cause):
    assert shortfall(12, [pod] * 3, patience - 1) is None
    found = shortfall(12, [pod] * 3, patience)
    assert (found.reason, found.message) == (reason, f"wants 12, 3 exist, 0 ready: {cause}")
    assert found.needs_a_person == (reason != "PodsStarting")


def test_a_refusal_is_told_at_once_and_only_while_pods_are_missing():
    assert "ResourceQuota team allows no more pods (requested: pods=1," in shortfall(12, [None] * 3, 0, QUOTA).message
    assert shortfall(12, [None], 0, "violates PodSecurity").reason == "PodsRefused"
    assert shortfall(3, [None, None, STARTING], 0, QUOTA) is None


def test_what_needs_a_person():
    assert not shortfall(10, [None] * 9 + [CRASHING], 60).needs_a_person
    assert shortfall(10, [None] * 9 + [NO_NODE], 60).needs_a_person
    assert shortfall(1, [STARTING], 900).needs_a_person
    assert shortfall(2, [None, {"terminating": True}], 300).message.startswith("wants 2, 1 exists, 1 ready: nothing")


class World:
    """Pods that follow the count only when the test says so."""

    def __init__(self, rig, *described):
        self.refusal = None
        self.set(*described)
        self.attach(rig)

    def attach(self, rig):
        async def pods_of(*_):
            return self.pods

        rig.reconciler.observer.pods_of = pods_of
        rig.reconciler.observer.watched = rig.reconciler.poller.versions = lambda *_: (self.pods, self.refusal)
        rig.reconciler.targets.pod_refusal = lambda *_: self.refusal

    def set(self, *described, at=0):
        self.pods = TargetPods(pods(*described, now=NOW + at)[0])


async def status_writes(*steps):
    async with running() as rig:
        web, world = rig.add(spec(queue(), up=UNLIMITED), 3, queue=3), World(rig, *[None] * 3)
        await until(20)
        rig.sources["queue"].value = 12
        for time, new in steps:
            await until(time)
            world.set(*[None] * 3, *[new] * 9, at=time)
        await until(300)
    assert web.counts == [12]
    return len(web.statuses)


@on_fake_time
async def test_pods_that_follow_at_once():
    assert await status_writes((25, None)) == 3


@pytest.mark.parametrize(
    "steps", [[(25, NO_NODE), (70, STARTING), (180, None)], []], ids=["a new node and a slow start", "no pod follows"]
)
@on_fake_time
async def test_an_ordinary_scale_up_writes_no_more_statuses(steps):
    assert await status_writes(*steps) == 3


@on_fake_time
async def test_a_quota_is_told_through_skipped_decisions_and_a_restart_until_the_pods_are_ready():
    async with running() as rig:
        web, world = rig.add(spec(queue()), 12, queue=12), World(rig, *[None] * 3)
        rig.sources["queue"].sampled_at = NOW
        await until(20)
        assert web.condition("Ready")["status"] == "True"
        world.refusal = QUOTA
        await until(30)
        assert web.condition("Ready")["reason"] == web.condition("ReplicasMissing")["reason"] == "QuotaExceeded"
        assert web.condition("Ready")["message"].startswith("wants 12, 3 exist, 3 ready: ResourceQuota team")
        assert [reason for reason, _ in web.events] == ["QuotaExceeded"]
        told = web.status["pods"]

        await rig.crash()
        rig.start()
        world.attach(rig)
        await until(60)
        assert web.status["pods"] == told

        world.set(*[None] * 3, *[STARTING] * 9, at=60)
        await until(70)
        assert (web.condition("Ready")["status"], web.condition("ReplicasMissing")["reason"]) == (
            "True",
            "PodsStarting",
        )
        world.set(*[None] * 12)
        await until(80)
        assert web.condition("ReplicasMissing") is None and "pods" not in web.status
