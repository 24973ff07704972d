import ssl
import stat

import psutil
import pytest
import urllib3

from tests.support.builders import create_pod, deployment, pod, workload
from tests.support.waiting import consistently, eventually
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.sandbox.pods import Crashing
from trimtab.tools.sandbox.ports import free_port


def ready_replicas(api, target):
    return api.get(target)["status"].get("readyReplicas", 0)


def test_every_socket_is_on_loopback(cluster, workloads):
    for process in (cluster.api_server, workloads):
        connections = psutil.Process(process.pid).net_connections()
        assert {end.ip for each in connections for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_etcd_listens_only_in_a_folder_that_other_users_cannot_enter(cluster):
    etcd = psutil.Process(cluster.etcd.pid)
    assert etcd.net_connections("inet") == []
    names = {each.laddr for each in etcd.net_connections("unix") if each.laddr}
    assert names == {path.name for path in cluster.directory.iterdir() if path.is_socket()}
    assert cluster.etcd_socket.name in names
    assert stat.S_IMODE(cluster.directory.stat().st_mode) == 0o700


def test_the_workload_controllers_listen_nowhere(workloads):
    assert psutil.CONN_LISTEN not in {each.status for each in psutil.Process(workloads.pid).net_connections()}


def test_the_api_server_and_the_metrics_apis_want_a_login(cluster, api):
    path = "/apis/metrics.k8s.io/v1beta1/pods"
    assert api.answers(path)
    tls = ssl.create_default_context(cadata=cluster.credentials.ca_pem)
    with urllib3.PoolManager(ssl_context=tls, retries=False) as stranger:
        assert stranger.request("GET", cluster.url + path).status == 403
        with pytest.raises((urllib3.exceptions.SSLError, urllib3.exceptions.ProtocolError)):
            stranger.request("GET", f"https://127.0.0.1:{cluster.metrics_server.port}{path}")


def test_the_client_leaves_out_the_users_proxy(cluster, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert cluster.client(cluster.credentials.tokens["admin"]).answers("/api/v1/namespaces/default")


def test_a_kind_that_is_not_served_is_not_found(api):
    with pytest.raises(RequestError, match="Gadget") as refusal:
        api.path("apps/v1", "Gadget")
    assert refusal.value.status == 404


def test_a_service_account_has_only_the_rights_it_is_given(cluster, api, namespace):
    api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": "reader"}})
    reader = cluster.client(cluster.service_account_token(namespace, "reader"))
    pods = api.path("v1", "Pod", namespace)
    with pytest.raises(RequestError, match="cannot list resource") as refusal:
        reader.list(pods)
    assert refusal.value.status == 403

    cluster.kubectl("-n", namespace, "create", "role", "reader", "--verb=list", "--resource=pods")
    cluster.kubectl(
        "-n", namespace, "create", "rolebinding", "r", "--role=reader", f"--serviceaccount={namespace}:reader"
    )
    eventually(lambda: reader.list(pods), [])


def test_every_kind_of_workload_gets_ready_pods(api, namespace, workloads):
    kinds = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"]
    targets = [api.create(workload(kind, namespace, kind.lower(), 2)) for kind in kinds]
    eventually(lambda: [ready_replicas(api, target) for target in targets], [2, 2, 2, 2])


def test_hand_made_pods_keep_their_state(api, namespace):
    owner = api.create(deployment(namespace))
    waiting = create_pod(api, pod(namespace, "waiting", phase="Pending", ready=None, age=None, owner=owner))
    leaving = create_pod(api, pod(namespace, "leaving", ready=False, age=600, ready_age=5, terminating=True))

    consistently(lambda: api.get(waiting)["status"]["phase"], "Pending", seconds=0.5)
    assert "startTime" not in waiting["status"]
    assert waiting["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]
    assert api.get(leaving)["metadata"]["deletionTimestamp"]
    [ready] = (each for each in leaving["status"]["conditions"] if each["type"] == "Ready")
    assert ready["status"] == "False"
    assert ready["lastTransitionTime"] > leaving["status"]["startTime"]


def test_all_parts_carry_on_after_a_restart_of_the_api_server(private_cluster):
    cluster = private_cluster()
    api = cluster.api
    cluster.kubelet.manage("default")
    cluster.metrics.set_cpu_load("default", "web", 1)

    cluster.stop_api_server()
    assert not api.answers("/readyz")
    cluster.start_api_server()

    api.create(pod("default", "late"))
    samples = eventually(lambda: api.list("/apis/metrics.k8s.io/v1beta1/pods"))
    assert [sample["metadata"]["name"] for sample in samples] == ["late"]


def test_the_kubelet_can_make_pods_crash(cluster, api, namespace):
    cluster.kubelet.manage(namespace, startup_seconds=0.2, crashing=Crashing(0.2, 137, "OOMKilled"))
    path = f"/api/v1/namespaces/{namespace}/pods/{api.create(pod(namespace, 'hungry'))['metadata']['name']}"

    def first_container():
        return api.get(path)["status"].get("containerStatuses", [{}])[0]

    eventually(lambda: first_container().get("state") == {"waiting": {"reason": "CrashLoopBackOff"}})
    assert first_container()["lastState"]["terminated"]["reason"] == "OOMKilled"
