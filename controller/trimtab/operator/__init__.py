"""The running controller."""

import trimtab.lean_imports  # noqa: F401
