"""How a Job is tied to its JobScaler."""

import hashlib

from trimtab.api import GROUP

SCALER_LABEL = f"{GROUP}/job-scaler"
# A Job's name has at most 63 characters, and ends in a dash and a number.
_LONGEST_PREFIX = 52


def prefix_of(name: str) -> str:
    """The value of a JobScaler's label, which also begins the names of its Jobs."""
    if len(name) <= _LONGEST_PREFIX:
        return name
    return f"{name[: _LONGEST_PREFIX - 9].rstrip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
