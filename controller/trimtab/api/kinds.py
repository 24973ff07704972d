"""Every kind of source, by type: one for each package under trimtab.sources.kinds."""

from importlib import import_module
from pkgutil import iter_modules

from trimtab.api.kind import Kind

_HOME = "trimtab.sources.kinds"
_found: list[Kind] = [
    import_module(f"{_HOME}.{each.name}").KIND for each in iter_modules(import_module(_HOME).__path__)
]
KINDS = {kind.type: kind for kind in _found}
