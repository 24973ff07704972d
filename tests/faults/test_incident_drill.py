"""An incident from start to end, as seen with rights in one namespace. docs/guides/operations.md follows it."""

import json
from functools import partial

from tests.support.builders import autoscaler, condition, external_metric, replicas, workload
from tests.support.core import UNLIMITED, rules
from tests.support.waiting import eventually
from trimtab.tools.sandbox.control_plane import WORKLOAD_CONTROLLERS


def tenant_kubeconfig(cluster, namespace):
    kubectl = partial(cluster.kubectl, "-n", namespace, "create")
    kubectl("serviceaccount", "ana")
    kubectl("role", "ana", "--verb=*", "--resource=autoscalers.trimtab.dev,scalingoverrides.trimtab.dev")
    kubectl("rolebinding", "ana", "--role=ana", f"--serviceaccount={namespace}:ana")
    return cluster.write_kubeconfig(cluster.service_account_token(namespace, "ana"), namespace)


def test_the_incident_drill(cluster, api, namespace, metrics, release, start, trimtab):
    login = tenant_kubeconfig(cluster, namespace)

    def sees(*args):
        return trimtab(*args, "--kubeconfig", login).stdout

    def row(text, name):
        return next(" ".join(line.split()[3:]) for line in text.splitlines() if line.startswith(f"{name}  "))

    def reason(scaler, kind="Ready"):
        return (condition(api, scaler, kind) or {}).get("reason")

    cluster.kubelet.manage(namespace)
    with cluster.start_controller_manager([*WORKLOAD_CONTROLLERS, "resourcequota"]):
        leader = start()
        metadata = {"namespace": namespace, "name": "team"}
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {"pods": "4"}}}
        quota = api.create(quota)
        eventually(lambda: api.get(quota)["status"]["used"])
        targets = [
            api.create(workload(*each)) for each in (("Deployment", namespace), ("StatefulSet", namespace, "db"))
        ]
        eventually(lambda: [api.get(each)["status"]["readyReplicas"] for each in targets], [1, 1])
        metrics.set_external(namespace, "web", 120)
        metrics.set_external(namespace, "db", 10)
        behavior = {"scaleUp": UNLIMITED, "scaleDown": rules(("Pods", 2, 600))}
        web, db = (
            api.create(autoscaler(each, external_metric(each["metadata"]["name"]), maxReplicas=20, behavior=behavior))
            for each in targets
        )

        # The quota is exhausted. A StatefulSet does not say so itself.
        eventually(lambda: api.get(web)["status"]["pods"]["ready"], 3)
        metrics.set_external(namespace, "db", 20)
        eventually(lambda: [reason(web), reason(db)], ["QuotaExceeded"] * 2)
        status = sees("status")
        assert row(status, "web") == "12 (3 ready) 1-20 Blocked"
        assert "wants 12, 3 exist, 3 ready: ResourceQuota team allows no more pods" in status
        assert "wants 2, 1 exists, 1 ready: ResourceQuota team allows no more pods" in status
        assert "DECIDED" not in status
        labels = f'autoscaler="web",autoscaler_namespace="{namespace}",namespace="{namespace}",reason="QuotaExceeded"'
        assert f"trimtab_autoscaler_blocked_replicas{{{labels}}} 9.0" in leader.metrics_text()
        api.patch(quota, {"spec": {"hard": {"pods": "40"}}})
        # Their controllers would try again only after a back-off.
        eventually(lambda: api.get(quota)["status"]["hard"]["pods"], "40")
        for each in (targets[1], *api.list(api.path("apps/v1", "ReplicaSet", namespace))):
            cluster.kubectl(
                "-n", namespace, "annotate", each.get("kind", "ReplicaSet"), each["metadata"]["name"], "a=b"
            )
        eventually(lambda: [reason(each, "ReplicasMissing") for each in (web, db)], [None, None])

        # The source goes down.
        outage = metrics.fail(namespace, status=503)
        eventually(lambda: [reason(web), reason(db)], ["FailedGetExternalMetric"] * 2)
        status = sees("status")
        assert row(status, "web") == "12 1-20 Failing"
        assert "2 cannot read a metric" in status and status.count("external.metrics.k8s.io") == 1

        # A freeze, under which the source comes back with too low a value.
        sees("freeze", "--for", "1h", "--reason", "bad samples")
        metrics.set_external(namespace, "web", 10)
        outage.clear()
        eventually(lambda: [reason(web), reason(db)], ["Frozen"] * 2)
        status = sees("status")
        assert status.startswith(f"namespace {namespace}: frozen by ") and "bad samples" in status
        assert row(status, "web") == "12 1-20 Frozen"

        # A pin.
        sees("pin", "web", "15", "--for", "1h", "--reason", "cold cache")
        eventually(lambda: api.get(web)["status"]["currentReplicas"], 15)
        assert "when the freeze or pin ends" in sees("explain", "web")

        # The leader dies, and another takes over.
        leader.kill()
        status = eventually(lambda: sees("status"), lambda text: text.startswith("NO LEADER"), interval=4)
        assert row(status, "web").startswith("15 1-20 NoLeader")
        explained = sees("explain", "web")
        assert explained.startswith(f"NO LEADER: Lease {release.namespace}/")
        assert "Not until a controller leads again" in explained
        successor = start()
        eventually(
            successor.metrics_text, lambda text: f'trimtab_namespace_pods{{autoscaler_namespace="{namespace}"' in text
        )
        status = sees("status")
        assert [row(status, "web"), row(status, "db")] == ["15 1-20 Pinned", "2 1-20 Frozen"]

        # The freeze is released and the pin runs out. The count comes down at the pace of its policy.
        sees("release")
        sees("pin", "web", "15", "--for", "5s", "--reason", "cache is warm")
        eventually(lambda: api.get(web)["status"]["currentReplicas"], lambda count: count < 15)
        assert replicas(api, targets[0]) == 13
        status = sees("status")
        assert status.startswith("NAME") and row(status, "web") == "13 1-20 RateLimited"

    # Afterwards.
    day = " ".join(sees("explain", "web").partition("The last day")[2].split())
    assert day.index("15 -> 13") < day.index("12 -> 15 pinned at 15 by") < day.index("blocked for")
    [costs] = json.loads(sees("report", "-o", "json"))["namespaces"]
    assert costs["blockedSeconds"] > 0 and costs["coreHours"] > 0
    assert "web (Deployment/web)" in sees("report", "-o", "html")
