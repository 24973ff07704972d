"""The running controller."""

import trimtab.import_kubernetes  # noqa: F401
