"""Recorded load, replayed through the controller's own decision function."""


class SimulationError(ValueError):
    """Input that cannot be replayed. The message names the cause, and the fix where there is one."""
