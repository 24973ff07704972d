"""Beside KEDA, taking over, and going back. KEDA's part is played by the marks that it leaves: a Lease that is renewed,
finalizers, HPAs, Jobs, an APIService, and CRDs that a Helm release owns."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import yaml

from tests.deploy.rendering import of_kind, render
from tests.keda.playing import HELD, operator
from tests.keda.serving import KEDA, PAUSE, Serving
from tests.sources.mock_prometheus import MockPrometheus
from tests.support.builders import condition
from tests.support.chart import install_chart, needs_policies
from tests.support.waiting import consistently, eventually
from tests.tools.convert.converting import trigger

API_SERVICE = "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.external.metrics.k8s.io"
POD = {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "work"}]}}


def write_kedas_chart(folder):
    """As in KEDA's own, the CRDs are templates, which an uninstall deletes."""
    (folder / "templates").mkdir()
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: keda, version: 1.0.0}")
    (folder / "values.yaml").write_text("{crds: {additionalAnnotations: {}}, watchNamespace: ''}")
    for crd in of_kind(render({"keda": {"crds": True}}), "CustomResourceDefinition"):
        name = crd["metadata"]["name"]
        text = yaml.safe_dump(crd | {"metadata": {"name": name, "annotations": "MARKS"}})
        marks = "{{ toJson .Values.crds.additionalAnnotations }}"
        (folder / f"templates/{name}.yaml").write_text(text.replace("MARKS", marks))
        if name.startswith("triggerauth"):
            names = {"kind": "CloudEventSource", "plural": "cloudeventsources"}
            metadata = {"name": "cloudeventsources.eventing.keda.sh"}
            eventing = crd | {"metadata": metadata, "spec": crd["spec"] | {"group": "eventing.keda.sh", "names": names}}
            (folder / "templates/eventing.yaml").write_text(yaml.safe_dump(eventing))
    (folder / "templates/operator.yaml").write_text(json.dumps(operator("{{ .Values.watchNamespace }}"), indent=1))


@contextmanager
def kedas_lease(api):
    stopped = threading.Event()

    def renew():
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": "keda-operator-0", "leaseDurationSeconds": 15, "renewTime": now}
        metadata = {"namespace": "keda", "name": "operator.keda.sh"}
        api.apply({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})

    def keep_renewing():
        while not stopped.wait(1):
            renew()

    renew()
    thread = threading.Thread(target=keep_renewing)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def kedas_hpa(given):
    metadata = given["metadata"]
    owner = {"apiVersion": KEDA, "kind": "ScaledObject", "name": metadata["name"], "uid": metadata["uid"]}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": metadata["name"]}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": f"keda-hpa-{metadata['name']}", "ownerReferences": [owner]},
        "spec": {"scaleTargetRef": target, "maxReplicas": 100},
    }


@needs_policies
def test_shadowing_taking_over_and_going_back_move_no_replica(private_cluster, tmp_path):
    cluster = private_cluster(crds=False)
    api = cluster.api
    write_kedas_chart(tmp_path)
    cluster.run("helm", "install", "keda", tmp_path, "-n", "keda", "--create-namespace")
    release = install_chart(cluster)
    cluster.start_controller_manager(["job"])
    with MockPrometheus() as prometheus:
        keda = Serving(release, [], prometheus)
        release.helm("upgrade", {"keda": {"namespaces": [keda.namespace]}, "jobs": {"namespaces": [keda.namespace]}})
        targets = web, paused, fresh = keda.workload("web", 4), keda.workload("paused", 3), keda.workload("fresh", 2)
        keda.load(40)
        keda.load(20, "fresh")
        keda.load(2, "items")
        given = keda.scaled_object(metadata=HELD)
        hpa = keda.create(kedas_hpa(given))
        # KEDA gives a paused object no HPA. Here it has yet to set the count, and yet to see the fresh object.
        held = keda.scaled_object(name="paused", metadata=HELD | {"annotations": {f"{PAUSE}paused-replicas": "5"}})
        unseen = keda.scaled_object(keda.trigger(query="fresh", threshold="1"), name="fresh")
        unknown = keda.scaled_object(trigger("solr"), name="grid", metadata=HELD)
        spec = {"jobTargetRef": {"template": POD}, "triggers": [keda.trigger(query="items", threshold="1")]}
        work = keda.create(
            {"apiVersion": KEDA, "kind": "ScaledJob", "metadata": {"name": "work", **HELD}, "spec": spec}
        )
        for name in ("work-abcde", "work-fghij"):
            metadata = {"name": name, "labels": {"scaledjob.keda.sh/name": "work"}}
            job = keda.create(
                {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": POD}}
            )
        events = {"kind": "CloudEventSource", "metadata": {"name": "events", **HELD}, "spec": {}}
        sink = keda.create(events | {"apiVersion": "eventing.keda.sh/v1alpha1"})
        theirs = [given, held, unseen, unknown, work, sink]

        def versions(objects):
            return [api.get(each)["metadata"]["resourceVersion"] for each in objects]

        def modes():
            return {each["spec"]["mode"] for each in keda.made("Autoscaler") + keda.made("JobScaler")}

        with kedas_lease(api):
            untouched = versions([*theirs, *targets])
            release.start_controller("--sync-period=1")
            keda.has_decided("asks for 20", "fresh")
            keda.has_decided("asks for 4", "paused")
            shown = eventually(lambda: keda.trimtab("status"), lambda text: "AGREES" in text and "solr" in text)
            assert "4 of 5 are served, 4 of them only in shadow" in shown
            assert f"ScaledObject {keda.namespace}/grid is not served: spec.triggers[0].type: solr" in shown

            plan = keda.trimtab("take-over", "--yes", status=1)
            for expected in ("keda-hpa-web", "work-abcde", "--leave-behind", "delete its CRDs", "KEDA is running"):
                assert expected in plan
            plan = keda.trimtab("take-over", "--dry-run", "-n", keda.namespace, status=1)
            assert "KEDA still watches" in plan and "--version 1.0.0 --set-string 'watchNamespace=keda'" in plan
            assert "Where the meaning changes" in plan and "ignoreNullValues" in plan and "its CRDs" not in plan
            assert (versions([*theirs, *targets]), modes()) == (untouched, {"Shadow"})

            api.patch(paused, {"spec": {"replicas": 5}})
            api.patch(unseen, {"metadata": HELD, "spec": {"triggers": [keda.trigger(query="fresh")]}})
            counts = versions(targets)

        # KEDA stops. That alone hands nothing over, since it may only be restarting.
        cluster.kubectl("scale", "deployment", "keda-operator", "-n", "keda", "--replicas=0")
        api.patch(API_SERVICE, {"spec": {"service": {"namespace": "keda", "name": "keda-operator-metrics-apiserver"}}})
        eventually(lambda: condition(api, API_SERVICE, "Available")["status"], "False")
        cluster.kubectl("annotate", "crd", "--all", "helm.sh/resource-policy=keep", "--overwrite")
        assert "delete its CRDs" in keda.trimtab("take-over", "--leave-behind", "--dry-run", status=1)
        keep = r"crds.additionalAnnotations.helm\.sh/resource-policy=keep"
        cluster.kubectl("annotate", "crd", "--all", "helm.sh/resource-policy-")
        cluster.run("helm", "upgrade", "keda", tmp_path, "-n", "keda", "--reuse-values", "--set-string", keep)
        cluster.kubectl("scale", "deployment", "keda-operator", "-n", "keda", "--replicas=0")
        assert "Carry this out?" in keda.trimtab("take-over", "--leave-behind", stdin="n\n", status=1)
        assert modes() == {"Shadow"}

        assert "in charge of 4" in keda.trimtab("take-over", "--leave-behind", stdin="y\n")
        assert (api.list(hpa), api.answers(API_SERVICE), modes()) == ([], False, {"Active"})
        assert not any(api.get(each)["metadata"].get("finalizers") for each in theirs)
        cluster.run("helm", "uninstall", "keda", "-n", "keda")
        theirs.remove(sink)
        for each in (given, held, unseen, work):
            keda.condition(each, "Ready", "True")
        keda.is_not_ready(unknown, "solr")
        assert (versions(targets), len(api.list(job))) == (counts, 2)
        assert "Nothing of KEDA's is in the way" in keda.trimtab("take-over", "--leave-behind")
        keda.load(30, "fresh")
        keda.reaches(fresh, 3)

        # Going back is starting KEDA again.
        with kedas_lease(api):
            eventually(modes, {"Shadow"})
            untouched = versions([*theirs, *targets])
            keda.load(90)
            keda.has_decided("asks for 9")
            consistently(lambda: versions([*theirs, *targets]), untouched, seconds=2)
        assert keda.replicas(web) == 4
