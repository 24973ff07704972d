"""Reads KEDA's objects, and what has become of them."""

from collections.abc import Sequence
from contextlib import suppress

from trimtab.api.keda import KEDA_GROUP, NOT_SERVED_REASON
from trimtab.cli.kubectl import Kubectl, KubectlError
from trimtab.fleetview.assessment import Assessment, Json
from trimtab.fleetview.keda import Served, pair_up

SCALED = f"scaledobjects.{KEDA_GROUP},scaledjobs.{KEDA_GROUP}"


def read_served(kubectl: Kubectl, objects: list[Json], scalers: Sequence[Assessment]) -> list[Served]:
    pairs = pair_up(objects, scalers, ())
    if not all(each.scaler for each in pairs):
        with suppress(KubectlError):
            events = kubectl.get_by_field("events", f"reason={NOT_SERVED_REASON}")["items"]
            return pair_up(objects, scalers, events)
    return pairs
