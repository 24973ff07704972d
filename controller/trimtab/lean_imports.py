"""Keeps out of the controller's process what it has no use for. That is a third of its start, and of its memory."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec

# Their own modules only import everything below them, such as the blocking client with all its ways to log in.
_LEFT_EMPTY = ("kubernetes", "kubernetes.aio")
# Libraries load these whenever they can: kopf for helpers that we do not call, and structlog for its console.
_OPTIONAL = ("kubernetes.client", "rich")


@contextmanager
def lean_imports() -> Iterator[None]:
    """Import the controller inside this, in a process that does nothing else."""
    # What is imported stays, so a collection would find nothing.
    gc.disable()
    # The search for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    for name in _LEFT_EMPTY:
        if name not in sys.modules and (spec := find_spec(name)):
            package = sys.modules[name] = module_from_spec(spec)
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(sys.modules[parent], child, package)
    from trimtab.api.model import Model

    # Fields' descriptions are for the CRDs. To find them, pydantic parses the source of every model.
    Model.model_config["use_attribute_docstrings"] = False
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
    # An entry of None makes an import fail.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        Model.model_config["use_attribute_docstrings"] = True
        gc.freeze()
        gc.enable()
