"""Against librdkafka's mock cluster, with librdkafka's own producer and consumer."""

import asyncio
import socket
from types import SimpleNamespace

import pytest

from tests.sources.mock_prometheus import Answer, MockPrometheus
from tests.sources.queues.mock_kafka import (
    API_VERSIONS,
    FETCH,
    FIND_COORDINATOR,
    LIST_OFFSETS,
    METADATA,
    OFFSET_FETCH,
    Gate,
    MockKafka,
)
from tests.sources.queues.support import LOGIN, PASSWORD, SECRETS, USER, Example, connected, refs, soon
from trimtab.sources.kinds.kafka import Kafka
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

JOBS = {"topic": "jobs", "group": "workers"}


@pytest.fixture
def kafka():
    with MockKafka(brokers=3) as kafka:
        kafka.create("jobs", 3)
        yield kafka


@pytest.fixture
async def reader(kafka):
    async with connected("Kafka", bootstrapServers=kafka.addresses[:1]) as reader:
        yield reader


def test_from_zero_to_the_partitions_and_back_holding_while_kafka_is_down(api, namespace, start_impatient_controller):
    controller = start_impatient_controller()
    with MockKafka(brokers=1) as kafka, Gate(kafka, "SCRAM-SHA-512") as gate:
        kafka.create("jobs", 4)
        login = {"username": USER, "password": PASSWORD, "ca.crt": SECRETS["ca"].decode()}
        example = Example(api, namespace, "kafka.yaml", login, bootstrapServers=[gate.address])
        example.reaches(0)
        example.source_is("Reachable")
        kafka.produce("jobs", 10, 15)
        example.reaches(3)
        kafka.produce("jobs", 0, 0, 100)
        example.says("at 125 (target 10 per pod): a replica without a partition would be idle, so it asks for 4")
        example.reaches(4)

        kafka.control("broker_set_down", 1)
        example.holds(4, "the connection broke, or was never made")
        kafka.control("broker_set_up", 1)
        kafka.commit("jobs", "workers", 10, 15, 100)
        example.reaches(0)

        api.patch(example.source, {"spec": {"kafka": {"sasl": {"password": {"key": "username"}}}}})
        example.holds(0, "refused the login")
    example.assert_nothing_leaked(controller)


async def test_lag_is_summed_over_every_leader_and_reading_only_asks(kafka, reader):
    kafka.produce("jobs", 5, 7, 9)
    kafka.commit("jobs", "workers", 1, 7, 4)
    kafka.control("start_request_tracking")
    assert await asyncio.gather(*(reader.read(**JOBS) for _ in range(8))) == [(9, 3)] * 8
    assert await reader.read(**JOBS, limitToPartitions=False) == 9
    assert kafka.requested_apis() == {API_VERSIONS, METADATA, FIND_COORDINATOR, OFFSET_FETCH, LIST_OFFSETS, FETCH}


async def test_a_group_has_finished_what_it_committed(kafka, reader):
    kafka.produce("jobs", 5, 7, 9)
    kafka.commit("jobs", "workers", 1, 7)
    assert await reader.progress(**JOBS) == ({"jobs/0": 1, "jobs/1": 7}, None, True)
    assert (await reader.measure(**JOBS)).progress is None


async def test_offsets_that_are_missing_or_before_the_logs_start(kafka, reader):
    kafka.produce("jobs", 10, 10, 10)
    kafka.commit("jobs", "workers", 8, 2)
    kafka.delete_before("jobs", 1, 6)
    assert await reader.read(**JOBS) == (2 + 4 + 10, 3)
    assert await reader.read(**JOBS, offsetReset="Latest") == (2 + 4, 3)


async def test_without_a_topic_the_groups_topics_are_summed():
    with MockKafka(brokers=1) as kafka, Gate(kafka, "PLAIN") as gate:
        for topic, partitions in {"jobs": 3, "mail": 2, "others": 2}.items():
            kafka.create(topic, partitions)
            kafka.produce(topic, *[20] * partitions)
        source = {"bootstrapServers": [gate.address], "sasl": {"mechanism": "plaintext", **LOGIN}, "tls": refs(ca="ca")}
        async with connected("Kafka", **source) as reader:
            with pytest.raises(ReadError, match="no committed offset; check"):
                await reader.read(group="workers")
            assert await reader.read(group="workers", allowMissingGroup=True) == 1
            kafka.commit("jobs", "workers", 16, 16, 16)
            kafka.commit("mail", "workers", 10, 20)
            assert await reader.read(group="workers") == (12 + 10, 3 + 2)


async def test_only_the_named_topics_and_partitions_count(kafka, reader):
    for topic in ("mail", "others"):
        kafka.create(topic, 2)
        kafka.produce(topic, 10, 20)
    kafka.produce("jobs", 1, 2, 4)
    new = {"group": "workers", "allowMissingGroup": True}
    assert await reader.read(**new, topics=["jobs", "mail", "jobs"]) == (37, 5)
    assert await reader.read(**new, topics=["jobs", "mail"], partitions="1-999999999") == (26, 3)
    assert await reader.read(**new, topic="jobs", partitions="0,2") == (5, 2)
    with pytest.raises(ReadError, match="none of these partitions"):
        await reader.read(**new, topic="jobs", partitions="3-5")
    with pytest.raises(ReadError, match="does not exist"):
        kafka.control("topic_set_error", "mail", 3)
        await reader.read(**new, topics=["jobs", "mail"])


async def test_a_stuck_partition_adds_no_replica_but_is_still_work(kafka, reader, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr("trimtab.sources.kinds.kafka.time", clock)
    kafka.produce("jobs", 50, 50)
    kafka.commit("jobs", "workers", 1, 1, 0)
    seen = []
    for now, change in [  # noqa: B007
        (0, lambda: None),
        (29, lambda: kafka.commit("jobs", "workers", 1, 10, 0)),
        (30, lambda: None),
        (60, lambda: None),
        # A partition that was caught up is not stuck merely because its offset is an old one.
        (61, lambda: kafka.produce("jobs", 0, 0, 5)),
        (62, lambda: kafka.commit("jobs", "workers", 2, 10, 0)),
    ]:
        change()
        measured = await reader.measure(**JOBS, excludePersistentLag=True)
        seen.append((measured.value, measured.active))
    assert seen == [(value, True) for value in (98, 89, 40, 0, 5, 53)]


async def test_transaction_markers_are_no_lag(kafka, reader):
    kafka.produce("jobs", 2, 1, transactional=True)
    kafka.produce("jobs", 0, 0, 1)
    kafka.commit("jobs", "workers", 2, 1, 0)
    assert await reader.read(**JOBS) == (1, 3)
    kafka.commit("jobs", "workers", 2, 1, 1)
    assert await reader.read(**JOBS) == (0, 3)

    for _ in range(2):
        kafka.fail_next(FETCH, 29)
    measured = await reader.measure(**JOBS)
    assert (measured.value, measured.note) == (
        2,
        "transaction markers count as lag, since the user may not read the topic",
    )


async def test_no_messages_are_fetched_while_consumers_keep_up(kafka, reader, monkeypatch):
    fetches, count_empty = [], Kafka._count_empty
    monkeypatch.setattr(Kafka, "_count_empty", lambda *arguments: fetches.append(1) or count_empty(*arguments))
    for committed in range(6):
        kafka.produce("jobs", 2, 2, 2)
        kafka.commit("jobs", "workers", *[2 * committed + 1] * 3)
        assert await reader.read(**JOBS) == (3, 3)
    assert len(fetches) == 1
    # Offsets that stand still are looked at, once.
    kafka.produce("jobs", 1, transactional=True)
    kafka.commit("jobs", "workers", 13, 12, 12)
    assert [(await reader.read(**JOBS))[0] for _ in range(2)] == [1, 0]


async def test_a_login_that_the_broker_has_ended_costs_no_reading(kafka, reader):
    kafka.produce("jobs", 5)
    kafka.commit("jobs", "workers", 0, 0, 0)
    assert await reader.read(**JOBS) == (5, 3)
    # The mock's code for hanging up in place of an answer.
    kafka.fail_next(OFFSET_FETCH, -195)
    assert await reader.read(**JOBS) == (5, 3)


async def test_a_missing_topic_or_group_is_a_failure_and_is_not_created(kafka, reader):
    kafka.produce("jobs", 5)
    for _ in range(2):
        with pytest.raises(ReadError, match="the topic does not exist"):
            await reader.read(topic="typo", group="workers", allowMissingGroup=True)
    with pytest.raises(ReadError, match="no committed offset"):
        await reader.read(**JOBS)
    assert await reader.read(**JOBS, allowMissingGroup=True) == (5, 3)


@pytest.mark.parametrize(
    ("api_key", "code", "cause"),
    [
        (FIND_COORDINATOR, 30, "may not describe the group"),
        (OFFSET_FETCH, 14, "error 14 .*LOAD_IN_PROGRESS"),
        (LIST_OFFSETS, 6, "error 6 .*NOT_LEADER"),
        (LIST_OFFSETS, 29, "may not describe the topic"),
    ],
)
async def test_an_error_is_a_failure_and_never_a_smaller_lag(kafka, reader, api_key, code, cause):
    kafka.fail_next(api_key, code)
    with pytest.raises(ReadError, match=cause):
        await reader.read(**JOBS, allowMissingGroup=True)
    assert await reader.read(**JOBS, allowMissingGroup=True) == (0, 3)


async def test_a_lost_leader_is_a_failure_until_another_leads(kafka, reader):
    kafka.control("coordinator_set", "group", "workers", 1)
    kafka.produce("jobs", 1, 2, 3)
    kafka.commit("jobs", "workers", 0, 0, 0)
    assert await reader.read(**JOBS) == (6, 3)
    kafka.control("broker_set_down", 3)
    with pytest.raises(ReadError, match=r"no leader|advertises"):
        await reader.read(**JOBS)
    kafka.control("partition_set_leader", "jobs", 2, 2)
    assert await reader.read(**JOBS) == (6, 3)


async def test_an_advertised_address_that_cannot_be_reached_is_told_apart(kafka, reader):
    kafka.control("broker_set_host_port", 2, LOOPBACK, free_port())
    await reader.check()
    with pytest.raises(ReadError, match="a broker that the cluster advertises: cannot connect"):
        await reader.read(**JOBS)


async def test_dead_and_hung_bootstrap_servers_are_passed_over(kafka):
    with socket.create_server((LOOPBACK, 0)) as hung:
        servers = [f"{LOOPBACK}:{hung.getsockname()[1]}", f"{LOOPBACK}:{free_port()}", kafka.addresses[0]]
        async with connected("Kafka", timeout=6, bootstrapServers=servers) as reader:
            await soon(lambda: reader.read(**JOBS, allowMissingGroup=True), (0, 3))


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
async def test_logins_and_tls(mechanism, caplog):
    with MockKafka(brokers=1) as kafka, Gate(kafka, mechanism) as gate:
        kafka.create("jobs", 1)
        sasl, other = {"mechanism": mechanism, **LOGIN}, "SCRAM-SHA-256" if mechanism == "PLAIN" else "PLAIN"
        good = {"bootstrapServers": [gate.address], "sasl": sasl, "tls": refs(ca="ca")}
        async with connected("Kafka", **good) as reader:
            reads = [reader.read(**JOBS, allowMissingGroup=True) for _ in range(4)]
            assert await asyncio.gather(*reads) == [(0, 1)] * 4
        for change, cause in [
            ({"sasl": sasl | refs(password="wrong")}, "refused the login; check sasl or awsIam$"),
            ({"sasl": sasl | {"mechanism": other}}, "does not offer this SASL mechanism"),
            ({"sasl": None}, "login is needed"),
            ({"tls": {}}, "certificate is not trusted"),
            ({"tls": None}, "whether TLS"),
        ]:
            async with connected("Kafka", **(good | change)) as reader:
                with pytest.raises(ReadError, match=cause):
                    await reader.check()
        assert gate.logins == 1
    assert not [each for each in caplog.records if each.name.startswith("aiokafka")]


async def test_an_oauth2_token_logs_in_with_its_extensions():
    with MockKafka(brokers=1) as kafka, Gate(kafka, "OAUTHBEARER") as gate, MockPrometheus() as issuer:
        kafka.create("jobs", 1)
        oauth2 = {"tokenUrl": f"{issuer.url}/token", "clientId": "me", **refs(clientSecret="password")}
        source = {"bootstrapServers": [gate.address], "tls": refs(ca="ca")}
        source |= {"oauth2": oauth2, "oauthExtensions": ["cluster=a=1"]}
        issuer.default = Answer({"access_token": "hunter2-token"})
        async with connected("Kafka", **source) as reader:
            assert [await reader.read(**JOBS, allowMissingGroup=True) for _ in range(2)] == [(0, 1)] * 2
        assert (gate.logins, len(issuer.requests)) == (1, 1)
        for issuer.default, cause in [
            (Answer({"access_token": "hunter2-other"}), "refused the login; check oauth2 and oauthExtensions$"),
            (Answer({}, 401), "oauth2.tokenUrl: HTTP 401"),
        ]:
            async with connected("Kafka", **source) as reader:
                with pytest.raises(ReadError, match=cause):
                    await reader.check()


async def test_an_advertised_broker_gets_no_login_unless_its_certificate_fits():
    with MockKafka(brokers=1) as kafka, Gate(kafka, "PLAIN") as gate:
        kafka.create("jobs", 1)
        kafka.control("broker_set_host_port", 1, "localhost", gate.server_address[1])
        source = {"bootstrapServers": [gate.address], "sasl": {"mechanism": "PLAIN", **LOGIN}, "tls": refs(ca="ca")}
        async with connected("Kafka", **source) as reader:
            with pytest.raises(ReadError, match="advertises: the server's certificate is not trusted"):
                await reader.read(**JOBS)
        assert gate.logins == 1
