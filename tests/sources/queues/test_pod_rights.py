"""The chart's right to write to pods, on a real API server."""

import pytest

from tests.support.builders import pod
from tests.support.chart import CHART, install_chart
from tests.support.waiting import eventually
from trimtab.autoscaler.observer import ANNOTATION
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


def test_the_account_can_set_a_pods_deletion_cost_and_change_nothing_else(cluster, api, namespace):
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
    assert (":pod-deletion-cost" in rendered, "kind: ValidatingAdmissionPolicy" in rendered) == (has_policies,) * 2
