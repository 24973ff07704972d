"""Feeds `Rhythm` with the replies about one workload's pods, and sends the probes that it asks for."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from trimtab.sources.fetch_plan import Want
from trimtab.sources.rhythm import Renewals, Rhythm

# By pod. Kubernetes writes every time in UTC and in whole seconds, so that the text sorts as the time does.
Timestamps = Mapping[str, str]
# A workload that is fetched less often than this gives way to another.
_WITNESS_OVERDUE = 8.0


class RhythmWatch:
    """Times are the event loop's. `probe` fetches one workload's samples, and returns none if that fails."""

    def __init__(self, probe: Callable[[Want], Awaitable[Timestamps]]) -> None:
        self._probe, self._rhythm = probe, Rhythm()
        # The workload whose samples stand for all, and the last one whose probe came back empty.
        self._witness: Want | None = None
        self._silent: Want | None = None
        self._witnessed_at = self._sent = 0.0
        self._timestamps: Timestamps = {}
        self._timer: asyncio.TimerHandle | None = None
        self._probing: asyncio.Task[None] | None = None

    @property
    def renewals(self) -> Renewals | None:
        return self._rhythm.renewals

    def note(self, wants: Sequence[Want], sent: float, timestamps: Callable[[str], Timestamps]) -> None:
        """Call with each reply to an ordinary request. `timestamps` gives those that it holds for a namespace."""
        self._rhythm.count_request()
        witness = next((want for want in wants if _same_pods(want, self._witness)), None)
        if witness is None and (self._witness is None or sent - self._witnessed_at > _WITNESS_OVERDUE):
            # Few pods make a cheap probe, but one alone sometimes keeps its timestamp through a renewal.
            witness = min(wants, key=lambda want: (_same_pods(want, self._silent), want.pods < 2, want.pods))
        if witness:
            self._witness, self._witnessed_at = witness, sent
            self._compare(sent, timestamps(witness.namespace))
            self._plan_probe()

    def close(self) -> None:
        for pending in (self._timer, self._probing):
            if pending:
                pending.cancel()

    def _compare(self, sent: float, timestamps: Timestamps) -> None:
        if sent < self._sent or not timestamps:
            return
        pairs = [(self._timestamps[pod], taken) for pod, taken in timestamps.items() if pod in self._timestamps]
        self._sent, self._timestamps = sent, timestamps
        if any(new < old for old, new in pairs):
            # Another replica has answered, with a rhythm of its own. While they take turns, there is none to learn.
            self._rhythm = Rhythm()
        self._rhythm.observe(sent, asyncio.get_running_loop().time(), changed=any(new > old for old, new in pairs))

    def _plan_probe(self) -> None:
        loop = asyncio.get_running_loop()
        if self._timer:
            self._timer.cancel()
        if not self._probing and (at := self._rhythm.next_probe(loop.time())) is not None:
            self._timer = loop.call_at(at, self._start_probe)

    def _start_probe(self) -> None:
        if self._witness:
            self._rhythm.count_probe()
            self._probing = asyncio.create_task(self._run_probe(self._witness))

    async def _run_probe(self, witness: Want) -> None:
        sent = asyncio.get_running_loop().time()
        try:
            timestamps = await self._probe(witness)
        finally:
            self._probing = None
        if timestamps:
            self._compare(sent, timestamps)
            self._plan_probe()
        else:
            self._witness, self._silent = None, witness


def _same_pods(want: Want, other: Want | None) -> bool:
    return other is not None and (want.namespace, want.selector) == (other.namespace, other.selector)
