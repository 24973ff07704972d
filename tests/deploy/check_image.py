"""`make image-check`: build the image with buildah, and run it as a kubelet would until it scales a workload."""

import secrets
import signal
import tempfile
from pathlib import Path

import psutil
import pytest
import urllib3

from tests.deploy.scaling import assert_scales, autoscaled
from tests.support.builders import replicas
from tests.support.chart import ROOT, install_chart
from tests.support.images import NO_ENGINE, build_image, buildah
from tests.support.waiting import eventually
from trimtab.api import API_VERSION
from trimtab.api.kinds import KINDS
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def container():
    image = f"localhost/trimtab-check:{secrets.token_hex(4)}"
    build_image(image, ROOT)
    name = buildah("from", "--pull-never", image)
    yield name
    buildah("rm", name)
    buildah("rmi", image)


@pytest.fixture
def service_account_folder():
    # Not under tmp_path, whose parents the image's user may not enter.
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def setting(container, field):
    return buildah("inspect", "--format", f"{{{{.OCIv1.Config.{field}}}}}", container).strip("[]")


def test_the_user_is_numeric_and_cannot_change_the_program(container):
    assert setting(container, "User") == "65532:65532"
    assert buildah("run", NO_ENGINE, container, "--", "id", "-u") == "65532"
    assert buildah("run", NO_ENGINE, container, "--", "find", "/opt/trimtab", "-writable") == ""


def test_what_the_controller_loads_on_demand_is_there(container):
    modules = ["numpy", *(library for kind in KINDS.values() for library in kind.libraries)]
    buildah("run", NO_ENGINE, container, "--", "python3", "-c", f"import {', '.join(modules)}")


def test_the_image_scales_a_workload(container, private_cluster, service_account_folder):
    cluster, port = private_cluster(crds=False), free_port()
    release = install_chart(cluster, {"port": port})
    [spec] = release.pod_spec()["containers"]
    files = {"token": release.token(), "ca.crt": cluster.credentials.ca_pem, "namespace": release.namespace}
    for name, text in files.items():
        (service_account_folder / name).write_text(text)
        (service_account_folder / name).chmod(0o644)
    as_in_a_pod = [
        # A pod's is under /var/run, a link to /run that buildah does not follow inside the image.
        f"--volume={service_account_folder}:/run/secrets/kubernetes.io/serviceaccount:ro",
        f"--env=KUBERNETES_SERVICE_HOST={LOOPBACK}",
        f"--env=KUBERNETES_SERVICE_PORT={cluster.port}",
        "--cap-drop=ALL",
    ]
    command = [setting(container, "Entrypoint"), *spec["args"]]
    pod = cluster.spawn("image", ["buildah", "run", NO_ENGINE, *as_in_a_pod, container, "--", *command])
    pod.wait_until(lambda: "leading" in pod.log)
    # buildah starts it in a session of its own, which the sandbox would not end.
    controller = psutil.Process(pod.pid).children(recursive=True)[-1]
    try:
        web = autoscaled(cluster, "default")
        assert_scales(cluster, web, 4)
        always = {"timeZone": "Pacific/Chatham", "start": "* * * * *", "end": "0 0 29 2 *"}
        schedules = [{"name": "always", "minReplicas": 7, **always}]
        cluster.api.patch(
            cluster.api.path(API_VERSION, "Autoscaler", "default", "web"), {"spec": {"schedules": schedules}}
        )
        eventually(lambda: replicas(cluster.api, web), 7)
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert urllib3.request("GET", f"http://{LOOPBACK}:{port}{spec[probe]['httpGet']['path']}").status == 200
    finally:
        controller.send_signal(signal.SIGTERM)
    assert pod.wait() == 0
    assert "level=warning" not in pod.log
