"""From offsets to a lag, and from a lag to a proposal."""

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from tests.autoscaler.forecast.rig import HOUR, MINUTE, MONDAY, Rig, bursts, forecasting
from tests.sources.queues.support import metric_spec
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.metrics import MetricSpec
from trimtab.decide import narrate
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.proposal import Basis, Situation
from trimtab.decide.propose import propose_whole_workload
from trimtab.sources.kinds.kafka import NO_OFFSET, Offsets, empty_offsets, group_lag, measure


def metric(**fields):
    return MetricSpec.model_validate(metric_spec("Kafka", topic="jobs", group="workers", **fields))


@pytest.mark.parametrize(
    ("partitions", "earliest", "latest"),
    [
        pytest.param([(0, 10, 10), (5, 9, 9), (0, 0, 0)], 0, 0, id="caught up"),
        pytest.param([(0, 10, 0), (5, 9, 5)], 14, 14, id="at the start"),
        pytest.param([(0, 10, 7), (100, 120, NO_OFFSET)], 23, 3, id="one never committed"),
        pytest.param([(0, 10, 10), (0, 0, NO_OFFSET), (0, 0, NO_OFFSET)], 0, 1, id="two never used"),
        pytest.param([(100, 120, 40)], 20, 20, id="behind retention"),
        pytest.param([(1000, 501_000, 900)] * 6, 3_000_000, 3_000_000, id="far behind retention"),
        pytest.param([(120, 120, 40)], 0, 1, id="all expired"),
        pytest.param([(0, 5, 900), (0, 10, 6)], 9, 4, id="past the end of a topic made anew"),
        pytest.param([(3, 8, NO_OFFSET)], 5, 1, id="a new group"),
    ],
)
def test_lag(partitions, earliest, latest):
    offsets = [Offsets(*each) for each in partitions]
    lags = [
        group_lag(offsets, metric(offsetReset=reset, allowMissingGroup=True).block) for reset in ("Earliest", "Latest")
    ]
    assert lags == [earliest, latest]


@pytest.mark.parametrize("reset", ["Earliest", "Latest"])
def test_partitions_with_no_offset_can_be_left_out(reset):
    block = metric(offsetReset=reset, allowMissingGroup=True, excludeUncommitted=True).block
    assert group_lag([Offsets(0, 9, NO_OFFSET)], block) == 0
    assert group_lag([Offsets(0, 9, NO_OFFSET), Offsets(0, 9, 5)], block) == 4


def test_the_limit_can_be_the_partitions_with_lag():
    block, busy, idle = metric(limitToPartitionsWithLag=True).block, Offsets(0, 90, 0), Offsets(0, 9, 9)
    assert measure([busy, busy, idle], [], block)[:2] == (180, 2)
    assert measure([busy, busy, idle], [busy], block)[:2] == (90, 1)
    assert measure([idle], [], block)[:2] == (0, None)


@pytest.mark.parametrize(("lag", "replicas"), [(0, 1), (10, 1), (11, 2), (31, 4), (41, 6), (61, 12), (900, 12)])
def test_an_even_share_of_12_partitions(lag, replicas):
    measured = measure([Offsets(0, lag, 0), *[Offsets(0, 0, 0)] * 11], [], metric(evenPartitions=True).block)
    assert (measured.value, measured.active) == (replicas * 10, lag > 0)


def test_readings_that_depend_on_a_threshold_are_shared_only_with_the_same_one():
    for fields, is_shared in [({}, True), ({"evenPartitions": True}, False), ({"excludePersistentLag": True}, False)]:
        one, other = (metric(**fields, activationThreshold=each).block.measures for each in ("1", "2"))
        assert (one == other) == is_shared


def batch(first, count, producer, marker=False):
    builder = DefaultRecordBatchBuilder(2, 0, True, producer, 0, 0, 2**20)
    for offset in range(count):
        builder.append(offset, 0, None, b"x", [])
    built = builder.build()
    # A producer sets neither the first offset nor the control bit.
    built[:8], built[22] = first.to_bytes(8), built[22] | (0x20 if marker else 0)
    return bytes(built)


def test_markers_and_aborted_messages_are_empty_offsets():
    log = b"".join([batch(10, 3, 7), batch(13, 2, 8), batch(15, 1, 7, True), batch(16, 4, 7), batch(20, 1, 7, True)])
    assert empty_offsets(log, [], 10, 21) == 2
    assert empty_offsets(log, [(7, 10)], 11, 21) == 2 + 2
    assert empty_offsets(log, [(7, 16)], 10, 20) == 1 + 4
    assert empty_offsets(log[:-30], [], 10, 21) == 1


@pytest.mark.parametrize(
    ("current", "lag", "partitions", "replicas", "basis"),
    [
        (2, 500, 6, 6, Basis.PARTITIONS),
        (0, 500, 6, 6, Basis.PARTITIONS),
        (10, 500, 6, 6, Basis.PARTITIONS),
        (10, 100, 6, 6, Basis.PARTITIONS),
        (2, 60, 6, 6, Basis.TOTAL),
        (2, 500, None, 50, Basis.TOTAL),
        (2, 0, 6, 0, Basis.INACTIVE),
    ],
)
def test_a_proposal_stops_at_the_partitions(current, lag, partitions, replicas, basis):
    target = {"kind": "Deployment", "name": "web", "apiVersion": "apps/v1"}
    spec = AutoscalerSpec(scale_target_ref=target, min_replicas=0, max_replicas=100, metrics=[metric()])
    sample = Sample(lag * 1000, 0, partitions=partitions)
    proposal = propose_whole_workload(metric(), sample, Situation(0, spec, Observation(current, [sample])))
    assert (proposal.replicas, proposal.basis) == (replicas, basis)


@pytest.mark.parametrize(
    ("partitions", "words"), [(6, "asks for 6, one for each partition"), (40, "asks for 10"), (None, "asks for 10")]
)
def test_a_forecast_stops_at_the_partitions(partitions, words):
    class Topic(Rig):
        def observe(self):
            return Observation(
                self.replicas, [Sample(int(self.load(self.now)) * 1000, self.now, partitions=partitions)]
            )

    rig = Topic(forecasting(metric().to_json()), bursts(HOUR, 0, 10 * MINUTE), MONDAY - 3 * MINUTE, 8 * HOUR)
    assert rig.step() == min(10, partitions or 10)
    assert narrate.summary(rig.decision).endswith(words)
