"""A trigger's MetricSource: which namespace it goes in, and how it names its settings and credentials."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from trimtab.api.connection import CREDENTIALS_LABEL
from trimtab.api.metric_source import LONGEST_TIMEOUT
from trimtab.api.model import describe_errors
from trimtab.keda.translate.authentication import CLUSTER_KIND
from trimtab.keda.translate.trigger import Trigger
from trimtab.keda.translate.values import Composed, Credential, Reference, pieces_of
from trimtab.manifests.draft import Json
from trimtab.manifests.sources import Source
from trimtab.sources.metrics_apis import parse_duration

_ADDRESSES = ("url", "host", "address", "addresses", "bootstrapServers")
_SHORT_HOST = re.compile(r"(?:[a-z]+://)?([-A-Za-z0-9]+)(?::[0-9]+)?(?:/.*)?")
_WITH_TIMEOUT, _DEFAULT_TIMEOUT = ("prometheus", "metrics-api", "rabbitmq", "datadog"), 10
_LENDS_IDENTITY = ("useControllerIdentity", "azureIdentity")


def source_ref(trigger: Trigger, source_type: str, block: Json) -> Json:
    """Adds the MetricSource to the output, and refers to it.

    In `block`, a Credential becomes a key of a Secret, and a Reference or a Composed an entry of valuesFrom.
    """
    draft = trigger.draft
    reference = trigger.spec.authentication_ref
    shared_login = reference.name if reference and reference.kind == CLUSTER_KIND else None
    uses_identity = any(name in _LENDS_IDENTITY for name, _ in _leaves(block))
    borrows = uses_identity and not (shared_login and trigger.login.identity)
    if borrows and not draft.options.lends_identity:
        raise trigger.error(
            "authenticationRef",
            f"would log in with the controller's cloud identity, which is not lent to namespace {draft.namespace}; an"
            " administrator can add that to the chart's keda.identityNamespaces",
        )
    writer = _Writer(trigger, _namespace_for(trigger, block, uses_identity=uses_identity))
    written = writer.written(block, ()) | {"valuesFrom": writer.values_from or None}
    try:
        source = Source.of(
            source_type,
            written,
            writer.namespace,
            draft.namespace,
            trigger.login.bound_to if shared_login else (),
            _timeout(trigger),
        )
    except ValidationError as error:
        raise trigger.error(None, f"gives no valid MetricSource: {describe_errors(error, 'spec')}") from None
    borrower = draft.namespace if borrows else None
    source = replace(source, name_prefix=draft.options.name_prefix, shared_login=shared_login, borrower=borrower)
    _remark_on_labels(trigger, source)
    _remark_on_short_hosts(trigger, block, source)
    draft.sources.append(source)
    return {"name": source.name, "namespace": None if source.namespace == draft.namespace else source.namespace}


def _timeout(trigger: Trigger) -> int | None:
    """In seconds, if the trigger's is longer than a reading gets anyway."""
    text = trigger.spec.metadata.get("timeout", "").strip() if trigger.spec.type in _WITH_TIMEOUT else ""
    if not text:
        return None
    trigger.ignore("timeout")
    try:
        seconds = parse_duration(f"{text}ms" if text.isdecimal() else text)
    except (ValueError, OverflowError):
        raise trigger.error("timeout", "must be milliseconds, or a duration such as 20s") from None
    if seconds > LONGEST_TIMEOUT:
        trigger.remark("timeout", f"a reading may take at most {LONGEST_TIMEOUT} s")
    return min(math.ceil(seconds), LONGEST_TIMEOUT) if seconds > _DEFAULT_TIMEOUT else None


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield name, value
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif isinstance(value, Credential):
        yield from _leaves(value.value)
    elif isinstance(value, Composed):
        yield from _leaves(list(value.pieces))
    elif value is not None:
        yield name, value


def _namespace_for(trigger: Trigger, block: Json, *, uses_identity: bool) -> str | None:
    own, options, leaves = trigger.draft.namespace, trigger.draft.options, list(_leaves(block))
    if uses_identity:
        namespace, account = options.service_account
        message = (
            f"uses the controller's cloud identity, so the MetricSource goes in its namespace, {namespace}; give the"
            f" service account {account} the access that KEDA's had. Applying it lends that to namespace {own}"
        )
    elif any(isinstance(leaf, Reference) and leaf.namespace != own for _, leaf in leaves):
        namespace = options.keda_namespace
        message = (
            f"the MetricSource goes beside the shared Secrets, in namespace {namespace} (--keda-namespace); check"
            " its address before you apply it, since the credentials will be sent there"
        )
    else:
        return own
    if own is None:
        raise trigger.error("authenticationRef", "a shared login needs the ScaledObject's namespace; give it with -n")
    trigger.draft.instruct(trigger.path("authenticationRef"), message)
    if uses_identity and options.unattended:
        trigger.remark(
            "authenticationRef", "uses the controller's cloud identity; give that the access that KEDA's had"
        )
    return namespace


class _Writer:
    def __init__(self, trigger: Trigger, namespace: str | None) -> None:
        self.namespace = namespace
        self.values_from: list[Json] = []
        self._trigger = trigger

    def written(self, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {key: self.written(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.written(item, path) for item in value]
        if isinstance(value, Credential):
            return (
                self._key_of(value.value) if isinstance(value.value, Reference) else self._moved(value.key, value.value)
            )
        if isinstance(value, Reference | Composed):
            self._take_from_keys(".".join(path), value)
            return None
        return value

    def _take_from_keys(self, field: str, value: Reference | Composed) -> None:
        pieces = pieces_of(value)
        text = "".join(piece if isinstance(piece, str) else "{}" for piece in pieces)
        keys = [self._key_of(piece) for piece in pieces if isinstance(piece, Reference)]
        self.values_from.append({"field": field, "keys": keys, "format": None if text == "{}" else text})

    def _key_of(self, reference: Reference) -> Json:
        name = reference.name
        if reference.namespace != self.namespace:
            if self._trigger.draft.options.unattended:
                return self._moved(f"{name}.{reference.key}"[-200:], self._trigger.read("authenticationRef", reference))
            name = f"{reference.namespace}.{reference.name}"
            self._trigger.remark(
                None,
                f"a MetricSource reads only its own namespace; copy {reference} in namespace {reference.namespace} to"
                f" a {reference.kind} named {name} in namespace {self.namespace}. Until then the metric fails",
            )
        return {"kind": None if reference.kind == "Secret" else reference.kind, "name": name, "key": reference.key}

    def _moved(self, key: str, text: str) -> Json:
        draft = self._trigger.draft
        data = draft.credentials.setdefault(self.namespace, {})
        while data.setdefault(key, text) != text:
            key = f"{key}-{self._trigger.index}"
        draft.instruct(
            ("spec", "triggers"),
            "a login that the input spells out moves into a Secret in the output; keep that Secret out of Git",
        )
        return {"name": draft.secret_name, "key": key}


def _remark_on_labels(trigger: Trigger, source: Source) -> None:
    where = f" -n {source.namespace}" if source.namespace else ""
    for kind in ("Secret", "ConfigMap"):
        if names := [name for name in source.names_of(kind) if name != trigger.draft.secret_name]:
            trigger.draft.instruct(
                trigger.path(None),
                f"Trimtab reads only {kind}s that are labelled for it:"
                f" kubectl label {kind.lower()}{where} {' '.join(names)} {CREDENTIALS_LABEL}=true",
            )


def _remark_on_short_hosts(trigger: Trigger, block: Json, source: Source) -> None:
    keda = trigger.draft.options.keda_namespace
    for name, leaf in _leaves(block):
        match = _SHORT_HOST.fullmatch(leaf) if name in _ADDRESSES and isinstance(leaf, str) else None
        if match and match[1] != "localhost" and source.namespace != keda:
            trigger.remark(
                None,
                f"the host {match[1]} is looked up in the MetricSource's namespace, where KEDA looks in its own;"
                f" if the Service is beside KEDA, write {match[1]}.{keda}",
            )
