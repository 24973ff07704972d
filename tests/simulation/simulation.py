"""One seed, from start to end."""

from collections import Counter
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from tests.simulation.faults import Faults
from tests.simulation.fleet import Fleet
from tests.simulation.invariants import Invariants, Violation
from tests.simulation.loop import BOOT
from tests.simulation.metrics import FIRST_SAMPLES, RESOLUTION
from tests.simulation.truth import Truth
from tests.simulation.world import SETTINGS, World
from trimtab.autoscaler import reconciler
from trimtab.kube import cache
from trimtab.sources.metric_sources.keda_trust import KedaTrust
from trimtab.sources.metrics_apis.rhythm import Renewals, RhythmWatch

MINUTES = 30
# Two ways to the same decision may differ by a few requests.
_SAME_MOMENT = 0.1


class Run(NamedTuple):
    log: list[str]
    # By namespace and name: each (time, count) that a controller set.
    changes: dict
    faults: Counter
    judged: Counter


def simulate(seed, minutes=MINUTES, *, faults=None, edits=None, on_end=lambda world: None):
    """Raises a Violation. `on_end` gets the world either way. By default the seed chooses the faults and the edits."""
    # In half the seeds a listing has many pages, as in a large cluster.
    with World(seed) as world, patch.object(cache, "_FIRST_PAGE", 2 if seed % 2 else cache._FIRST_PAGE):
        truth = Truth(world)
        invariants = Invariants(world, truth)
        fleet, random = Fleet(world, truth, invariants, Random(f"fleet {seed}"), edits), Random(f"faults {seed}")

        def start_controller():
            replica = world.start_controller(keda=SETTINGS.keda if fleet.serves_keda else KedaTrust())
            replica.skew = random.choice([0, 0, 1.5, -40, 3600])

        start_controller()
        counts = Counter()
        if faults != []:
            world.loop.later(random.uniform(0, 5), start_controller)
            counts = Faults(world, truth, invariants, random, start_controller, faults).counts
        try:
            world.run(minutes * 60)
        except AssertionError as error:
            error.add_note(f"The seed was {seed}.")
            raise
        finally:
            on_end(world)
        return Run(world.log, invariants.changes, counts, invariants.judged)


def compare_with_plain_loop(seed, minutes=MINUTES, **options):
    """With no faults, the controller must do just what it does when it reconciles everything at every period."""
    # Both are told when metrics-server renews its samples. Each would learn that in its own time.
    with patch.object(RhythmWatch, "renewals", Renewals(BOOT + FIRST_SAMPLES + 0.2, RESOLUTION)):
        with patch.object(reconciler._Reconcile, "_rest", lambda *args: None):
            plain = simulate(seed, minutes, faults=[], **options)
        run = simulate(seed, minutes, faults=[], **options)
    for key in plain.changes | run.changes:
        expected, made = ([*each.changes[key], (minutes * 60, None)] for each in (plain, run))
        for (then, wanted), (time, count) in zip(expected, made, strict=False):
            run.judged["a shortcut changes nothing"] += 1
            if count != wanted or abs(time - then) > _SAME_MOMENT:
                details = f"{key} went to {count} at {time:.3f}, and with a plain loop to {wanted} at {then:.3f}"
                raise Violation("a shortcut changes nothing", details)
    return run
