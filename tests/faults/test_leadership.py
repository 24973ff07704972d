"""One writer at a time, and a successor that carries on where it left off."""

import json
import signal
import time

from tests.support.core import rules
from tests.support.reading import event_messages, scraped, wait_for_decisions, wait_for_reason
from tests.support.waiting import eventually
from tests.support.workers import Worker


def leads(controller):
    return scraped(controller, "trimtab_leader") == 1


def start_pair(start):
    leader = start()
    eventually(lambda: leads(leader))
    return leader, start()


def test_a_leader_killed_between_recording_and_writing(cluster, namespace, start):
    lost = Worker(cluster, namespace, "lost", up=rules(("Pods", 2, 16)))
    landed = Worker(cluster, namespace, "landed", up=rules(("Pods", 2, 1800)))
    leader, standby = start_pair(start)
    held = [
        leader.proxy.fail(r"PATCH \S*/lost/scale", hold="request"),
        leader.proxy.fail("/landed/scale", hold="reply"),
    ]
    lost.load(4)
    landed.load(9)
    eventually(lambda: all(fault.struck for fault in held) and landed.replicas() == 4)
    leader.kill()
    assert [(change["delta"], change["certain"]) for change in lost.status()["history"]["changes"]] == [(2, False)]
    assert (lost.replicas(), standby.proxy.seen("^(PUT|PATCH|POST)")) == (2, [])

    lost.reach(4)
    eventually(lambda: landed.status()["currentReplicas"], 4)
    wait_for_decisions(standby)
    assert (standby.proxy.scale_writes("lost"), standby.proxy.scale_writes("landed")) == ([4], [])
    for worker, load in ((lost, 4), (landed, 9)):
        (change,) = worker.status()["recentChanges"]
        assert (change["fromReplicas"], change["toReplicas"]) == (2, 4)
        assert f"at {load} (target 1 per pod) asks for {load}" in change["message"]
        assert worker.status()["lastScaleTime"][:19] == change["time"][:19]


def test_a_leader_frozen_past_its_lease_does_not_act_when_it_resumes(cluster, namespace, start):
    web = Worker(cluster, namespace, count=5)
    leader, standby = start_pair(start)
    web.reach(5)
    # It freezes with a scale-down recorded and not yet written. Nobody touches the target, so its write would pass.
    recorded = leader.proxy.fail("PUT .*/web/status", hold="reply")
    web.load(1)
    eventually(lambda: web.status()["desiredReplicas"], 1)
    leader.send_signal(signal.SIGSTOP)
    recorded.clear()
    web.load(5)
    eventually(lambda: leads(standby) and web.status()["desiredReplicas"] == 5)

    leader.send_signal(signal.SIGCONT)
    eventually(lambda: "lost the Lease" in leader.log)
    web.reach(7)
    assert (leader.proxy.seen("^PATCH"), standby.proxy.scale_writes(), leads(leader)) == ([], [7], False)

    assert standby.stop() == 0
    web.reach(8)


def test_scaling_goes_on_when_the_lease_lapses_during_a_renewal_that_then_succeeds(cluster, namespace, start):
    web, controller = Worker(cluster, namespace), start()
    web.reach(3)
    renewals = len(controller.proxy.seen("PUT .*/leases/"))
    eventually(lambda: any(each.status == 200 for each in controller.proxy.seen("PUT .*/leases/")[renewals:]))
    cluster.api_server.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: leads(controller), False)
        # Long enough for a period to fall due, and short enough for the renewal under way to get its answer.
        lapsed = time.monotonic()
        eventually(lambda: time.monotonic() > lapsed + 1.2)
    finally:
        cluster.api_server.send_signal(signal.SIGCONT)
    web.reach(6)
    assert "lost the Lease" in controller.log


def test_a_handover_keeps_the_window_and_the_rate_budget(cluster, api, namespace, release, start):
    windowed = Worker(cluster, namespace, "windowed", down=rules(window=1800))
    budgeted = Worker(cluster, namespace, "budgeted", count=7, down=rules(("Pods", 1, 600)))
    leader, standby = start_pair(start)
    windowed.reach(7)
    windowed.reach(7, load=1)
    budgeted.reach(6, load=1)
    wait_for_reason(api, windowed.autoscaler, "AbleToScale", "ScaleDownStabilized")
    until = windowed.status()["decision"]["steps"][2]["until"]

    assert leader.stop() == 0
    assert json.loads(leader.proxy.seen("PUT .*/leases/")[-1].body)["spec"]["holderIdentity"] is None
    wait_for_decisions(standby, 6)
    assert standby.proxy.seen("^PATCH") == []
    assert until <= windowed.status()["decision"]["steps"][2]["until"]


def test_a_stop_in_the_middle_of_a_write_keeps_its_record(cluster, namespace, start):
    web, controller = Worker(cluster, namespace, up=rules(("Pods", 2, 1800))), start()
    web.reach(2)
    controller.proxy.fail("/scale", hold="reply")
    web.load(9)
    eventually(web.replicas, 4)
    assert controller.stop() == 0
    assert [change["delta"] for change in web.status()["history"]["changes"]] == [2]


def test_frequent_restarts_do_not_put_off_a_scale_down_for_ever(cluster, namespace, start):
    web = Worker(cluster, namespace, count=5, load=1, down=rules(window=10))
    for lives in range(1, 31):  # noqa: B007
        controller = start("--no-leader-election")
        wait_for_decisions(controller, 2)
        controller.kill()
        if web.replicas() == 1:
            break
    assert web.replicas() == 1
    assert lives > 1


def test_a_corrupt_history_is_replaced_by_a_cautious_one(cluster, api, namespace, start):
    damages = {
        "format": {"format": 99},
        "future": {"peaks": [{"replicas": 1, "time": "9999-12-31T23:59:59Z"}]},
        "ancient": {"decidedAt": "0000-01-01T00:00:00Z"},
        "gone": None,
    }
    workers = {name: Worker(cluster, namespace, name, count=7, down=rules(("Pods", 1, 600))) for name in damages}
    first = start("--no-leader-election")
    for worker in workers.values():
        worker.reach(6, load=1)
    first.kill()
    for name, damage in damages.items():
        api.patch(workers[name].autoscaler, {"status": {"history": damage}}, "status")

    second = start("--no-leader-election")
    for worker in workers.values():
        eventually(lambda: event_messages(api, worker.autoscaler, "HistoryDiscarded"))  # noqa: B023
        eventually(lambda: worker.status()["history"]["changes"][0]["certain"], False)  # noqa: B023
    wait_for_decisions(second, 8)
    assert second.proxy.seen("^PATCH") == []
    workers["gone"].reach(9)


def test_moving_between_shards_keeps_the_history_and_a_rival_is_seen_across_them(cluster, api, namespace, start):
    web = Worker(cluster, namespace, count=7, labels={"shard": "a"}, down=rules(("Pods", 1, 600)))
    a, b = (start(f"--shard-selector=shard={name}", "--no-leader-election") for name in "ab")
    web.reach(6, load=1)
    younger = {**web.autoscaler, "metadata": {"namespace": namespace, "name": "younger", "labels": {"shard": "b"}}}
    wait_for_reason(api, api.create(younger), "Ready", "RivalAutoscaler")

    api.patch(web.autoscaler, {"metadata": {"labels": {"shard": "b"}}})
    eventually(lambda: [scraped(each, "trimtab_autoscalers") for each in (a, b)], [0, 2])
    wait_for_decisions(b, 6)
    web.reach(9)
    assert (a.proxy.scale_writes(), b.proxy.scale_writes()) == ([6], [9])


def test_a_scale_up_that_was_never_recorded_still_starts_the_scale_down_window(cluster, api, namespace, start):
    web, first = Worker(cluster, namespace, down=rules(window=1800)), start("--no-leader-election")
    web.reach(2)
    first.proxy.fail("PUT .*/web/status", hold="request")
    web.load(6)
    eventually(web.replicas, 6)
    first.kill()
    assert (web.status()["desiredReplicas"], web.status()["history"]["changes"]) == (2, [])

    web.load(2)
    second = start("--no-leader-election")
    wait_for_reason(api, web.autoscaler, "AbleToScale", "ScaleDownStabilized")
    assert [(each["fromReplicas"], each["toReplicas"]) for each in web.status()["recentChanges"]] == [(2, 6)]
    assert (second.proxy.seen("^PATCH"), event_messages(api, web.autoscaler, "ReplicasOverwritten")) == ([], [])
