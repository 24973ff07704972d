"""The clients are optional."""

from tests.sources.objects import ready_says, scaled
from tests.sources.queues.support import LOGIN, metric_spec, refs, source_object
from tests.support.builders import replicas
from trimtab.tools.sandbox.ports import LOOPBACK, free_port


def test_without_a_client_the_controller_runs_and_says_what_to_install(
    api, namespace, start_impatient_controller, tmp_path
):
    for package in ("redis", "aio_pika", "aiormq", "aiokafka", "aiobotocore", "botocore"):
        (tmp_path / f"{package}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    start_impatient_controller({"PYTHONPATH": str(tmp_path)})
    address = f"{LOOPBACK}:{free_port()}"
    for kind, block, fields in [
        ("Redis", {"url": f"redis://{address}"}, {"list": "a"}),
        ("RabbitMQ", {"url": f"amqp://{address}", **LOGIN}, {"queue": "a"}),
        ("Kafka", {"bootstrapServers": [address]}, {"topic": "a", "group": "b"}),
        (
            "SQS",
            {"url": f"http://{address}", "region": "eu-west-1", "accessKey": refs(id="a", secret="b")},
            {"queue": "a"},
        ),
    ]:
        name = kind.lower()
        source = api.create(source_object(namespace, kind, name, **block))
        worker, scaler = scaled(api, namespace, name, metric_spec(kind, name, **fields), start=3)
        assert ready_says(api, source, f"pip install '.[{name}]'")["reason"] == "MissingClient"
        ready_says(api, scaler, f"pip install '.[{name}]'")
        assert replicas(api, worker) == 3
