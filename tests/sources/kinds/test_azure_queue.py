"""Against Azurite, which checks each signature. Azure's own library fills the queues."""

import base64
import signal
from datetime import UTC, datetime, timedelta

import pytest
from azure.storage.queue import QueueServiceClient, generate_account_sas

from tests.servers.azurite import AzuriteServer
from tests.sources.kinds.support import connected, fails
from tests.sources.mock_prometheus import Answer, MockPrometheus
from tests.sources.queues.support import Example, refs
from trimtab.sources.interface import Measured, SecretError

pytestmark = pytest.mark.xdist_group("azurite")


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    with AzuriteServer(tmp_path_factory.mktemp("azurite")) as server:
        yield server


def service(azurite):
    return QueueServiceClient(azurite.url, {"account_name": azurite.account, "account_key": azurite.key})


def filled(azurite, name, count):
    queue = service(azurite).create_queue(name)
    send(queue, count)
    return queue


def send(queue, count):
    for _ in range(count):
        queue.send_message("hunter2")


def account(connection_string):
    return connected("AzureQueue", {"string": connection_string}, **refs(connectionString="string"))


def test_from_zero_to_n_and_back_holding_while_storage_hangs(api, namespace, impatient_controller, azurite):
    queue = filled(azurite, "jobs", 0)
    example = Example(api, namespace, "azure-queue.yaml", {"connection": azurite.connection_string})
    example.reaches(0)
    example.source_is("Reachable")
    send(queue, 23)
    example.reaches(3)
    azurite.process.send_signal(signal.SIGSTOP)
    try:
        example.holds(3, "no answer within 3 s")
    finally:
        azurite.process.send_signal(signal.SIGCONT)
    # A new client, since the old one would find its connection closed and wait long before it tried again.
    service(azurite).get_queue_client("jobs").clear_messages()
    example.reaches(0)
    example.assert_nothing_leaked(impatient_controller)
    assert azurite.key not in impatient_controller.log


async def test_messages_in_flight_count_unless_left_out(azurite):
    queue = filled(azurite, "counted", 5)
    queue.receive_message(visibility_timeout=900)
    async with account(f"DefaultEndpointsProtocol=http;{azurite.connection_string}/;\n") as reader:
        assert await reader.measure(queue="counted") == Measured(5, includes_work_in_hand=True)
        assert await reader.measure(queue="counted", includeInFlight=False) == Measured(4, includes_work_in_hand=False)
        send(queue, 35)
        assert await reader.read(queue="counted", includeInFlight=False) == 40


async def test_a_shared_access_signature_needs_only_to_read(azurite):
    filled(azurite, "signed", 2)
    signature = generate_account_sas(azurite.account, azurite.key, "co", "r", datetime.now(UTC) + timedelta(hours=1))
    async with account(f"QueueEndpoint={azurite.url};SharedAccessSignature={signature}") as reader:
        await reader.check()
        assert await reader.read(queue="signed") == 2


async def test_a_missing_queue_and_a_wrong_key_are_named(azurite):
    async with account(azurite.connection_string) as reader:
        for in_flight in (True, False):
            with fails("the queue does not exist"):
                await reader.read(queue="missing", includeInFlight=in_flight)
    async with account(azurite.connection_string.replace(azurite.key, base64.b64encode(b"x").decode())) as reader:
        with fails("refused the login"):
            await reader.check()


@pytest.mark.parametrize("in_flight", [True, False])
async def test_another_servers_page_is_not_an_empty_queue(in_flight):
    with MockPrometheus() as server:
        server.default = Answer(b"<html/>")
        async with account(f"QueueEndpoint={server.url};SharedAccessSignature=sig=hunter2") as reader:
            with fails("not that of Azure"):
                await reader.read(queue="jobs", includeInFlight=in_flight)


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "UseDevelopmentStorage=true",
        "AccountName=shop;AccountKey=hunter2!",
        "AccountName=shop",
        "QueueEndpoint=file:///hunter2;SharedAccessSignature=a=b",
    ],
)
async def test_a_string_that_cannot_be_used_is_not_repeated(text):
    with fails("key string of Secret login", SecretError):
        async with account(text):
            pass
