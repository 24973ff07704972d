"""What would go with KEDA when it is uninstalled, and what of that is still in use."""

import base64
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from trimtab.api import GROUP
from trimtab.api.keda import KEDA_GROUP, KEDA_VERSION
from trimtab.api.names import is_dns_subdomain
from trimtab.manifests.files import parse_manifests
from trimtab.manifests.inputs import ObjectKey
from trimtab.manifests.manifest import Manifest
from trimtab.terminal import some_of
from trimtab.tools.kubectl import Json, Kubectl, KubectlError, MissingCrdError

_KEEP = "helm.sh/resource-policy"
_RELEASE, _RELEASE_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
_ARGO_ID, _ARGO_APP, _FLUX = (
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "kustomize.toolkit.fluxcd.io/",
)
_AGGREGATES_TO = "rbac.authorization.k8s.io/aggregate-to-"
# The fields that name another object, and its default type.
_REFERENCES = {
    "scaleTargetRef": ("apps/v1", "Deployment"),
    "authenticationRef": (f"{KEDA_GROUP}/{KEDA_VERSION}", "TriggerAuthentication"),
    **dict.fromkeys(("secretTargetRef", "secretKeyRef", "secretRef"), ("v1", "Secret")),
    **dict.fromkeys(("configMapTargetRef", "configMapKeyRef", "configMapRef"), ("v1", "ConfigMap")),
}
_CLUSTER_SCOPED = ("CustomResourceDefinition", "ClusterTriggerAuthentication", "ClusterRole", "Namespace", "APIService")
_MOST_NAMES = 5


class Release(NamedTuple):
    name: str
    namespace: str
    chart_version: str
    # What an uninstall deletes. Helm goes by its own record, so an annotation that was added by hand saves nothing.
    deletes: frozenset[ObjectKey]

    def upgrade(self, setting: str) -> str:
        return (
            f"helm upgrade {self.name} kedacore/keda -n {self.namespace} --reuse-values --version {self.chart_version}"
            f" --set-string '{setting}'"
        )


def key_of(body: Json, namespace: str | None = None) -> ObjectKey:
    """`namespace` is for an object that names none."""
    kind, metadata = body["kind"], body["metadata"]
    where = None if kind in _CLUSTER_SCOPED else metadata.get("namespace") or namespace
    return ObjectKey(body["apiVersion"].rpartition("/")[0], kind, where, metadata["name"])


def title_of(key: ObjectKey) -> str:
    return f"{key.kind} " + "/".join(filter(None, (key.namespace, key.name)))


def read_releases(kubectl: Kubectl, parts_of_keda: Iterable[Json]) -> list[Release]:
    """Those that these objects are of, and that are still installed."""
    marks = (each["metadata"].get("annotations", {}) for each in parts_of_keda)
    releases = []
    named = dict.fromkeys((each[_RELEASE], each.get(_RELEASE_NAMESPACE)) for each in marks if _RELEASE in each)
    for name, namespace in named:
        # Flux may keep the records in another namespace than the release's.
        selector = f"owner=helm,name={name},status!=superseded"
        stored = replace(kubectl, all_namespaces=True).get("secrets,configmaps", selector=selector)["items"]
        records = [record for record in map(_record_in, stored) if record["namespace"] == namespace]
        if records and (last := max(records, key=lambda each: each["version"]))["info"]["status"] != "uninstalled":
            found = (each for each in parse_manifests(last.get("manifest", ""), name) if isinstance(each, Manifest))
            deleted = (each for each in found if each.name and each.get("metadata", "annotations", _KEEP) != "keep")
            keys = frozenset(key_of(each.body, namespace) for each in deleted)
            releases.append(Release(name, namespace, last["chart"]["metadata"]["version"], keys))
    return releases


def _record_in(stored: Json) -> Json:
    try:
        text = stored["data"]["release"]
        packed = base64.b64decode(base64.b64decode(text) if stored["kind"] == "Secret" else text)
        return dict(json.loads(gzip.decompress(packed)))
    except (KeyError, ValueError, OSError, EOFError):
        raise KubectlError(f"{title_of(key_of(stored))} is labelled as Helm's, but is no record of a release") from None


@dataclass
class Uninstall:
    """`parts_of_keda` are its Deployments and CRDs, whose marks tell what installed it."""

    kubectl: Kubectl
    keda_namespace: str
    parts_of_keda: Sequence[Json]
    releases: Sequence[Release]

    def losses(self, scaled: Sequence[Json], authentications: Sequence[Json], hpas: Sequence[Json]) -> Iterator[str]:
        """Each with its remedy."""
        crds = [each for each in self.parts_of_keda if each["kind"] == "CustomResourceDefinition"]
        if any(self._deletes(each) for each in crds if each["spec"]["group"] == KEDA_GROUP):
            keep = "crds.additionalAnnotations.helm\\.sh/resource-policy=keep"
            how = (
                f"Have its chart keep them: {self.releases[0].upgrade(keep)}"
                if self.releases
                else "See docs/guides/keda.md."
            )
            yield f"Removing KEDA would delete its CRDs, and every object of {KEDA_GROUP} with them. {how}"
        everywhere = replace(self.kubectl, all_namespaces=True)
        sources = []
        with suppress(MissingCrdError):
            sources = everywhere.get(f"metricsources.{GROUP}")["items"]
        for key, user in self._in_use([*scaled, *sources], authentications).items():
            yield (
                f"Removing KEDA would delete {title_of(key)}, {user}. Move it out of KEDA's release. Or, in the"
                f" release's own values or files, give it the annotation {self._keep_mark()} and deploy that."
            )
        yield from self._lost_rights(everywhere)
        if any(key.kind == "APIService" for each in self.releases for key in each.deletes):
            readers = [each for each in hpas if _reads_external_metrics(each) and not _is_made_by_keda(each)]
            if names := [title_of(key_of(each)) for each in readers]:
                yield (
                    f"Removing KEDA would delete the external metrics API, which is read by"
                    f" {some_of(names, _MOST_NAMES)}. Replace each with an Autoscaler that reads the source itself."
                )

    def _in_use(self, users: Sequence[Json], authentications: Sequence[Json]) -> dict[ObjectKey, str]:
        """Those that would be deleted, and what needs each."""
        needed = {key_of(each): "which is in use" for each in users}
        known = {key_of(each): each for each in (*users, *authentications)}
        services = [key for each in self.releases for key in each.deletes if key.kind == "Service"]
        pending = list(needed)
        while pending:
            known |= self._fetch([key for key in pending if key not in known and self._may_be_of_keda(key)])
            found = {
                key: f"which {title_of(user)} needs"
                for user in pending
                for key in self._needs(user, known.get(user), services)
                if key not in needed
            }
            needed, pending = needed | found, list(found)
        recorded = frozenset[ObjectKey]().union(*(each.deletes for each in self.releases))
        return {k: why for k, why in needed.items() if k in recorded or (k in known and self._deletes(known[k]))}

    def _may_be_of_keda(self, key: ObjectKey) -> bool:
        """Whether to look at its marks, and at its owners: an ExternalSecret takes its Secret with it."""
        homes = {self.keda_namespace, *(each.namespace for release in self.releases for each in release.deletes)}
        return key.name in homes if key.kind == "Namespace" else key.namespace in homes

    def _needs(self, user: ObjectKey, body: Json | None, services: Sequence[ObjectKey]) -> Iterator[ObjectKey]:
        if user.namespace:
            yield ObjectKey("", "Namespace", None, user.namespace)
        if body is None:
            return
        home, spec = user.namespace or self.keda_namespace, body.get("spec", {})
        for owner in body["metadata"].get("ownerReferences", ()):
            yield key_of(owner | {"metadata": owner}, home)
        for field, reference in _references_in(spec):
            version, kind = _REFERENCES[field]
            version, kind = reference.get("apiVersion") or version, reference.get("kind") or kind
            yield key_of({"apiVersion": version, "kind": kind, "metadata": {"name": reference["name"]}}, home)
        text = json.dumps(spec)
        yield from (each for each in services if re.search(rf"(?<![-\w]){each.name}\.{each.namespace}(?![-\w])", text))

    def _fetch(self, keys: Iterable[ObjectKey]) -> dict[ObjectKey, Json]:
        groups: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for key in keys:
            if is_dns_subdomain(key.name) and key.kind.isalnum():
                groups[f"{key.kind}.{key.group}".rstrip("."), key.namespace].append(key.name)
        found = []
        for (resource, namespace), names in groups.items():
            with suppress(MissingCrdError):
                reply = self.kubectl.in_namespace(namespace).get_existing(resource, names)
                found += reply.get("items", [reply] if reply else [])
        return {key_of(each): each for each in found}

    def _lost_rights(self, everywhere: Kubectl) -> Iterator[str]:
        listed = everywhere.get("clusterroles,clusterrolebindings,rolebindings")["items"]
        roles = [each for each in listed if each["kind"] == "ClusterRole" and _covers_scaled_objects(each)]
        going = {each["metadata"]["name"] for each in roles if self._deletes(each)}
        rights = [(each["metadata"]["name"] in going, right) for each in roles for right in _aggregated_rights(each)]
        if lost := {right for goes, right in rights if goes} - {right for goes, right in rights if not goes}:
            yield (
                f"Removing KEDA would take ScaledObjects out of the roles {', '.join(sorted({r for r, _ in lost}))}."
                " Set keda.aggregate=true in Trimtab's chart, and upgrade it."
            )
        for binding in (each for each in listed if each.get("roleRef", {}).get("kind") == "ClusterRole"):
            is_kedas_own = all(each.get("namespace") == self.keda_namespace for each in binding.get("subjects", ()))
            if binding["roleRef"]["name"] in going and not is_kedas_own:
                yield (
                    f"Removing KEDA would delete ClusterRole {binding['roleRef']['name']}, which"
                    f" {title_of(key_of(binding))} grants. Bind a role of your own in its place."
                )

    def _deletes(self, body: Json) -> bool:
        marks = _marks(body)
        if (application := _application(body)) and application in map(_application, self.parts_of_keda):
            if application[0] == _ARGO_APP:
                return not {"Delete=false", "Prune=false"} <= set(
                    marks.get("argocd.argoproj.io/sync-options", "").split(",")
                )
            return marks.get(f"{_FLUX}prune") != "disabled"
        return any(key_of(body) in each.deletes for each in self.releases)

    def _keep_mark(self) -> str:
        marks = {
            _ARGO_APP: "argocd.argoproj.io/sync-options: Delete=false,Prune=false",
            _FLUX: f"{_FLUX}prune: disabled",
        }
        return next((marks[each[0]] for each in map(_application, self.parts_of_keda) if each), f"{_KEEP}: keep")


def _marks(body: Json) -> dict[str, str]:
    return dict(body["metadata"].get("labels", {}) | body["metadata"].get("annotations", {}))


def _application(body: Json) -> tuple[str, ...] | None:
    """The Argo CD Application or the Flux Kustomization that deployed it."""
    marks = _marks(body)
    if name := marks.get(_ARGO_ID, "").partition(":")[0] or marks.get(_ARGO_APP):
        return _ARGO_APP, name
    return (_FLUX, marks[f"{_FLUX}name"], marks.get(f"{_FLUX}namespace", "")) if f"{_FLUX}name" in marks else None


def _references_in(value: object, field: str = "") -> Iterator[tuple[str, Json]]:
    """Each mapping that names another object, with its field, such as secretKeyRef."""
    if isinstance(value, dict):
        if field in _REFERENCES and isinstance(value.get("name"), str):
            yield field, value
        for name, child in value.items():
            yield from _references_in(child, name)
    elif isinstance(value, list):
        for child in value:
            yield from _references_in(child, field)


def _covers_scaled_objects(role: Json) -> list[Json]:
    """The rules that do. A role that gathers others' rules has none of its own."""
    rules = () if "aggregationRule" in role else role.get("rules") or ()
    return [
        each
        for each in rules
        if KEDA_GROUP in each.get("apiGroups", ()) and {"scaledobjects", "*"} & {*each["resources"]}
    ]


def _aggregated_rights(role: Json) -> Iterator[tuple[str, str]]:
    """Each built-in role that it adds to, with each verb."""
    labels = role["metadata"].get("labels", {})
    for built_in in (key.removeprefix(_AGGREGATES_TO) for key in labels if key.startswith(_AGGREGATES_TO)):
        yield from ((built_in, verb) for rule in _covers_scaled_objects(role) for verb in rule["verbs"])


def _reads_external_metrics(hpa: Json) -> bool:
    return any(metric["type"] == "External" for metric in hpa["spec"].get("metrics", ()))


def _is_made_by_keda(hpa: Json) -> bool:
    return any(owner["kind"] == "ScaledObject" for owner in hpa["metadata"].get("ownerReferences", ()))
