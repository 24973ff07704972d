"""A source's push streams, on a fake clock."""

import asyncio

from tests.support.fake_time import now, on_fake_time
from trimtab.sources.interface import Requester
from trimtab.sources.metric_sources.watches import Watches


class Rig:
    def __init__(self):
        self.news, self.woken, self.forgotten, self.opened_at, self.open = asyncio.Queue(), [], [], [], 0
        self.watches, self.reads_when_woken = Watches(self.forgotten.append), False

    def read(self, seconds=0):
        read = asyncio.ensure_future(asyncio.sleep(seconds))
        self.watches.renew("question", Requester("a", "web", wake=self._wake), read, self._stream)

    def _wake(self):
        self.woken.append(now())
        if self.reads_when_woken:
            self.read()

    async def _stream(self):
        self.opened_at.append(now())
        self.open += 1
        try:
            while await self.news.get():
                yield
            raise OSError
        finally:
            self.open -= 1


@on_fake_time
async def test_a_push_drops_the_shared_answer_and_wakes_the_requester_once_its_read_has_ended():
    rig = Rig()
    rig.read()
    await asyncio.sleep(1)
    rig.news.put_nowait(True)
    await asyncio.sleep(1)
    rig.read(seconds=3)
    rig.news.put_nowait(True)
    await asyncio.sleep(10)
    assert (rig.woken, rig.forgotten, rig.opened_at) == ([1, 5], ["question"] * 2, [0])


@on_fake_time
async def test_a_stream_that_keeps_breaking_is_opened_again_ever_more_slowly():
    rig = Rig()
    for _ in range(7):
        rig.news.put_nowait(False)
    rig.read()
    await asyncio.sleep(50)
    assert rig.opened_at == [0, 0.5, 1.5, 3.5, 7.5, 15.5, 30.5, 45.5]


@on_fake_time
async def test_a_stream_lasts_while_its_requester_does_however_long_its_period():
    rig = Rig()
    rig.reads_when_woken = True
    rig.read()
    await asyncio.sleep(3600)
    assert (rig.open, rig.opened_at) == (1, [0])
    rig.reads_when_woken = False
    await asyncio.sleep(150)
    assert rig.open == 0


@on_fake_time
async def test_when_the_connection_goes_the_requester_is_woken_to_open_another_stream():
    rig = Rig()
    rig.reads_when_woken = True
    rig.read()
    await asyncio.sleep(1)
    rig.watches.end_all()
    await asyncio.sleep(1)
    assert (rig.open, rig.opened_at) == (1, [0, 1])
