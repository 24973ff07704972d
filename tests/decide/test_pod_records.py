"""What a decision is told about a pod, from the JSON that the API server sends."""

import msgspec
import pytest

from tests.support.core import cpu, first_decision, pods, spec
from trimtab.kube.pods import WirePod, slim_pod


def container(name="app", request="1", limit=None, **fields):
    return {
        "name": name,
        "resources": {"requests": {"cpu": request}, "limits": {"cpu": limit} if limit else {}},
    } | fields


def record(*containers, pod_spec=None, **status):
    metadata = {"name": "web-1", "creationTimestamp": "1970-01-01T00:01:40Z"}
    whole = {"metadata": metadata, "spec": {"containers": containers} | (pod_spec or {}), "status": status}
    return slim_pod(msgspec.json.decode(msgspec.json.encode(whole), type=WirePod)).pod


def test_requests_and_limits_are_those_that_the_kubelet_has_applied():
    sidecar = container("proxy", "2", "2", restartPolicy="Always")
    pod = record(
        container(request="4", limit="8"),
        pod_spec={"initContainers": [sidecar]},
        containerStatuses=[container(request="1", limit="2")],
        initContainerStatuses=[container("proxy", "100m", "200m")],
    )
    assert pod.requests.containers == {"app": {"cpu": 1000}, "proxy": {"cpu": 100}}
    assert (pod.requests.cpu_limit(), pod.requests.cpu_limit("proxy")) == (2200, 200)


def test_the_spec_stands_until_the_kubelet_reports():
    assert record(container(request="4"), containerStatuses=[{"name": "app"}]).requests.containers["app"]["cpu"] == 4000


def test_a_pod_level_request_is_the_one_applied():
    asked, applied = {"requests": {"cpu": "4"}}, {"requests": {"cpu": "2"}}
    assert record(container(), pod_spec={"resources": asked}, resources=applied).requests.pod_level == {"cpu": 2000}
    assert record(container(), resources=applied).requests.pod_level is None


@pytest.mark.parametrize(
    ("limits", "pod_level", "expected"),
    [(("1", "2"), None, 3000), (("1", None), None, None), (("1", None), "4", 4000), (("1", "2"), "4", 3000)],
)
def test_a_pod_is_limited_only_if_all_of_it_is(limits, pod_level, expected):
    limited = {"resources": {"limits": {"cpu": pod_level}}} if pod_level else {}
    pod = record(container("a", limit=limits[0]), container("b", limit=limits[1]), pod_spec=limited)
    assert pod.requests.cpu_limit() == expected


def test_a_pod_has_its_address_named_ports_and_creation_time():
    ports = [{"name": "metrics", "containerPort": 9090}, {"containerPort": 80}]
    pod = record(container(ports=[*ports, {"name": "dns", "containerPort": 53, "protocol": "UDP"}]), podIP="10.0.0.7")
    assert (pod.ip, pod.ports, pod.created_at) == ("10.0.0.7", {"metrics": 9090}, 100)


def test_pods_of_one_template_share_their_requests_and_ports():
    one, other = (record(container(), podIP=ip) for ip in ("10.0.0.1", "10.0.0.2"))
    assert one.requests is other.requests and one.ports is other.ports


@pytest.mark.parametrize(("reason", "cannot_start"), [("ImagePullBackOff", True), ("ContainerCreating", False)])
def test_a_pod_tells_whether_it_waits_on_an_error(reason, cannot_start):
    pod = record(container(), containerStatuses=[{"name": "app", "state": {"waiting": {"reason": reason}}}])
    assert pod.cannot_start == cannot_start


def test_an_infeasible_resize_does_not_hide_the_load():
    resized = record(container(request="4"), containerStatuses=[container(request="1")])
    made, samples = pods(*[{"usage": 900, "requests": resized.requests}] * 4)
    assert first_decision(spec(cpu(60)), 4, samples, pods=made).desired == 6


def test_a_pod_tells_whether_it_has_a_node_and_whether_it_has_restarted():
    assert record(container(), conditions=[{"type": "PodScheduled", "status": "False"}]).unschedulable
    assert record(container(), containerStatuses=[{"name": "app", "restartCount": 1}]).restarted
    healthy = record(container(), conditions=[{"type": "PodScheduled", "status": "True"}])
    assert not healthy.unschedulable and not healthy.restarted
