"""What kopf and the watches must outlive: a restore of etcd, objects too deep to decode, and the loss of our CRDs."""

import json
import shutil
import subprocess

from tests.jobs.objects import job_scaler
from tests.support.builders import ago, condition
from tests.support.chart import ROOT, install_chart
from tests.support.reading import wait_for_decisions, wait_for_reason
from tests.support.waiting import eventually
from tests.support.workers import Worker
from trimtab.tools.sandbox.control_plane import ETCD_SOCKET


def etcdctl(cluster, *args):
    program = cluster.programs["etcd"].with_name("etcdctl")
    command = [program, f"--endpoints=unix://{ETCD_SOCKET}", "snapshot", *args]
    subprocess.run(command, cwd=cluster.directory, check=True, capture_output=True, timeout=60)


def restore(cluster):
    cluster.stop_api_server()
    cluster.etcd.kill()
    for socket in cluster.directory.glob("localhost:*"):
        socket.unlink()
    shutil.rmtree(cluster.directory / "etcd")
    etcdctl(cluster, "restore", "backup.db", "--data-dir=etcd")
    cluster.start_etcd()
    cluster.start_api_server()


def create_deep(cluster, name, depth):
    """Python's own encoder could not write it."""
    scaler = job_scaler("default", name=name)
    scaler["spec"]["jobTemplate"]["spec"]["deep"] = "@"
    cluster.kubectl(
        "create",
        "--raw",
        cluster.api.path(scaler["apiVersion"], "JobScaler", "default"),
        "-f-",
        stdin=json.dumps(scaler).replace('"@"', '{"a":' * depth + "1" + "}" * depth),
    )


def ready_message(cluster, name):
    return cluster.kubectl("get", "jobscaler", name, "-o", "jsonpath={.status.conditions[0].message}").stdout


def test_the_controller_outlives_a_restore_deep_objects_and_the_loss_of_its_crds(private_cluster):
    """One cluster and one process serve for all three, since a cluster is slow to start."""
    cluster = private_cluster()
    api, release = cluster.api, install_chart(cluster)
    create_deep(cluster, "listed", 1200)
    controller = release.start_controller("--sync-period=1", "--stuck-after=20")
    create_deep(cluster, "watched", 1200)
    create_deep(cluster, "shallower", 300)
    for name in ("listed", "watched", "shallower"):
        eventually(lambda name=name: ready_message(cluster, name), "spec is nested more than 64 levels deep")

    frozen, edited = Worker(cluster, "default", "frozen"), Worker(cluster, "default", "edited")
    frozen.reach(2)
    etcdctl(cluster, "save", "backup.db")
    api.patch(edited.autoscaler, {"spec": {"minReplicas": 3}})
    # So that the restored cluster does not soon pass the versions that the controller has seen.
    for count in range(300):
        api.patch(frozen.target, {"metadata": {"labels": {"count": str(count)}}})
    eventually(edited.replicas, 3)
    restore(cluster)
    freeze = {
        "action": "Freeze",
        "name": "frozen",
        "until": ago(-3600).isoformat(),
        "reason": "a restore",
        "author": "ana",
    }
    metadata = {"namespace": "default", "name": "hold"}
    api.create({"apiVersion": "trimtab.dev/v1alpha1", "kind": "ScalingOverride", "metadata": metadata, "spec": freeze})
    api.patch(edited.autoscaler, {"spec": {"minReplicas": 4}})
    wait_for_reason(api, frozen.autoscaler, "Ready", "Frozen")
    frozen.load(9)
    Worker(cluster, "default", "new").reach(6)
    eventually(edited.replicas, 4)
    wait_for_decisions(controller, 6)
    assert (frozen.replicas(), "gone back in time" in controller.log) == (2, True)

    cluster.kubectl("delete", "-f", ROOT / "crds")
    eventually(lambda: controller.probe("/readyz"), 503)
    eventually(lambda: all(f"/{kind} " in controller.log for kind in ("jobscalers", "metricsources")))
    cluster.kubectl("create", "-f", ROOT / "crds")
    cluster.kubectl("wait", "--for=condition=Established", "-f", ROOT / "crds")
    again = Worker(cluster, "default", "again")
    again.reach(5)
    assert (condition(api, again.autoscaler, "Ready")["status"], controller.probe("/healthz")) == ("True", 200)
    assert "Traceback" not in controller.log
