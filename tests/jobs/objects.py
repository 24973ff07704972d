from tests.support.builders import external_metric

POD = {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "registry.example.com/work"}]}}


def job_scaler(namespace, *metrics, name="work", **spec):
    """By default, one Job for each unit of an External metric of its own name."""
    defaults = {"maxReplicas": 20, "jobTemplate": {"spec": {"backoffLimit": 0, "template": POD}}}
    if not metrics:
        metrics = [external_metric(name, average_value="1")]
        defaults |= {"workInHand": "Included", "metricDelaySeconds": 0}
    return {
        "apiVersion": "trimtab.dev/v1alpha1",
        "kind": "JobScaler",
        "metadata": {"namespace": namespace, "name": name},
        "spec": defaults | {"metrics": list(metrics)} | spec,
    }


def jobs_of(api, scaler):
    path = api.path("batch/v1", "Job", scaler["metadata"]["namespace"])
    return api.list(path, labelSelector=f"trimtab.dev/job-scaler={scaler['metadata']['name']}")


def is_finished(job):
    return any(each["type"] in ("Complete", "Failed") for each in job["status"].get("conditions", ()))
