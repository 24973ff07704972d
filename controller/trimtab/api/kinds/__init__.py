"""Every kind of source, by type. Each module here declares one, with its models, and imports no I/O library."""

from importlib import import_module
from pkgutil import iter_modules

from trimtab.api.kind import Kind

_found: list[Kind] = [import_module(f"{__name__}.{each.name}").KIND for each in iter_modules(__path__)]
KINDS = {kind.type: kind for kind in _found}
QUEUE_TYPES = {kind.type for kind in _found if kind.is_queue}


def is_query(metric_type: str) -> bool:
    """Of a whole-workload metric: whether only its author knows what it counts."""
    return metric_type not in QUEUE_TYPES and metric_type != "Cron"
