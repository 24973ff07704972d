from tests.support.builders import autoscaler, deployment, external_metric, replicas
from tests.support.waiting import consistently, eventually


def overloaded(api, namespace, metrics):
    web = api.create(deployment(namespace))
    metrics.set_external(namespace, "queue", 30)
    api.create(autoscaler(web, external_metric("queue", average_value="10")))
    return web


def test_the_shared_controller_scales(api, namespace, metrics, controller):
    web = overloaded(api, namespace, metrics)
    eventually(lambda: replicas(api, web), 3)
    assert controller.probe("/healthz") == 200


def test_only_its_own_controller_acts_for_a_test_that_starts_one(api, namespace, metrics, start_controller):
    web = overloaded(api, namespace, metrics)
    consistently(lambda: replicas(api, web), 1, seconds=2)
    controller = start_controller("--namespace", namespace)
    eventually(lambda: replicas(api, web), 3)
    eventually(lambda: namespace in controller.metrics_text())
    assert controller.stop() == 0
