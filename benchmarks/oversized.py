"""What oversized input costs the loop: `python -m benchmarks.oversized [WORDS OF A CASE]`.

Each case has a process of its own, in which 16 Autoscalers of one namespace read at once from a server on loopback.
"""

import asyncio
import gc
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import psutil
import uvloop

from tests.sources.oversized import CASES, GAUGE, Case, http, reader_of, serve
from trimtab.decide.observation import Failure
from trimtab.sources.interface import load

READERS = 16
FLEET = "5,000 pods that answer in 0.1 s"
CASES = CASES | {FLEET: Case("PodScrape", GAUGE, lambda: http(b"other 1\n" * 2000 + b"jobs 1\n"), None)}


def run_server(name, port):
    async def run():
        server = await serve(CASES[name].reply(), 0.1)
        port.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    uvloop.run(run())


async def measure(name, port):
    case, process = CASES[name], psutil.Process()
    await load("Prometheus" if case.kind == "PrometheusPods" else case.kind)
    async with reader_of(case, port, 10, 5000 if name == FLEET else 16) as read:
        # As the controller sets it.
        gc.freeze()
        gc.set_threshold(30_000, 10, 10)
        # In CPU time, so that other programs on the machine do not count.
        ticks, sizes, began = [], [], time.monotonic()

        def tick():
            ticks.append(time.thread_time())
            if len(ticks) % 10 == 1:
                sizes.append(process.memory_info().rss)
            asyncio.get_running_loop().call_later(0.001, tick)

        tick()
        readings = await asyncio.gather(*(read() for _ in range(1 if name == FLEET else READERS)))
        tick()
        seconds, cpu = time.monotonic() - began, ticks[-1] - ticks[0]
        longest = max(later - earlier for earlier, later in pairwise(ticks))
    outcomes = Counter(
        "failed" if isinstance(each, Failure) else "read"
        for reading in readings
        for each in (reading.values() if isinstance(reading, Mapping) and case.kind == "PodScrape" else [reading])
    )
    stall, growth = longest * 1000, (max(sizes) - sizes[0]) / 2**20
    outcome = ", ".join(f"{count:,} {word}" for word, count in outcomes.items())
    print(f"| {name} | {stall:.0f} | {growth:.0f} | {seconds:.1f} | {cpu:.1f} | {outcome} |")


def run_case(name, port):
    uvloop.run(measure(name, port))


def main():
    print(
        "| Input | Longest stall, ms | MiB | Seconds | CPU seconds | Outcome |\n|---|---|---|---|---|---|", flush=True
    )
    for name in (name for name in CASES if " ".join(sys.argv[1:]) in name):
        ours, theirs = multiprocessing.Pipe()
        server = multiprocessing.Process(target=run_server, args=(name, theirs))
        server.start()
        try:
            client = multiprocessing.Process(target=run_case, args=(name, ours.recv()))
            client.start()
            client.join()
        finally:
            server.kill()


if __name__ == "__main__":
    main()
