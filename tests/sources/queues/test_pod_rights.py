"""The chart's right to write to pods, on a real API server."""

import pytest

from tests.support.builders import pod
from tests.support.chart import CHART, install_chart, needs_policies
from tests.support.waiting import eventually
from trimtab.autoscaler.pod_writes import ANNOTATION
from trimtab.tools.sandbox.client import RequestError

OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "1"}
OTHER_CHANGES = [
    {"spec": {"containers": [{"name": "app", "image": "other", "resources": {"requests": {"cpu": "100m"}}}]}},
    {"spec": {"activeDeadlineSeconds": 1}},
    {"metadata": {"labels": {"app": "other"}}},
    {"metadata": {"labels": None}},
    {"metadata": {"annotations": {"kept": "changed"}}},
    {"metadata": {"annotations": {"kept": None}}},
    {"metadata": {"annotations": None}},
    {"metadata": {"annotations": {ANNOTATION: "-5", "added": "too"}}},
    {"metadata": {"finalizers": ["example.com/hold"]}},
    {"metadata": {"ownerReferences": [OWNER]}},
    {"metadata": {"generateName": "other-"}},
]


def refusal(request, *arguments, **query):
    try:
        request(*arguments, **query)
    except RequestError as error:
        return str(error)
    return ""


def check_evictions(api, account, namespace):
    def evict(name, options):
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, **options}
        return refusal(account.create, body, f"/api/v1/namespaces/{namespace}/pods/{name}/eviction")

    body = pod(namespace, "web-7d9c-x2x4k")
    body["spec"]["nodeName"] = "node"
    worker, slowly = api.create(body), {"deleteOptions": {"gracePeriodSeconds": 600}}
    # The API server takes a moment to load a new policy.
    eventually(lambda: "Trimtab may" in evict("none-0", slowly))
    assert "generated name" in evict("web-0", slowly)
    for options in (None, {}, {"gracePeriodSeconds": 29}, {"gracePeriodSeconds": 600, "propagationPolicy": "Orphan"}):
        assert "30 seconds or more" in evict("web-7d9c-x2x4k", {} if options is None else {"deleteOptions": options})
    assert evict("web-7d9c-x2x4k", slowly) == ""
    assert api.get(worker)["metadata"]["deletionGracePeriodSeconds"] == 600


@needs_policies
def test_the_account_can_mark_a_pod_and_drain_it_and_change_nothing_else(cluster, api, namespace):
    release = install_chart(cluster, {"namespaces": [namespace]}, namespace=f"{namespace}-system")
    try:
        account, body = cluster.client(release.token()), pod(namespace, "web-0")
        bare = api.create(pod(namespace, "bare"))
        body["metadata"]["annotations"] = {"kept": "as is"}
        target = api.create(body)
        # The API server takes a moment to load a new policy.
        eventually(lambda: "Trimtab may" in refusal(account.patch, target, OTHER_CHANGES[1], dryRun="All"))

        for each in (target, bare):
            for cost in ("-2000000000", "7", None):
                stored = account.patch(each, {"metadata": {"annotations": {ANNOTATION: cost}}})
                assert stored["metadata"].get("annotations", {}).get(ANNOTATION) == cost
        assert [change for change in OTHER_CHANGES if "Trimtab may" not in refusal(account.patch, target, change)] == []
        for subresource in ("status", "ephemeralcontainers", "resize"):
            assert "forbidden" in refusal(account.patch, target, {}, subresource)
        assert "forbidden" in refusal(account.delete, target)
        assert "forbidden" in refusal(account.apply, pod(namespace, "new"))
        api.patch(target, OTHER_CHANGES[2])

        check_evictions(api, account, namespace)

        release.helm(
            "upgrade", {"crds": {"enabled": False}, "namespaces": [namespace], "rbac": {"podDeletionCost": False}}
        )
        eventually(
            lambda: "cannot patch" in refusal(account.patch, target, {"metadata": {"annotations": {ANNOTATION: "1"}}})
        )
    finally:
        release.uninstall()


@pytest.mark.parametrize("has_policies", [True, False])
def test_the_right_is_never_rendered_without_its_policy(cluster, has_policies):
    flags = ["--api-versions", "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"] if has_policies else []
    rendered = cluster.run("helm", "template", "trimtab", CHART, *flags).stdout
    assert (":pod-deletion-cost" in rendered, ":pod-eviction" in rendered) == (has_policies,) * 2
    assert (
        rendered.count("kind: ValidatingAdmissionPolicy\n") >= 2 if has_policies else "AdmissionPolicy" not in rendered
    )
    without = cluster.run("helm", "template", "trimtab", CHART, *flags, "--set=rbac.podEviction=false").stdout
    assert "pods/eviction" not in without
