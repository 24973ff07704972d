"""Each module here has `TRIGGERS`: by type of KEDA trigger, the unit that makes it an entry of `metrics`."""

from collections.abc import Callable
from difflib import get_close_matches
from importlib import import_module
from pkgutil import iter_modules

from trimtab.keda.translate.trigger import Trigger
from trimtab.manifests.draft import Json
from trimtab.manifests.manifest import ManifestError

Unit = Callable[[Trigger], Json]

UNITS: dict[str, Unit] = {
    trigger_type: unit
    for module in iter_modules(__path__)
    for trigger_type, unit in import_module(f"{__name__}.{module.name}").TRIGGERS.items()
}
PER_POD = {"cpu", "memory"}
FROM_SOURCES = UNITS.keys() - PER_POD - {"cron"}


def convert_triggers(triggers: list[Trigger], *, cache_seconds: int | None = None, apart: bool = False) -> list[Json]:
    """Adds them to the draft, or raises the faults of all. Returns the blocks of the metrics that have a source.

    Cron triggers share one metric, whose value is the largest of theirs, unless they are to be kept `apart`.
    """
    blocks, faults, shared_cron = [], [], None
    for trigger in triggers:
        try:
            entry = _convert_trigger(trigger)
        except ManifestError as error:
            faults.append(str(error))
            continue
        if trigger.spec.type in FROM_SOURCES:
            blocks += [block for key, block in entry.items() if key != "type"]
            is_cached = trigger.spec.use_cached_metrics and "sourceRef" in blocks[-1]
            blocks[-1]["cacheSeconds"] = cache_seconds if is_cached else None
        elif "cron" in entry and not (apart or trigger.is_input):
            if shared_cron:
                shared_cron["windows"] += entry["cron"]["windows"]
                continue
            shared_cron = entry["cron"]
        trigger.draft.spec["metrics"].append({"name": trigger.spec.name, **entry} if trigger.is_input else entry)
    if faults:
        raise ManifestError("\n".join(faults))
    return blocks


def _convert_trigger(trigger: Trigger) -> Json:
    kind = trigger.spec.type
    if kind in UNITS:
        entry = UNITS[kind](trigger)
        trigger.remark_on_unread_keys()
        return entry
    if meant := get_close_matches(kind[:80].lower(), UNITS, n=1, cutoff=0.85):
        raise trigger.error("type", f"unknown trigger; did you mean {meant[0]}?")
    raise trigger.error(
        "type",
        f"{kind} triggers cannot be converted; if Prometheus, a web page or an external scaler has the same figure,"
        " use a prometheus, metrics-api or external trigger",
    )
