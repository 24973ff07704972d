"""The environment of the target's container, from which KEDA takes the settings that end in FromEnv."""

import re
from collections.abc import Callable, Iterator

from pydantic import ConfigDict

from trimtab.api.model import Model
from trimtab.keda.translate.values import Reference, Store, Value, joined
from trimtab.manifests.draft import Draft
from trimtab.manifests.inputs import ObjectKey, has_key
from trimtab.manifests.manifest import FieldPath, Manifest, ManifestError
from trimtab.manifests.validation import refuse_placeholders, validated

JOB_POD_SPEC = ("spec", "jobTargetRef", "template", "spec")
_EXPANSION = re.compile(r"(\$\$|\$\([^()]*\))")
_MOST_EXPANSIONS = 100


class _Part(Model):
    """Part of a pod's spec, whose other fields are no concern here."""

    model_config = ConfigDict(extra="ignore")


class _Named(_Part):
    name: str


class _KeySelector(_Named):
    key: str
    optional: bool = False


class _ValueFrom(_Part):
    secret_key_ref: _KeySelector | None = None
    config_map_key_ref: _KeySelector | None = None


class _Variable(_Named):
    value: str = ""
    value_from: _ValueFrom = _ValueFrom()


class _EnvFrom(_Part):
    prefix: str = ""
    secret_ref: _Named | None = None
    config_map_ref: _Named | None = None


class _Container(_Part):
    env: tuple[_Variable, ...] = ()
    env_from: tuple[_EnvFrom, ...] = ()


def pod_spec_of(draft: Draft) -> tuple[Manifest, FieldPath]:
    """The object that has the pods' spec, and where."""
    if draft.manifest.kind == "ScaledJob":
        return draft.manifest, JOB_POD_SPEC
    target = draft.spec["scaleTargetRef"]
    key = ObjectKey(target["apiVersion"].rpartition("/")[0], target["kind"], draft.namespace, target["name"])
    if (workload := draft.inputs.find(key)) is None:
        raise ManifestError(draft.inputs.lacks(key))
    return workload, ("spec", "template", "spec")


class Environment:
    """Its errors have no place: the caller knows which setting asked."""

    def __init__(self, draft: Draft, container_name: str | None, remark: Callable[[str], None]) -> None:
        self._draft, self._remark = draft, remark
        self._workload, pod_spec = pod_spec_of(draft)
        self._containers = (*pod_spec, "containers")
        self._path = (*self._containers, self._index_of(container_name))
        self._container = validated(_Container, self._workload.get(*self._path), self._workload, self._path)
        self._expansions = 0

    def value(self, name: str) -> Value | None:
        value = self._lookup(name, len(self._container.env))
        if value is None:
            self._remark(f"{self._workload.title} does not set {name}, so this is passed over, as it is by KEDA")
        return value

    def _index_of(self, name: str | None) -> int:
        containers = self._workload.get(*self._containers)
        for index in range(len(containers) if isinstance(containers, list) else 0):
            if not name or self._workload.get(*self._containers, index, "name") == name:
                return index
        raise ManifestError(f"{self._workload.title} has no container {name or 'in its template'}")

    def _lookup(self, name: str, before: int) -> Value | None:
        """The last definition wins, and `env` wins over `envFrom`."""
        for index in reversed(range(before)):
            variable = self._container.env[index]
            if variable.name != name:
                continue
            if variable.value:
                refuse_placeholders(self._workload, (*self._path, "env", index, "value"))
                return self._expanded(variable.value, index)
            if variable.value_from == _ValueFrom():
                return None
            if reference := self._selected(variable.value_from):
                return reference
        return self._imported(name)

    def _selected(self, source: _ValueFrom) -> Reference | None:
        selector = source.secret_key_ref or source.config_map_key_ref
        assert selector is not None
        kind: Store = "Secret" if source.secret_key_ref else "ConfigMap"
        reference = Reference(kind, self._draft.namespace, selector.name, selector.key)
        if selector.optional:
            holder = self._draft.inputs.find(reference.holder)
            if holder is None:
                self._remark(f"{reference} is optional for the workload, and the MetricSource requires it")
            elif not has_key(holder, reference.key):
                return None
        return reference

    def _imported(self, name: str) -> Reference | None:
        unseen = []
        for reference in self._possible_imports(name):
            holder = self._draft.inputs.find(reference.holder)
            if holder is None:
                unseen.append(reference)
            elif has_key(holder, reference.key):
                if unseen:
                    self._remark(f"is taken to be {reference}; check that {unseen[0].holder} does not override it")
                return reference
        if len(unseen) > 1:
            holders = " or ".join(str(each.holder) for each in unseen)
            raise ManifestError(f"{name} may come from {holders}; add those to the input, or use --cluster")
        if unseen:
            self._remark(f"is taken to be {unseen[0]}, which is not in the input; check that it has that key")
        return unseen[0] if unseen else None

    def _possible_imports(self, name: str) -> Iterator[Reference]:
        for source in reversed(self._container.env_from):
            holder = source.config_map_ref or source.secret_ref
            if holder and name.startswith(source.prefix):
                kind: Store = "ConfigMap" if source.config_map_ref else "Secret"
                yield Reference(kind, self._draft.namespace, holder.name, name.removeprefix(source.prefix))

    def _expanded(self, text: str, before: int) -> Value:
        """$(NAME) stands for a variable that is defined earlier, and $$ for $."""
        parts: list[Value] = []
        for part in _EXPANSION.split(text):
            if not _EXPANSION.fullmatch(part) or part == "$$":
                parts.append(part.replace("$$", "$"))
                continue
            self._expansions += 1
            if self._expansions > _MOST_EXPANSIONS:
                raise ManifestError(f"is built from more than {_MOST_EXPANSIONS} other variables")
            parts.append(self._lookup(part[2:-1], before) or part)
        return joined(*parts)
