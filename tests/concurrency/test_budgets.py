import asyncio
import time

import pytest

from tests.support.fake_time import now, on_fake_time
from trimtab.concurrency.budgets import PanicError, metered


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
