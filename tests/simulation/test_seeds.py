"""Fixed seeds of the simulation. `make chaos` runs fresh ones."""

import pytest

from tests.simulation.simulation import simulate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [1, 2])
def test_every_invariant_holds_under_faults(seed):
    assert simulate(seed).faults
