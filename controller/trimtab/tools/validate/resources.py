"""Trimtab's resources, as api/crd.py lists them."""

from functools import cache
from typing import NamedTuple

from trimtab.api import crd
from trimtab.api.model import Model


class Resource(NamedTuple):
    spec: type[Model]
    schema: crd.Schema


@cache
def resources() -> dict[str, Resource]:
    """By kind. The model of a kind's spec is the class <Kind>Spec."""
    found = {}
    for definition in crd.definitions():
        kind, (version,) = definition["spec"]["names"]["kind"], definition["spec"]["versions"]
        found[kind] = Resource(getattr(crd, f"{kind}Spec"), version["schema"]["openAPIV3Schema"])
    return found
