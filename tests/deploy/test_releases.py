"""Releases of several shapes, on a cluster that has the CRDs."""

from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.rendering import of_kind, render
from tests.deploy.scaling import FAST, allowed, assert_scales, autoscaled, demand
from tests.support.builders import replicas
from tests.support.chart import CHART, install_chart
from tests.support.clusters import fresh_namespace
from tests.support.waiting import consistently, eventually
from trimtab.api import API_VERSION
from trimtab.tools.sandbox.client import RequestError

VERBS = {"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
READ = {"get", "list", "watch"}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_namespace(cluster, cleanup):
    return lambda: cleanup.enter_context(fresh_namespace(cluster))


@pytest.fixture
def install(cluster, cleanup, new_namespace):
    def install(values):
        release = install_chart(cluster, FAST | values, namespace=new_namespace())
        cleanup.callback(release.uninstall)
        return release

    return install


def test_two_confined_releases_each_scale_their_own_namespaces(cluster, api, install, new_namespace, cleanup):
    first, second, third, outside = (new_namespace() for _ in range(4))
    targets = {namespace: autoscaled(cluster, namespace) for namespace in (first, second, third, outside)}
    one, other = install({"namespaces": [first, second]}), install({"namespaces": [third]})
    bindings = api.list("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")
    accounts = {subject.get("namespace") for binding in bindings for subject in binding.get("subjects", [])}
    assert not accounts & {one.namespace, other.namespace}

    for target in targets.values():
        demand(cluster, target, 3)
    controllers = [cleanup.enter_context(one.start_controller())]
    eventually(lambda: [replicas(api, target) for target in targets.values()], [3, 3, 1, 1])
    controllers.append(cleanup.enter_context(other.start_controller()))
    eventually(lambda: [replicas(api, target) for target in targets.values()], [3, 3, 3, 1])

    assert not allowed(api, f"system:serviceaccount:{one.namespace}:trimtab", "patch", "deployments.apps/scale", third)
    for controller in controllers:
        assert 'code="403"' not in controller.metrics_text()


def test_each_shard_scales_its_own_autoscalers(cluster, api, install, namespace, cleanup):
    release = install({"shards": ["batch"]})
    labelled = autoscaled(cluster, namespace, "labelled", {"trimtab.dev/shard": "batch"})
    mistyped = autoscaled(cluster, namespace, "mistyped", {"trimtab.dev/shard": "btach"})
    plain = autoscaled(cluster, namespace, "plain")
    targets = [labelled, mistyped, plain]
    for target in targets:
        demand(cluster, target, 3)

    default = cleanup.enter_context(release.start_controller())
    eventually(lambda: [replicas(api, target) for target in targets], [1, 3, 3])
    batch = cleanup.enter_context(release.start_controller(shard="batch"))
    eventually(lambda: replicas(api, labelled), 3)

    default.stop()
    demand(cluster, mistyped, 5)
    assert_scales(cluster, labelled, 5)
    consistently(lambda: replicas(api, mistyped), 3, seconds=2)
    moved = api.path(API_VERSION, "Autoscaler", namespace, "mistyped")
    api.patch(moved, {"metadata": {"labels": {"trimtab.dev/shard": "batch"}}})
    eventually(lambda: replicas(api, mistyped), 5)
    assert 'code="403"' not in batch.metrics_text()


def test_the_pods_pass_restricted_pod_security(api, namespace):
    enforced = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    api.patch(api.path("v1", "Namespace", name=namespace), enforced)

    def create_pod(values):
        [deployment] = of_kind(render(values), "Deployment")
        template = deployment["spec"]["template"]
        metadata = template["metadata"] | {"name": "trimtab", "namespace": namespace}
        return api.create({"apiVersion": "v1", "kind": "Pod", **template, "metadata": metadata}, dryRun="All")

    def refusal_of_a_lax_pod():
        try:
            create_pod({"podSecurityContext": {"runAsNonRoot": False}})
        except RequestError as error:
            return error.message
        return ""

    # The namespace's label reaches admission through a cache.
    assert "violates PodSecurity" in eventually(refusal_of_a_lax_pod)
    assert create_pod({})["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_the_api_server_accepts_every_object_of_the_production_example(cluster, namespace):
    values = yaml.safe_load((CHART.parent / "examples/production.yaml").read_text())
    objects = [each for each in render(values, namespace=namespace) if "coreos" not in each["apiVersion"]]
    assert {"NetworkPolicy", "ConfigMap", "MetricSource"} <= {each["kind"] for each in objects}
    flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    cluster.kubectl("create", *flags, "-f", "-", stdin=yaml.safe_dump_all(objects))


def test_what_the_built_in_roles_gain(cluster, api, install, namespace, cleanup):
    install({})
    cleanup.enter_context(cluster.start_controller_manager(["clusterrole-aggregation"]))
    for role in ("view", "edit", "admin"):
        cluster.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}", "-n", namespace)
    resources = [each["name"] for each in api.get(f"/apis/{API_VERSION}")["resources"]]

    def rights(user):
        def verbs(plural, _, subresource):
            resource = f"{plural}.trimtab.dev/{subresource}"
            return {verb for verb in VERBS if allowed(api, user, verb, resource, namespace)}

        return {resource: verbs(*resource.partition("/")) for resource in resources}

    viewing = {resource: set() if "/" in resource else READ for resource in resources}
    viewing["autoscalerpolicies"] = set()
    editing = viewing | dict.fromkeys(("autoscalers", "jobscalers", "scalingoverrides"), VERBS)
    eventually(lambda: rights("view"), viewing)
    eventually(lambda: rights("edit"), editing)
    eventually(lambda: rights("admin"), editing)


def test_secrets_are_read_by_name_in_the_named_namespaces_alone(api, install, new_namespace):
    named, other = new_namespace(), new_namespace()
    release = install({"rbac": {"secretNamespaces": [named]}})
    account = f"system:serviceaccount:{release.namespace}:trimtab"

    def rights():
        places = (release.namespace, named, other, None)
        return [{verb for verb in VERBS if allowed(api, account, verb, "secrets", place)} for place in places]

    eventually(rights, [{"get"}, {"get"}, set(), set()])
    assert not allowed(api, account, "update", "leases.coordination.k8s.io", release.namespace, "someone-elses")
