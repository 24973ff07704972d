"""Import this before kopf or kubernetes, to keep Google's library out of a controller that has no use for it.

The kubernetes package loads it whenever it is installed, with all of cryptography, for a login of its blocking client,
which we do not use.
"""

import sys
from importlib import import_module

if "google.auth" not in sys.modules:
    # An entry of None makes an import fail.
    sys.modules["google.auth"] = None  # type: ignore[assignment]
    try:
        import_module("kubernetes")
    finally:
        del sys.modules["google.auth"]
