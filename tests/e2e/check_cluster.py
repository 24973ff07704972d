"""`make e2e`: the image and the chart on a real node, used as a person would. Each test can also run alone."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from redis import Redis

from tests.e2e import workloads
from tests.e2e.node import EmulatedCluster
from tests.e2e.user import RELEASE, SYSTEM, WORK, User
from tests.e2e.workloads import deployment, manifest, redis_metric, scale_down_after
from tests.servers.programs import binary
from tests.support import waiting
from tests.support.builders import autoscaler, cpu_metric
from tests.support.chart import CHART, ROOT
from tests.support.images import buildah
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

pytestmark = pytest.mark.timeout(3600)
eventually = partial(waiting.eventually, timeout=600, interval=3)
consistently = partial(waiting.consistently, interval=3)

LAST_RELEASE = "8ecfd4d"  # 0.2.0
IMAGE = "localhost/trimtab-e2e"
OF_THE_RELEASE = f"--selector=app.kubernetes.io/instance={RELEASE}"
# An emulated node runs Python some 50 times slower than a real one.
PATIENT_PROBES = {
    "startupProbe": {"periodSeconds": 10, "failureThreshold": 60},
    "livenessProbe": {"periodSeconds": 30, "timeoutSeconds": 30},
    "readinessProbe": {"periodSeconds": 10, "timeoutSeconds": 30},
}


@pytest.fixture(scope="session")
def user():
    kubeconfig, load_image = os.environ.get("E2E_KUBECONFIG"), os.environ.get("E2E_LOAD_IMAGE")
    if bool(kubeconfig) != bool(load_image):
        pytest.exit("Give both E2E_KUBECONFIG and E2E_LOAD_IMAGE, or neither for an emulated node.")
    with ExitStack() as stack:
        if not kubeconfig:
            use_a_local_base_image()
            cluster = stack.enter_context(EmulatedCluster())
            kubeconfig, load_image = cluster.kubeconfig, str(cluster.load_image)
        user = User(Path(kubeconfig).absolute(), load_image)
        clear(user)
        user.build_and_load(f"{IMAGE}:new", ROOT, ROOT / "Dockerfile")
        user.build_and_load(workloads.IMAGE, ROOT / "tests/e2e", ROOT / "tests/e2e/Dockerfile")
        yield user
        clear(user)


def use_a_local_base_image():
    """The emulated node needs Debian's packages anyway, so with this it needs no image registry."""
    if "BASE_IMAGE" not in os.environ:
        os.environ["BASE_IMAGE"] = "localhost/trimtab-base"
        if "localhost/trimtab-base" not in buildah("images", "--format={{.Name}}").split():
            subprocess.run([ROOT / "scripts/base-image.sh"], check=True)


def clear(user):
    """Remove all that the suite makes. That includes CRDs, so it stops if any of them is someone else's."""
    owners = {
        each["metadata"]["name"]: each["metadata"].get("annotations", {}).get("meta.helm.sh/release-namespace")
        for each in user.get("crds")
        if each["spec"]["group"] in ("trimtab.dev", "keda.sh")
    }
    if any(owner != SYSTEM for owner in owners.values()):
        pytest.exit("This cluster has Trimtab's or KEDA's CRDs already. The suite needs one that has neither.")
    user.helm("uninstall", "--ignore-not-found")
    user.kubectl(
        "delete", "--ignore-not-found", f"namespace/{SYSTEM}", f"namespace/{WORK}", *map("crd/{}".format, owners)
    )


def start_afresh(user):
    clear(user)
    for namespace in (SYSTEM, WORK):
        user.kubectl("create", "namespace", namespace)
        user.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")


def install(user, verb, chart, tag, *flags, **values):
    values["image"] = {"repository": IMAGE, "tag": tag, "pullPolicy": "Never"}
    user.helm(verb, chart, "--wait", "--values=-", *flags, stdin=json.dumps(values))


@pytest.fixture(scope="session")
def release(user):
    start_afresh(user)
    features = {"jobs": {"namespaces": [WORK]}, "keda": {"namespaces": [WORK], "crds": True}}
    install(user, "install", CHART, "new", **features, **PATIENT_PROBES)


@pytest.fixture(scope="session")
def redis(user, release, tmp_path_factory):
    """A client of a Redis that runs in the cluster, and is the MetricSource `redis`."""
    service = manifest("Service", "redis", "v1", selector={"app": "redis"}, ports=[{"port": 6379}])
    user.apply(service, deployment("redis", workloads.REDIS))
    user.apply(manifest("MetricSource", "redis", type="Redis", redis={"url": f"redis://{redis_address(user)}"}))
    eventually(lambda: "Ready to accept connections" in user.kubectl("logs", "deployment/redis"))
    port = free_port()
    forward = ["port-forward", f"--namespace={WORK}", f"--address={LOOPBACK}", "service/redis", f"{port}:6379"]
    log = tmp_path_factory.mktemp("redis") / "port-forward.log"
    with Process([binary("kubectl"), f"--kubeconfig={user.kubeconfig}", *forward], log) as process:
        process.wait_until(lambda: "Forwarding" in process.log)
        with Redis(LOOPBACK, port, decode_responses=True, socket_timeout=120) as client:
            yield client


def redis_address(user):
    return f"{user.get('service/redis')['spec']['clusterIP']}:6379"


@pytest.fixture(autouse=True)
def show_the_cluster(user):
    """pytest prints this for a test that fails."""
    yield
    print(user.kubectl("get", "pods,deployments,jobs,events"))
    print(user.kubectl("logs", OF_THE_RELEASE, "--tail=60", "--ignore-errors", namespace=SYSTEM))


def controllers(user):
    return {pod["metadata"]["name"]: pod for pod in user.get("pods", namespace=SYSTEM)}


def leader(user):
    holder = user.get("lease", RELEASE, namespace=SYSTEM)["spec"]["holderIdentity"]
    return next((name for name in controllers(user) if holder.startswith(name)), None)


def pods(user, name):
    return user.get("pods", f"--selector=app={name}")


def size(user, name):
    """How many replicas a Deployment asks for, and how many are ready."""
    found = user.get("deployment", name)
    return found["spec"]["replicas"], found["status"].get("readyReplicas", 0)


def condition(user, what, kind="Ready"):
    return {each["type"]: each for each in user.get(what)["status"]["conditions"]}[kind]


def changes(user, name):
    recent = user.get("autoscaler", name)["status"]["recentChanges"]
    return [(each["fromReplicas"], each["toReplicas"]) for each in recent]


@contextmanager
def one_pod_busy(user, name):
    eventually(lambda: size(user, name), (1, 1))
    in_the_pod = partial(user.kubectl, "exec", pods(user, name)[0]["metadata"]["name"], "--", "sh", "-c")
    process = in_the_pod("yes >/dev/null 2>&1 & echo $!")
    yield
    in_the_pod(f"kill {process}")


def test_an_upgrade_from_the_last_release_keeps_the_count_and_the_history(user, tmp_path):
    subprocess.run(f"git archive {LAST_RELEASE} | tar -xC {tmp_path}", shell=True, cwd=ROOT, check=True)
    # Unless a library has changed its version, the two images can share the large layer that holds them all.
    old_lock, lock = tmp_path / "requirements-image.lock", ROOT / "requirements-image.lock"
    if set(old_lock.read_text().splitlines()) <= set(lock.read_text().splitlines()):
        shutil.copy(lock, old_lock)
    user.build_and_load(f"{IMAGE}:old", tmp_path, ROOT / "Dockerfile")
    start_afresh(user)
    install(user, "install", tmp_path / CHART.relative_to(ROOT), "old", replicas=1)
    web = deployment("web")
    user.apply(web, autoscaler(web, cpu_metric(), maxReplicas=2, behavior=scale_down_after(3600)))
    with one_pod_busy(user, "web"):
        eventually(lambda: changes(user, "web"), [(1, 2)])
    eventually(lambda: "window holds it at 2" in user.trimtab("explain", "web"), interval=10)
    old = leader(user)

    install(user, "upgrade", CHART, "new", "--reset-then-reuse-values", **PATIENT_PROBES)
    eventually(lambda: leader(user) not in (old, None))
    consistently(lambda: size(user, "web"), (2, 2), seconds=20)
    user.apply(autoscaler(web, cpu_metric(), behavior=scale_down_after(0)))
    eventually(lambda: changes(user, "web"), [(1, 2), (2, 1)])


def cpu_goes_up_and_down(user, redis):
    web = deployment("web")
    user.apply(web, autoscaler(web, cpu_metric(), maxReplicas=3, behavior=scale_down_after(20)))
    eventually(lambda: condition(user, "autoscaler/web")["status"], "True")
    with one_pod_busy(user, "web"):
        eventually(lambda: size(user, "web"), (3, 3))
        assert re.search(r"cpu at \d+% \(target 50%\)", user.trimtab("explain", "web"))
    eventually(lambda: size(user, "web"), (1, 1))


def a_worker_wakes_drains_and_sleeps(user, redis):
    redis.xgroup_create("jobs", "workers", mkstream=True)
    worker = deployment("worker", workloads.WORKER, replicas=0)
    settings = {"minReplicas": 0, "busyPods": {"drain": "Always"}, "behavior": scale_down_after(30)}
    user.apply(worker, autoscaler(worker, redis_metric(2, stream="jobs", group="workers"), **settings))
    eventually(lambda: condition(user, "autoscaler/worker")["status"], "True")
    assert size(user, "worker") == (0, 0)

    for number in range(4):
        redis.xadd("jobs", {"number": number})
    eventually(lambda: redis.xpending("jobs", "workers")["pending"], 2)
    assert size(user, "worker")[0] == 2

    # Each pod takes a second job. Two jobs call for one pod, and neither is idle.
    redis.rpush("finish", 1, 2)
    [leaving] = eventually(lambda: user.get("autoscaler/worker")["status"]["draining"]["examples"])
    eventually(lambda: size(user, "worker"), (1, 1))
    # Its own grace period is a second.
    consistently(lambda: "running" in user.get("pod", leaving)["status"]["containerStatuses"][0]["state"], seconds=20)

    redis.rpush("finish", 3, 4)
    eventually(lambda: pods(user, "worker"), [])
    finished_by = redis.lrange("finished", 0, -1)
    assert (len(finished_by), leaving in finished_by[2:], size(user, "worker")) == (4, True, (0, 0))


def a_job_scaler_starts_a_job_for_each_item(user, redis):
    template = {"spec": {"template": {"spec": workloads.pod_spec(workloads.ENCODER) | {"restartPolicy": "Never"}}}}
    metrics = [redis_metric(1, list="videos")]
    user.apply(
        manifest("JobScaler", "encode", maxReplicas=10, pickUpSeconds=120, metrics=metrics, jobTemplate=template)
    )
    redis.rpush("videos", "a", "b", "c")
    eventually(lambda: [job["status"].get("succeeded") for job in user.get("jobs")], [1, 1, 1])
    assert redis.lrange("encoded", 0, -1) == ["a", "b", "c"]
    consistently(lambda: len(user.get("jobs")), 3, seconds=15)


def a_scaled_object_is_served(user, redis):
    trigger = {"type": "redis", "metadata": {"address": redis_address(user), "listName": "mail", "listLength": "5"}}
    spec = {"scaleTargetRef": {"name": "mail"}, "pollingInterval": 10, "cooldownPeriod": 20, "triggers": [trigger]}
    user.apply(deployment("mail", replicas=0), manifest("ScaledObject", "mail", "keda.sh/v1alpha1", **spec))
    eventually(lambda: condition(user, "scaledobject/mail")["status"], "True")
    redis.rpush("mail", *range(10))
    eventually(lambda: size(user, "mail"), (2, 2))
    eventually(lambda: condition(user, "scaledobject/mail", "Active")["status"], "True")
    redis.delete("mail")
    eventually(lambda: size(user, "mail"), (0, 0))
    eventually(lambda: condition(user, "scaledobject/mail", "Active")["status"], "False")


def a_crash_loop_is_one_steady_problem(user, redis):
    broken = deployment("broken", "sleep 5; exit 3")
    user.apply(broken, autoscaler(broken, cpu_metric(), maxReplicas=1))

    def restarts():
        return pods(user, "broken")[0]["status"]["containerStatuses"][0]["restartCount"]

    def is_told():
        return condition(user, "autoscaler/broken")["reason"] == "PodsCrashing"

    # One restart is not yet a loop. With no readiness probe, the pod is ready for a while after each further one.
    eventually(lambda: restarts() >= 2 and is_told())
    first = restarts()
    eventually(lambda: not is_told() or restarts() > first + 1)
    assert is_told()
    assert "container app exited with code 3" in user.trimtab("explain", "broken")
    user.kubectl("delete", "autoscaler/broken", "deployment/broken")


SCENARIOS = [
    cpu_goes_up_and_down,
    a_worker_wakes_drains_and_sleeps,
    a_job_scaler_starts_a_job_for_each_item,
    a_scaled_object_is_served,
    a_crash_loop_is_one_steady_problem,
]


@pytest.fixture(scope="session")
def side_by_side(request, user, redis):
    """The scenarios mostly wait, so all that were selected start at once."""
    chosen = [item.callspec.params["scenario"] for item in request.session.items if "scenario" in item.fixturenames]
    with ThreadPoolExecutor(len(chosen)) as threads:
        yield {scenario: threads.submit(scenario, user, redis) for scenario in chosen}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scaling(side_by_side, scenario):
    side_by_side[scenario].result()


def test_the_standby_takes_over_and_keeps_the_window(user, redis):
    report = deployment("report")
    queue = redis_metric(1, list="reports")
    redis.rpush("reports", 1, 2)
    user.apply(report, autoscaler(report, queue, behavior=scale_down_after(3600)))
    eventually(lambda: size(user, "report"), (2, 2))
    redis.delete("reports")
    eventually(lambda: "window holds it at 2" in user.trimtab("explain", "report"), interval=10)

    first = leader(user)
    [standby] = controllers(user).keys() - {first}
    assert_untroubled(user)
    user.kubectl("delete", "pod", first, "--wait=false", namespace=SYSTEM)
    eventually(lambda: leader(user), standby)
    consistently(lambda: size(user, "report"), (2, 2), seconds=20)
    redis.rpush("reports", 1, 2, 3)
    eventually(lambda: changes(user, "report"), [(1, 2), (2, 3)])


def assert_untroubled(user):
    for name, pod in controllers(user).items():
        assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
        assert not re.findall(".*(?:level=error|Traceback).*", user.kubectl("logs", name, namespace=SYSTEM))


def test_an_uninstall_leaves_the_workloads_and_their_autoscalers(user, release):
    kept = deployment("kept")
    user.apply(kept, autoscaler(kept, cpu_metric(), minReplicas=2))
    eventually(lambda: size(user, "kept"), (2, 2))
    user.helm("uninstall", "--wait")
    eventually(lambda: controllers(user), {})
    assert (size(user, "kept"), changes(user, "kept")) == ((2, 2), [(1, 2)])
    assert user.get("leases", namespace=SYSTEM) == []
    kinds = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
    assert user.get(kinds, OF_THE_RELEASE) == []
