import asyncio
import time
from collections import Counter

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency.budgets import (
    FREE_BYTES,
    NAMESPACE_BYTES,
    TOTAL_BYTES,
    OverBudgetError,
    PanicError,
    charged_to,
    give_way,
    hold,
    in_turns,
    metered,
)


@pytest.fixture
def burn(monkeypatch):
    """Work that takes the given CPU seconds, and returns when it began."""
    spent = [0.0]
    monkeypatch.setattr(time, "thread_time", lambda: spent[0])

    def burn(seconds):
        spent[0] += seconds
        return now()

    return burn


@on_fake_time
async def test_light_work_does_not_wait(burn):
    assert [await metered("shop", burn, 0.001) for _ in range(5)] == [0] * 5


@on_fake_time
async def test_heavy_work_leaves_the_loop_for_as_long_as_it_took(burn):
    began = await asyncio.gather(*(metered("shop", burn, 0.02) for _ in range(4)))
    assert began == pytest.approx([0, 0.02, 0.04, 0.06])


@on_fake_time
async def test_a_neighbour_waits_for_one_piece_of_a_busy_namespace(burn):
    noise = asyncio.gather(*(metered("noisy", burn, 0.05) for _ in range(100)))
    await asyncio.sleep(1.01)
    assert max(await asyncio.gather(*(metered("shop", burn, 0.0001) for _ in range(20)))) == pytest.approx(1.05)
    await noise


@on_fake_time
async def test_a_caller_that_gives_up_loses_only_its_own_turn(burn):
    await metered("shop", burn, 0.05)
    impatient = asyncio.ensure_future(metered("shop", burn, 1))
    await asyncio.sleep(0.01)
    impatient.cancel()
    assert await metered("shop", burn, 0) == pytest.approx(0.05)


@on_fake_time
async def test_a_panic_becomes_an_ordinary_error():
    class Panic(BaseException):
        pass

    def panic():
        raise Panic

    with pytest.raises(PanicError):
        await metered("shop", panic)
    assert await metered("shop", int, "3") == 3


async def reading(namespace, work):
    with charged_to(namespace):
        return await in_turns(work)


@on_fake_time
async def test_readings_whose_replies_arrive_together_are_decoded_in_turns(burn):
    async def decode(seconds):
        await asyncio.sleep(1)
        return burn(seconds)

    noise = [reading("noisy", decode(0.05)) for _ in range(200)]
    *noisy, neighbour = await asyncio.gather(*noise, reading("shop", decode(0.0001)))
    assert sorted(noisy) == pytest.approx([1 + 0.05 * n for n in range(200)])
    assert neighbour == pytest.approx(1.05)


@on_fake_time
async def test_a_long_loop_gives_way(burn):
    async def long_loop():
        stretches = Counter()
        for _ in range(1000):
            stretches[burn(0.001)] += 0.001
            await give_way()
        return max(stretches.values())

    assert await reading("shop", long_loop()) < 0.02


@on_fake_time
async def test_a_deadline_reaches_a_reading_that_waits_for_its_turn(burn):
    ended = []

    async def work():
        try:
            await asyncio.sleep(1)
        finally:
            ended.append(now())

    asyncio.get_running_loop().call_later(0.5, lambda: ended.append(asyncio.ensure_future(metered("noisy", burn, 5))))
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(2):
            await reading("shop", work())
    assert ended[1] == pytest.approx(2)


class Downloads:
    def __init__(self):
        self.held, self.peak = Counter(), Counter()

    async def get(self, namespace, size, chunk=2**16):
        for _ in range(size // chunk):
            await asyncio.sleep(0.01)
            await hold(chunk)
            self.held[namespace] += chunk
            self.peak |= {namespace: self.held[namespace], "all": self.held.total()}
        self.held[namespace] -= size
        return now()


@on_fake_time
async def test_large_replies_wait_for_their_namespaces_share_and_hold_up_no_other(burn):
    downloads, size = Downloads(), 4 * 2**20
    noise = [reading("noisy", downloads.get("noisy", size)) for _ in range(64)]
    *_, small, neighbour = await asyncio.gather(
        *noise, reading("noisy", downloads.get("noisy", FREE_BYTES)), reading("shop", downloads.get("shop", size))
    )
    assert downloads.peak["noisy"] <= NAMESPACE_BYTES + size
    assert (small, neighbour) == pytest.approx((0.01, 0.64))


@on_fake_time
async def test_many_namespaces_share_the_total(burn):
    downloads, size = Downloads(), 4 * 2**20
    await asyncio.gather(*(reading(f"n{n % 10}", downloads.get(f"n{n % 10}", size, 2**18)) for n in range(100)))
    assert downloads.peak["all"] <= TOTAL_BYTES + 10 * size


@on_fake_time
async def test_one_reading_cannot_hold_more_than_a_namespace_may(burn):
    with pytest.raises(OverBudgetError, match="32 MiB"):
        await reading("shop", Downloads().get("shop", 2 * NAMESPACE_BYTES))
    await reading("shop", Downloads().get("shop", NAMESPACE_BYTES))
