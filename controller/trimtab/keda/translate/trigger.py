"""One trigger's settings, found where KEDA would find them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, TypeVar

from trimtab.keda.translate.authentication import TriggerLogin, Variable, login_of
from trimtab.keda.translate.environment import Environment
from trimtab.keda.translate.spec import TriggerSpec
from trimtab.keda.translate.values import Composed, Credential, Reference, Value, pieces_of
from trimtab.manifests.draft import Draft, Json
from trimtab.manifests.inputs import value_of
from trimtab.manifests.manifest import FieldPath, ManifestError

_NUMBER = re.compile(r"([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?")
NOT_A_NUMBER = "must be a plain number that is not negative, such as 100 or 0.5"
# Where KEDA looks for a setting: the trigger's metadata, its authentication, or the variable that NAMEFromEnv names.
# Each setting has its own order of these.
Place = Literal["metadata", "authentication", "environment"]
METADATA: Place = "metadata"
AUTH: Place = "authentication"
ENV: Place = "environment"
# A setting's name, or its spellings.
Names = str | tuple[str, ...]
_DROPPED_EVERYWHERE = {
    "metricName": "it only named the metric for KEDA's HPA",
    "timeout": "KEDA ignores it in this type of trigger",
}


def plain_number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def in_thousandths(threshold: Decimal) -> Decimal:
    """KEDA hands the HPA whole thousandths, rounded down."""
    return Decimal(int(threshold * 1000)) / 1000


def target_fields(form: str, threshold: Decimal, activation: Decimal) -> Json:
    return {
        "target": {"type": form, "value" if form == "Value" else "averageValue": f"{threshold.normalize():f}"},
        "activationThreshold": f"{activation.normalize():f}" if activation else None,
    }


T = TypeVar("T")


GO_BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True) | dict.fromkeys(
    ("0", "f", "F", "false", "False", "FALSE"), False
)


@dataclass
class Trigger:
    """Messages name a setting and never repeat its value, which may be a credential."""

    spec: TriggerSpec
    index: int
    draft: Draft
    env_container: str | None = None
    # Whether it only feeds a formula, and so needs no target.
    is_input: bool = False
    _keys_read: set[str] = field(default_factory=set)

    def path(self, key: str | None = None) -> FieldPath:
        """Of a field of the trigger, else of a key of its metadata."""
        own: FieldPath = ("spec", "triggers", self.index)
        if key is None:
            return own
        if key not in self.spec.metadata:
            if key in ("type", "name", "metricType", "authenticationRef"):
                return (*own, key)
            if f"{key}FromEnv" in self.spec.metadata:
                return (*own, "metadata", f"{key}FromEnv")
        return (*own, "metadata", key)

    def error(self, key: str | None, message: str) -> ManifestError:
        return self.draft.manifest.error(self.path(key), message)

    def remark(self, key: str | None, message: str) -> None:
        self.draft.remark(self.path(key), message)

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Gives a place to the errors of a look-up in other objects."""
        try:
            yield
        except ManifestError as error:
            raise self.error(key, str(error).replace("\n", "; ")) from None

    @cached_property
    def login(self) -> TriggerLogin:
        reference = self.spec.authentication_ref
        with self.blaming("authenticationRef"):
            return login_of(reference, self.draft) if reference and reference.name else TriggerLogin()

    def value(self, names: Names, *places: Place) -> Value | None:
        """The first that is set, in the metadata unless places are given. As in KEDA, a blank one is not set."""
        spellings = (names,) if isinstance(names, str) else names
        places = places or (METADATA,)
        self.ignore(*(name for name in spellings if METADATA in places))
        self.ignore(*(f"{name}FromEnv" for name in spellings if ENV in places))
        found = (self._value_in(place, name) for place in places for name in spellings)
        return next(filter(None, (each.strip() if isinstance(each, str) else each for each in found)), None)

    def required(self, names: Names, *places: Place) -> Value:
        if (value := self.value(names, *places)) is None:
            raise self._missing(_first(names), places)
        return value

    def credential(self, names: Names, *places: Place) -> Credential | None:
        """From the authentication, unless places are given."""
        return self.as_credential(_first(names), self.value(names, *places or (AUTH,)))

    def required_credential(self, names: Names, *places: Place) -> Credential:
        if (credential := self.credential(names, *places)) is None:
            raise self._missing(_first(names), places or (AUTH,))
        return credential

    def as_credential(self, key: str, value: Value | None) -> Credential | None:
        if isinstance(value, Composed):
            if any(isinstance(piece, Reference) and piece.kind == "Secret" for piece in value.pieces):
                raise self.error(key, "is built from a Secret and other text; keep it whole in one key of a Secret")
            value = self.spelt_out(key, value)
        return Credential(key, value) if value else None

    def text(self, key: str, default: str | None = None, *places: Place) -> str:
        """A setting that the output must spell out. Without a default, it is required."""
        value = self.value(key, *places)
        text = (self.spelt_out(key, value) if value else None) or default
        if text is None:
            raise self._missing(key, places)
        return text

    def spelt_out(self, key: str, value: Value) -> str:
        for piece in pieces_of(value):
            if isinstance(piece, Reference) and piece.kind == "Secret":
                raise self.error(key, f"is in {piece}, whose values are never printed; state it in the trigger")
        return self._content(key, value)

    def choice(self, names: Names, meanings: Mapping[str, T], default: str, *places: Place) -> T:
        """One of a few words. Those are no credentials, so this alone may be read from a Secret."""
        meaning = meanings.get(self.words(names, *places) or default)
        if meaning is None:
            raise self.error(_first(names), f"must be one of {', '.join(meanings)} to be converted")
        return meaning

    def unseen(self, key: str, *places: Place) -> Reference | None:
        """Where the setting is, if that object is not in the input."""
        value = self.value(key, *places)
        with self.blaming(key):
            return value if isinstance(value, Reference) and not self.draft.inputs.find(value.holder) else None

    def words(self, names: Names, *places: Place) -> str:
        """For the caller to choose by, and never to print."""
        return self._content(_first(names), self.value(names, *places) or "")

    def flag(self, key: str, *places: Place, default: bool = False) -> bool:
        value = GO_BOOLEANS.get(self.words(key, *places) or str(default))
        if value is None:
            raise self.error(key, 'must be "true" or "false"')
        return value

    def count(self, key: str, default: str | None = None) -> int:
        text = self.text(key, default)
        if not re.fullmatch("[0-9]{1,9}", text) or not int(text):
            raise self.error(key, "must be a whole number above 0")
        return int(text)

    def number(self, key: str, default: str | None = None) -> Decimal:
        number = plain_number(self.text(key, default))
        if number is None:
            raise self.error(key, NOT_A_NUMBER)
        return number

    def workload_target(self, key: str, activation_key: str, default: str | None = None) -> Json:
        """The `target` and `activationThreshold` of a metric that has one value for the whole workload."""
        if self.is_input:
            self.ignore(key, activation_key)
            return {}
        threshold, activation = in_thousandths(self.number(key, default)), self.number(activation_key, "0")
        if not threshold:
            raise self.error(key, "must be at least 0.001")
        return target_fields(self.form, threshold, activation)

    def queue_pattern(self, key: str) -> Json | None:
        """With useRegex, `key` holds a pattern. Queues may come and go, so KEDA reads no match as 0."""
        self.ignore("operation")
        if not self.flag("useRegex"):
            return None
        operation = self.choice("operation", {"sum": "Sum", "avg": "Average", "max": "Max"}, "sum")
        return {"regex": self.text(key), "operation": operation, "whenEmpty": "Zero"}

    @property
    def can_sleep(self) -> bool:
        spec = self.draft.spec
        return bool(spec.get("minReplicas", 0) < (spec.get("minActiveReplicas") or 1))

    @property
    def form(self) -> str:
        if self.spec.metric_type == "Utilization":
            raise self.error("metricType", "Utilization is for cpu and memory triggers; use AverageValue or Value")
        return self.spec.metric_type or "AverageValue"

    def ignore(self, *keys: str) -> None:
        """Settings that have no bearing on the count."""
        self._keys_read.update(keys)

    def drop(self, reasons: Mapping[str, str]) -> None:
        """Settings that Trimtab lacks, and what follows from that. A switch that is off needs no note."""
        for key, reason in reasons.items():
            if self._is_on(key):
                self.remark(key, f"dropped; {reason}")

    def refuse(self, reasons: Mapping[str, str]) -> None:
        for key, reason in reasons.items():
            if self._is_on(key):
                raise self.error(key, reason)

    def remark_on_unread_keys(self) -> None:
        """KEDA passes over a misspelt key in silence, which hides the mistake."""
        self.drop({key: reason for key, reason in _DROPPED_EVERYWHERE.items() if key not in self._keys_read})
        unread = [key for key, value in self.spec.metadata.items() if key not in self._keys_read and value.strip()]
        # The search for what was meant is slow, and in the controller nobody reads the remarks.
        unused = [] if self.draft.options.unattended else sorted(self._keys_read - set(self.spec.metadata))
        for key in unread:
            hint = f"; did you mean {meant[0]}?" if (meant := get_close_matches(key[:80], unused, 1, 0.8)) else ""
            self.remark(key, f"passed over, since KEDA does not use it here either{hint}")

    def _is_on(self, key: str) -> bool:
        return GO_BOOLEANS.get(self.text(key, "false"), True)

    def _value_in(self, place: Place, name: str) -> Value | None:
        if place == METADATA:
            return self.spec.metadata.get(name)
        if place == ENV:
            variable = self.spec.metadata.get(f"{name}FromEnv")
            return self._variable(f"{name}FromEnv", variable, self.env_container) if variable else None
        parameter = self.login.parameters.get(name)
        if isinstance(parameter, Variable):
            return self._variable("authenticationRef", parameter.name, parameter.container_name)
        return parameter

    def _variable(self, key: str, name: str, container: str | None) -> Value | None:
        with self.blaming(key):
            return Environment(self.draft, container, lambda message: self.remark(key, message)).value(name)

    def _content(self, key: str, value: Value) -> str:
        pieces = (piece if isinstance(piece, str) else self.read(key, piece) for piece in pieces_of(value))
        return "".join(pieces).strip()

    def read(self, key: str, reference: Reference) -> str:
        """The text itself, which may be a credential."""
        with self.blaming(key):
            if (holder := self.draft.inputs.find(reference.holder)) is None:
                raise ManifestError(f"is in {reference}, and {self.draft.inputs.lacks(reference.holder)}")
            self.remark(key, f"is taken from {reference} as it is now; a later edit there has no effect")
            return value_of(holder, reference.key)

    def _missing(self, key: str, places: tuple[Place, ...]) -> ManifestError:
        if places == (AUTH,):
            return self.error("authenticationRef", f"needs the parameter {key}")
        if ENV in places and (variable := self.spec.metadata.get(f"{key}FromEnv")):
            return self.error(key, f"is required, and the workload's container does not set {variable}")
        unread = [each for each in self.spec.metadata if each not in self._keys_read]
        misspelt = get_close_matches(key, unread, n=1, cutoff=0.85)
        return self.error(key, f"is required; is {misspelt[0]} meant to be it?" if misspelt else "is required")


def _first(names: Names) -> str:
    return names if isinstance(names, str) else names[0]
