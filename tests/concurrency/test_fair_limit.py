import asyncio
import random

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency.fair_limit import FairLimit


async def hold(limit, tenant, seconds, rank=0):
    """Returns when the slot was granted."""
    async with limit.slot(tenant, rank):
        granted = now()
        await asyncio.sleep(seconds)
    return granted


@on_fake_time
async def test_a_tenant_that_hangs_leaves_room_for_another():
    limit = FairLimit(total=4, per_tenant=2)
    *hung, other = await asyncio.gather(*(hold(limit, "hung", 100) for _ in range(6)), hold(limit, "other", 1))
    assert (hung, other) == ([0, 0, 100, 100, 200, 200], 0)


@on_fake_time
async def test_tenants_take_turns_whoever_came_first():
    limit = FairLimit(total=1, per_tenant=1)
    granted = await asyncio.gather(*(hold(limit, tenant, 1) for tenant in "aaaabbc"))
    assert granted == [0, 1, 4, 6, 2, 5, 3]


@on_fake_time
async def test_the_lowest_rank_goes_first():
    limit = FairLimit(total=1, per_tenant=1)
    assert await asyncio.gather(*(hold(limit, "a", 1, rank) for rank in (2, 2, 1, 0))) == [0, 3, 2, 1]


@pytest.mark.parametrize("seed", range(20))
@on_fake_time
async def test_cancellations_neither_leak_a_slot_nor_pass_the_limit(seed):
    chance, limit, holders = random.Random(seed), FairLimit(total=3, per_tenant=2), []

    async def work(tenant):
        async with asyncio.timeout(chance.randrange(12)), limit.slot(tenant, chance.randrange(2)):
            holders.append(tenant)
            try:
                assert len(holders) <= 3 and holders.count(tenant) <= 2
                await asyncio.sleep(chance.randrange(3))
            finally:
                holders.remove(tenant)

    ends = await asyncio.gather(*(work(chance.choice("abc")) for _ in range(60)), return_exceptions=True)
    assert {type(end) for end in ends} == {type(None), TimeoutError}
    assert (limit.in_use, limit.waiting) == (0, 0)
