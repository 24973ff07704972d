"""The simulation can fail: each of these faults is put into the controller, and must be found. It once had most."""

import pytest

from tests.simulation.faults import Faults
from tests.simulation.fleet import Fleet
from tests.simulation.invariants import Violation
from tests.simulation.simulation import simulate
from trimtab.autoscaler.reconciler import _Reconcile
from trimtab.jobs.cache import Jobs
from trimtab.kube.client import Client
from trimtab.kube.lease import Lease
from trimtab.runtime.control_loop import ControlLoop, Due
from trimtab.sources.network.rationing import _Allowance

pytestmark = pytest.mark.slow


def lease_gap(patch):
    """What falls due without the Lease is dropped until the next term, and a lapse during a renewal begins none."""
    campaign, follow_term, work_on = Lease._campaign, ControlLoop._follow_term, ControlLoop._work_on

    async def campaign_unaware(lease):
        lease._note_if_lost()
        lease._note_if_lost = lambda: None
        try:
            await campaign(lease)
        finally:
            del lease._note_if_lost

    async def work_or_drop(loop, key):
        if loop._runtime.leading():
            await work_on(loop, key)

    patch.setattr(Lease, "_campaign", campaign_unaware)
    patch.setattr(ControlLoop, "_follow_term", lambda loop: follow_term(loop) or True)
    patch.setattr(ControlLoop, "_work_on", work_or_drop)
    # There was neither a resync, nor a probe that could tell.
    patch.setattr(ControlLoop, "_resync", lambda loop: None)
    patch.setattr(ControlLoop, "fault", lambda loop, limit: None)


def lost_timer(patch):
    """An Autoscaler that goes to rest forgets when its schedule opens."""
    rest = _Reconcile._rest

    def rest_without_timer(reconcile, *args):
        return rest(reconcile, *args) and Due(reconcile._next_tick + 120 + 2 * reconcile._period)

    patch.setattr(_Reconcile, "_rest", rest_without_timer)


def phantom_jobs(patch):
    """Jobs that came and went while the watch was away are expected for ever."""
    patch.setattr(Jobs, "watch_is_behind", lambda jobs, key: False)


def unnoticed_restore(patch):
    """Watches carry on from a version in the future."""
    patch.setattr(Client, "note_restore", lambda client: None)
    patch.setattr("trimtab.kube.cache._QUICKEST_RESTORE", 3600)


def ignored_pause(patch):
    """A refusal for too many requests counts as any other failure."""
    patch.setattr(_Allowance, "note", lambda allowance, reply, now: False)


COUNTS = "every count is what a plain loop gives"
# The invariant that each must break. To be quick about it, the seeds draw on only a few faults and edits.
MUTATIONS = {
    lease_gap: (COUNTS, [Faults.stall], [Fleet.crash_pods], [6]),
    lost_timer: (COUNTS, [], [Fleet.schedule_a_floor], [3]),
    phantom_jobs: ("work gets its Jobs", [Faults.silence_watches], [Fleet.crash_pods], [13]),
    unnoticed_restore: ("no freeze is crossed", [Faults.restore_etcd], [Fleet.freeze], [2]),
    ignored_pause: ("no request is sent during a pause", [], [Fleet.fail_a_source], [0]),
}


def broken_invariant(mutation, seed):
    _, faults, edits, _ = MUTATIONS[mutation]
    with pytest.MonkeyPatch.context() as patch:
        mutation(patch)
        try:
            simulate(seed, faults=faults, edits=edits)
        except Violation as violation:
            return violation.invariant
    return None


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_the_simulation_finds(mutation):
    invariant, faults, edits, likely_seeds = MUTATIONS[mutation]
    # A change to the controller or the fleet may spoil the seeds that used to find it.
    seeds = (seed for seed in (*likely_seeds, *range(60)) if broken_invariant(mutation, seed) == invariant)
    finder = next(seeds, None)
    assert finder is not None
    # It is the mutation that the seed has found.
    simulate(finder, faults=faults, edits=edits)
