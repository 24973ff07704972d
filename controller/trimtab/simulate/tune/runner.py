"""Many replays, side by side."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.simulate.course import Score
from trimtab.simulate.replay import replay
from trimtab.simulate.trace import Trace
from trimtab.simulate.workload import Workload

Fields = dict[str, Any]


class Scores(NamedTuple):
    fitted: Score
    held_out: Score


Runner = Callable[[Sequence[Fields], Trace], Iterator[Scores]]


@contextmanager
def runner(workload: Workload, split: float, jobs: int) -> Iterator[Runner]:
    if jobs == 1:
        yield lambda specs, trace: map(partial(_scores, trace, workload, split), specs)
        return
    # With the default handler, Ctrl-C ends the workers without a traceback from each.
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    )
    try:
        yield lambda specs, trace: pool.map(partial(_scores, trace, workload, split), specs)
    finally:
        pool.shutdown(cancel_futures=True)


def _scores(trace: Trace, workload: Workload, split: float, fields: Fields) -> Scores:
    done = replay(AutoscalerSpec.model_validate(fields), trace, workload)
    return Scores(done.score(until=split), done.score(after=split))
