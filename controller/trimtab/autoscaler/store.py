"""All Autoscalers, by name and by target."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec
from pydantic import ValidationError

from trimtab.api import GROUP, VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.model import describe_errors
from trimtab.api.selector import Selector
from trimtab.api.status import AutoscalerStatus
from trimtab.concurrency.work_queue import Key
from trimtab.kube.client import Client
from trimtab.kube.discovery import Resource
from trimtab.kube.store import Body, Store, Stored
from trimtab.kube.targets import TargetKey

AUTOSCALERS = Resource(GROUP, VERSION, "autoscalers", "Autoscaler")


class ParsedSpec(NamedTuple):
    """The target and the mode are known even for an Autoscaler that is invalid or not ours, since it can be a rival."""

    target: TargetKey
    active: bool
    valid: AutoscalerSpec | None = None
    error: str = ""


Autoscaler = Stored[ParsedSpec]


class AutoscalerStore(Store[ParsedSpec]):
    def __init__(self, client: Client, namespaces: Sequence[str], shard: Selector) -> None:
        super().__init__(client, AUTOSCALERS, namespaces, shard, _parse)
        self._by_target: dict[TargetKey, list[Key]] = {}
        self._ours_by_kind: Counter[tuple[str, str]] = Counter()
        self.listeners.append(self._reindex)

    def targeting(self, target: TargetKey) -> list[Key]:
        return self._by_target.get(target, [])

    def target_kinds(self) -> list[tuple[str, str]]:
        """The groups and kinds that our Autoscalers target."""
        return list(self._ours_by_kind)

    def elder_of(self, autoscaler: Autoscaler) -> Key | None:
        """The Active Autoscaler with a better right to the same target. Names break a tie in age."""
        sharing = self._by_target[autoscaler.spec.target]
        if len(sharing) == 1:
            return None
        _, eldest = min((each.created, each.key) for each in map(self.get, sharing) if each and each.spec.active)
        return None if eldest == autoscaler.key else eldest

    def _reindex(self, key: Key, old: Autoscaler | None, new: Autoscaler | None) -> None:
        if old and (others := [each for each in self._by_target.pop(old.spec.target) if each != key]):
            self._by_target[old.spec.target] = others
        if new:
            self._by_target.setdefault(new.spec.target, []).append(key)
        self._ours_by_kind += _kinds_of(new)
        self._ours_by_kind -= _kinds_of(old)


def _kinds_of(autoscaler: Autoscaler | None) -> Counter[tuple[str, str]]:
    target = autoscaler.spec.target if autoscaler and autoscaler.ours else None
    return Counter([(target.group, target.kind)] if target else [])


def status_of(autoscaler: Autoscaler) -> AutoscalerStatus:
    """The status, less any part that cannot be read."""
    try:
        return AutoscalerStatus.model_validate_json(autoscaler.status_json, extra="ignore")
    except ValidationError as error:
        if not error.errors()[0]["loc"]:  # it is nested too deep to be read at all
            return AutoscalerStatus()
        unreadable = {fault["loc"][0] for fault in error.errors()}
        readable = {k: v for k, v in msgspec.json.decode(autoscaler.status_json).items() if k not in unreadable}
        return AutoscalerStatus.model_validate(readable, extra="ignore")


def _parse(body: Body, ours: bool) -> ParsedSpec:
    metadata, spec = body["metadata"], body.get("spec") or {}
    reference = spec.get("scaleTargetRef") or {}
    group = reference.get("apiVersion", "").rpartition("/")[0]
    target = TargetKey(metadata["namespace"], group, reference.get("kind", "").lower(), reference.get("name", ""))
    active = "deletionTimestamp" not in metadata and spec.get("mode", "Active") == "Active"
    try:
        return ParsedSpec(target, active, _validate(spec) if ours else None)
    except ValidationError as error:
        return ParsedSpec(target, active, error=describe_errors(error, "spec"))


def _validate(spec: Body) -> AutoscalerSpec:
    """Most of a fleet is made from a few templates, so equal parts of specs are kept once."""
    parsed = AutoscalerSpec.model_validate(spec)
    with suppress(TypeError):  # a metric with matchLabels cannot be hashed
        parsed = parsed.model_copy(update={"metrics": _shared(parsed.metrics), "behavior": _shared(parsed.behavior)})
    return parsed


@lru_cache(maxsize=256)
def _shared(part: Hashable) -> Hashable:
    return part
