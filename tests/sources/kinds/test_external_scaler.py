import asyncio
import math
import time

import grpc
import pytest

from tests.sources.kinds.scaler import Scaler
from tests.sources.kinds.support import NO_CLOUD, certificate, connected, fails, metric_block
from tests.sources.queues.support import MUTUAL_TLS, SECRETS, Example, refs
from tests.support.waiting import consistently, distant_period, eventually
from trimtab.sources.interface import Requester

WEB = Requester("shop", "web")


@pytest.fixture
def scaler():
    with Scaler() as scaler:
        yield scaler


def source(scaler, **block):
    return connected("ExternalScaler", address=scaler.address, **block)


def test_from_zero_to_n_and_back_holding_while_the_scaler_is_down(api, namespace, impatient_controller, scaler):
    example = Example(api, namespace, "external-scaler.yaml", address=scaler.address)
    example.reaches(0)
    example.source_is("Reachable")
    scaler.values["jobs"] = [23]
    example.reaches(3)
    scaler.stop()
    example.holds(3, "the scaler is down")
    # Some scalers never report 0, and say that there is no work only through IsActive.
    scaler.active = False
    scaler.start()
    example.reaches(0)
    eventually(lambda: len(scaler.streams), 1)
    example.assert_nothing_leaked(impatient_controller)


def test_a_push_wakes_a_workload_long_before_its_next_reading(
    api, namespace, start_controller, scaler, record_property
):
    start_controller(env=NO_CLOUD | {"TRIMTAB_SYNC_PERIOD": str(distant_period())})
    example = Example(api, namespace, "external-scaler.yaml", address=scaler.address)
    example.reaches(0)
    eventually(lambda: len(scaler.streams), 1)
    # An answer that comes late, as the first does while the client loads, is followed by another decision.
    eventually(lambda: time.monotonic() - scaler.read_at > 2)
    scaler.active = True
    consistently(example.replicas, 0, seconds=2)
    pushed = time.monotonic()
    scaler.push()
    eventually(example.replicas, 1)
    record_property("seconds_to_wake", time.monotonic() - pushed)


async def test_values_are_summed_and_the_metric_furthest_over_its_target_counts(scaler):
    scaler.targets, scaler.values = {"jobs": 10, "rate": 0.5}, {"jobs": [20, 3], "rate": [1.5]}
    async with source(scaler) as reader:
        assert await reader.read(WEB) == 3
        assert await reader.read(WEB, metricName="jobs") == 2.3
        assert await reader.read(WEB, metricName="jobs", value="Raw") == 23
        with fails("set metricName"):
            await reader.read(WEB, value="Raw")


async def test_the_scaler_is_told_the_requesters_own_namespace_and_the_sources_metadata(scaler):
    entries = [{"name": "password", **refs(valueFrom="wrong")}, {"name": "host", "value": "db"}]
    async with source(scaler, metadata=entries) as reader:
        await reader.read(WEB)
        await reader.read(WEB, scaledObjectName="old", metadata={"host": "mine", "queue": "é"})
        with fails("see the scaler's log"):
            await reader.read(WEB, metadata={"broken": ""})
    fixed = {"password": "hunter2-wrong", "host": "db"}
    assert [(each.namespace, each.name, dict(each.metadata)) for each in scaler.asked[:2]] == [
        ("shop", "web", fixed),
        ("shop", "old", fixed | {"queue": "é"}),
    ]


@pytest.mark.parametrize(
    ("targets", "values", "cause"),
    [
        ({}, [1], "no metric"),
        ({"jobs": 10}, [], "no value"),
        ({"jobs": 10}, [5, -1], "negative"),
        ({"jobs": 10}, [math.nan], "NaN"),
        ({"jobs": 0}, [1], "no target"),
        ({"x" * 2**21: 1}, [1], "larger than 64 KiB"),
    ],
)
async def test_a_bad_answer_is_never_zero(scaler, targets, values, cause):
    scaler.targets, scaler.values["jobs"] = targets, values
    async with source(scaler) as reader:
        with fails(cause):
            await reader.read(WEB)


async def test_a_push_counts_in_one_reading_and_only_news_wakes(scaler):
    async with source(scaler) as reader:
        pushes = reader.connection.watch(metric_block("ExternalScaler", push=True, activationThreshold="1"), WEB)
        wake = asyncio.ensure_future(anext(pushes))
        await asyncio.to_thread(eventually, lambda: len(scaler.streams), 1)
        scaler.push()
        await wake
        # No reading followed, as when one fails.
        wake = asyncio.ensure_future(anext(pushes))
        while not (await asyncio.wait([wake], timeout=0.1))[0]:
            scaler.push()
        assert [(await reader.measure(WEB, push=True)).active for _ in range(2)] == [True, False]

        scaler.active = True
        await reader.read(WEB, push=True)
        wake = asyncio.ensure_future(anext(pushes))
        for active in (True, False, True):
            scaler.push(active)
        assert not (await asyncio.wait([wake], timeout=0.5))[0]
        wake.cancel()
        await asyncio.to_thread(eventually, lambda: scaler.streams, [])


async def test_tls_is_verified_both_ways():
    pem = certificate()
    with Scaler(grpc.ssl_server_credentials([(pem, pem)], SECRETS["ca"], require_client_auth=True)) as scaler:
        async with source(scaler, tls=MUTUAL_TLS) as reader:
            await reader.check()
            assert await reader.read(WEB) == 0
        for tls in (None, refs(ca="ca"), refs(cert="cert", key="key")):
            async with source(scaler, tls=tls) as reader:
                with fails("check the address, and tls"):
                    await reader.read(WEB)
