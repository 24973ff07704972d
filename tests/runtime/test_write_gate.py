import asyncio

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.runtime.write_gate import BURST_WRITES, LONGEST_BURST, SLOW_WRITE, WRITES_PER_NAMESPACE, Urgency, WriteGate


def new_gate(**options):
    return WriteGate(lambda: 1, None, **options)


async def write(gate, urgency, namespace="shop", seconds=0):
    """Returns when its turn came."""
    async with gate.slot(urgency, namespace):
        began = now()
        await asyncio.sleep(seconds)
    return began


@on_fake_time
async def test_scale_ups_go_first_and_a_cancelled_writer_loses_no_slot():
    gate, order = new_gate(slots=1), []

    async def note(urgency):
        async with gate.slot(urgency, "shop"):
            order.append(urgency)

    async with gate.slot(Urgency.REFRESH, "shop"):
        writers = {urgency: asyncio.create_task(note(urgency)) for urgency in reversed(Urgency)}
        granted_then_cancelled = writers.pop(Urgency.SCALE_UP)
        writers[Urgency.SCALE_UP] = asyncio.create_task(note(Urgency.SCALE_UP))
        await asyncio.sleep(0)
        writers.pop(Urgency.STATUS).cancel()
    granted_then_cancelled.cancel()
    await asyncio.gather(*writers.values())
    assert order == [Urgency.SCALE_UP, Urgency.SCALE_DOWN, Urgency.EVENT, Urgency.REFRESH]


@pytest.mark.parametrize("namespaces", [1, 5])
@on_fake_time
async def test_scale_ups_that_hang_hold_up_no_other_namespace_and_no_status(namespaces):
    gate = new_gate()
    hung = [asyncio.create_task(write(gate, Urgency.SCALE_UP, f"hung-{n % namespaces}", 10)) for n in range(1000)]
    await asyncio.sleep(0.1)
    others = [(Urgency.SCALE_DOWN, "other"), (Urgency.STATUS, "other"), (Urgency.STATUS, "hung-0")]
    assert max(await asyncio.gather(*(write(gate, *each) for each in others))) <= 2 * SLOW_WRITE
    assert sum(began < 10 for began in await asyncio.gather(*hung)) == namespaces * WRITES_PER_NAMESPACE


@pytest.mark.parametrize(
    ("per_second", "seconds", "ended", "namespace", "held_back"),
    [
        (BURST_WRITES // 2, 5, False, "shop", False),
        (2 * BURST_WRITES, 5, False, "shop", True),
        (2 * BURST_WRITES, 5, False, "bystander", False),
        (2 * BURST_WRITES, 5, True, "shop", False),
        (2 * BURST_WRITES, LONGEST_BURST + 5, False, "shop", False),
    ],
)
@on_fake_time
async def test_a_burst_of_scale_writes_delays_their_statuses_for_a_while(
    per_second, seconds, ended, namespace, held_back
):
    gate = new_gate()
    for _ in range(per_second * seconds):
        await asyncio.sleep(1 / per_second)
        await write(gate, Urgency.SCALE_UP)
    if ended:
        gate.end_burst()
    asked = now()
    assert (await write(gate, Urgency.STATUS, namespace) > asked) is held_back
