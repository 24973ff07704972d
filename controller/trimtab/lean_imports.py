"""Import this first, to keep libraries out of a controller that has no use for them.

Whenever they are installed, kubernetes loads Google's library, with all of cryptography, for a login of its blocking
client, and structlog loads rich for its console. We use neither.
"""

import sys
from importlib import import_module

for library, unused in (("kubernetes", "google.auth"), ("structlog", "rich")):
    if unused not in sys.modules:
        # An entry of None makes an import fail.
        sys.modules[unused] = None  # type: ignore[assignment]
        try:
            import_module(library)
        finally:
            del sys.modules[unused]
