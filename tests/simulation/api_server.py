"""A model of kube-apiserver, in memory. test_contract.py holds it to the real one.

It validates nothing, and knows no users. A stored object is never changed in place.
"""

import functools
import itertools
import time
from collections import defaultdict, deque
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from trimtab.api import crd
from trimtab.api.selector import Selector

encode, decode = msgspec.json.encode, msgspec.json.decode
parse_selector = functools.cache(Selector.parse)
# The changes of one kind that a watch can resume from.
_LOG_LENGTH = 500
_SET_BY_THE_SERVER = ("uid", "creationTimestamp", "generation", "deletionTimestamp", "managedFields")


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool = True
    has_status: bool = True
    scalable: bool = False
    counts_generations: bool = True

    @property
    def root(self):
        return f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"


@functools.cache
def _custom_resources():
    return {each["spec"]["names"]["kind"]: each["spec"] for each in crd.definitions()}


@functools.cache
def kinds():
    plain = {"has_status": False, "counts_generations": False}
    built_in = [
        Kind("v1", "Namespace", "namespaces", namespaced=False, counts_generations=False),
        Kind("v1", "Pod", "pods"),
        Kind("v1", "ResourceQuota", "resourcequotas", counts_generations=False),
        *(Kind("v1", name, f"{name.lower()}s", **plain) for name in ("Event", "Secret", "ConfigMap", "ServiceAccount")),
        *(Kind("apps/v1", name, f"{name.lower()}s", scalable=True) for name in ("Deployment", "StatefulSet")),
        Kind("batch/v1", "Job", "jobs"),
        Kind("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
        Kind("coordination.k8s.io/v1", "Lease", "leases", **plain),
    ]
    keda = [
        Kind("keda.sh/v1alpha1", name, f"{name.lower()}s", namespaced=not name.startswith("Cluster"))
        for name in ("ScaledObject", "ScaledJob", "TriggerAuthentication", "ClusterTriggerAuthentication")
    ]
    ours = [
        Kind(
            f"{spec['group']}/{spec['versions'][0]['name']}",
            name,
            spec["names"]["plural"],
            spec["scope"] == "Namespaced",
            "subresources" in spec["versions"][0],
        )
        for name, spec in _custom_resources().items()
    ]
    return {kind.name: kind for kind in (*built_in, *keda, *ours)}


class StatusError(Exception):
    def __init__(self, status, message):
        super().__init__(f"HTTP {status}: {message}")
        self.status, self.message = status, message

    @property
    def body(self):
        return {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": self.status, "message": self.message}


class Route(NamedTuple):
    root: str
    namespace: str = ""
    plural: str = ""
    name: str = ""
    subresource: str = ""


@functools.lru_cache(maxsize=4096)
def route_of(path):
    parts = path.split("/")
    cut = 3 if parts[1] == "api" else 4
    root, rest = "/".join(parts[:cut]), [unquote(part) for part in parts[cut:]]
    return Route(root, *rest[1:]) if len(rest) > 2 and rest[0] == "namespaces" else Route(root, "", *rest)


class Change(NamedTuple):
    version: int
    old: dict | None
    new: dict | None


class Watch:
    """`send` gets each event, and then None."""

    def __init__(self, kind, namespace, query, metadata_only, send):
        self.kind, self.send, self._metadata_only = kind, send, metadata_only
        self._namespace, self._selector = namespace, parse_selector(query.get("labelSelector", ""))
        self.version = int(query.get("resourceVersion") or 0)
        self.wants_bookmarks = query.get("allowWatchBookmarks") == "true"

    def offer(self, change):
        was, is_now = (_selects(self._namespace, self._selector, each) for each in (change.old, change.new))
        if change.version > self.version and (was or is_now):
            body = change.new if is_now else _with_metadata(change.old, resourceVersion=str(change.version))
            self.emit("MODIFIED" if was and is_now else "ADDED" if is_now else "DELETED", body)

    def emit(self, event_type, body):
        self.send({"type": event_type, "object": _partial(body) if self._metadata_only else body})


class ApiServer:
    def __init__(self, loop, clock):
        """`clock` gives the cluster's time, in seconds since the epoch."""
        self._loop, self._clock = loop, clock
        self.version = 1000
        # By kind, and then by namespace and name.
        self.objects = defaultdict(dict)
        # By kind: each is called with the old and the new object. Either may be None.
        self.listeners = defaultdict(list)
        # The kinds that are served, as if their CRDs were installed.
        self.served = {(kind.root, kind.plural): kind for kind in kinds().values()}
        # By root: what answers for an aggregated API, given a Route and the query.
        self.aggregated = {}
        # Whether etcd notifies it of progress. If not, a bookmark has only the latest change of its own kind.
        self.hears_of_progress = True
        self._logs = defaultdict(deque)
        self._compacted = defaultdict(int)
        self._watches = defaultdict(dict)
        self._pages, self._serial = {}, itertools.count(1)

    def stamp(self, seconds_ago=0):
        return timestamp(int(self._clock() - seconds_ago))

    # Requests

    def handle(self, method, path, query=None, body=None, *, metadata_only=False):
        """The body of the reply. Raises StatusError. A PATCH is a merge patch."""
        route, query = route_of(path), query or {}
        if route.root in self.aggregated and route.plural:
            return self.aggregated[route.root](route, query)
        if not route.plural:
            return self._discover(path)
        kind = self._kind_at(route)
        if route.subresource == "eviction":
            return self._evict(route, body["deleteOptions"]["gracePeriodSeconds"])
        if method == "POST":
            reply = self._create(kind, route.namespace, body, query)
        elif not route.name:
            return self._list(kind, route.namespace, query, metadata_only)
        elif (old := self.objects[kind.name].get((route.namespace, route.name))) is None:
            raise StatusError(404, f'{kind.plural} "{route.name}" not found')
        elif method == "DELETE":
            reply = self._delete(kind, old, body or {})
        else:
            view = _scale_of if route.subresource == "scale" else lambda whole: whole
            if method != "GET":
                sent = merged(view(old), body) if method == "PATCH" else body
                old = self._update(kind, old, sent, route.subresource, query)
            reply = view(old)
        return _partial(reply) if metadata_only else reply

    def watch(self, path, query, send, *, metadata_only=False):
        route = route_of(path)
        kind = self._kind_at(route)
        watch = Watch(kind, route.namespace, query, metadata_only, send)
        if 0 < watch.version < self._compacted[kind.name]:
            send({"type": "ERROR", "object": StatusError(410, f"too old resource version: {watch.version}").body})
            send(None)
            return watch
        if not watch.version:
            for body in self.objects[kind.name].values():
                watch.offer(Change(self.version, None, body))
        elif (log := self._logs[kind.name]) and log[-1].version > watch.version:
            for change in log:
                if change.version > watch.version:
                    watch.offer(change)
            watch.version = log[-1].version
        self._watches[kind.name][watch] = self._loop.later(int(query.get("timeoutSeconds", 1800)), self._expire, watch)
        return watch

    def drop(self, watch):
        """Without a word to its client."""
        if timer := self._watches[watch.kind.name].pop(watch, None):
            timer.cancel()

    def watches(self):
        return [watch for of_kind in self._watches.values() for watch in of_kind]

    # What an administrator can do to it

    def end_watches(self, kind=None):
        for watch in self.watches():
            if kind in (None, watch.kind.name):
                self.drop(watch)
                watch.send(None)

    def compact(self):
        """A watch from any earlier version then gets a 410, as after a restart."""
        self._logs.clear()
        self._pages.clear()
        self._compacted = defaultdict(lambda version=self.version: version)

    def uninstall(self, kind):
        for old in list(self.objects[kind].values()):
            self.commit(kind, old, None)
        del self.served[kinds()[kind].root, kinds()[kind].plural]
        self.end_watches(kind)

    def install(self, kind):
        self.served[kinds()[kind].root, kinds()[kind].plural] = kinds()[kind]

    def snapshot(self):
        return self.version, {kind: dict(objects) for kind, objects in self.objects.items()}

    def restore(self, snapshot):
        """The version goes back too. A watch from a later one is accepted, and is silent until that is passed."""
        self.end_watches()
        (self.version, saved), before = snapshot, self.objects.copy()
        self.objects.clear()
        self.objects |= {kind: dict(objects) for kind, objects in saved.items()}
        self.compact()
        for kind in kinds():
            for key in before[kind] | self.objects[kind]:
                if (old := before[kind].get(key)) is not (new := self.objects[kind].get(key)):
                    for listener in self.listeners[kind]:
                        listener(old, new)

    # Storage

    def commit(self, kind, old, new):
        """Store a change, with no check. Returns the new object."""
        self.version += 1
        if new:
            new = self.objects[kind][key_of(new)] = _with_metadata(new, resourceVersion=str(self.version))
        else:
            del self.objects[kind][key_of(old)]
        change, log = Change(self.version, old, new), self._logs[kind]
        log.append(change)
        if len(log) > _LOG_LENGTH:
            self._compacted[kind] = log.popleft().version
        for watch in self._watches[kind]:
            watch.offer(change)
        for listener in self.listeners[kind]:
            listener(old, new)
        return new

    def _kind_at(self, route):
        if (kind := self.served.get((route.root, route.plural))) is None:
            raise StatusError(404, "the server could not find the requested resource")
        return kind

    def _expire(self, watch):
        log = self._logs[watch.kind.name]
        known = self.version if self.hears_of_progress else log[-1].version if log else 0
        if watch.wants_bookmarks and known > watch.version:
            identity = {"apiVersion": watch.kind.api_version, "kind": watch.kind.name}
            watch.emit("BOOKMARK", identity | {"metadata": {"resourceVersion": str(known)}})
        self.drop(watch)
        watch.send(None)

    def _list(self, kind, namespace, query, metadata_only):
        if token := query.get("continue"):
            if token not in self._pages:
                raise StatusError(410, "the provided continue parameter is too old")
            version, items = self._pages[token]
        else:
            selector, stored = parse_selector(query.get("labelSelector", "")), self.objects[kind.name]
            version = self.version
            items = [stored[key] for key in sorted(stored) if _selects(namespace, selector, stored[key])]
        metadata, limit = {"resourceVersion": str(version)}, int(query.get("limit", 0)) or len(items)
        if len(items) > limit:
            metadata["continue"] = f"page-{next(self._serial)}"
            self._pages[metadata["continue"]] = version, items[limit:]
        if metadata_only:
            identity = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList"}
            return identity | {"metadata": metadata, "items": [_partial(each) for each in items[:limit]]}
        identity = {"apiVersion": kind.api_version, "kind": f"{kind.name}List"}
        return identity | {"metadata": metadata, "items": items[:limit]}

    def _create(self, kind, namespace, body, query):
        metadata = body["metadata"] | {"uid": f"uid-{next(self._serial)}", "creationTimestamp": self.stamp()}
        metadata |= {"namespace": namespace} if kind.namespaced else {}
        metadata |= {"generation": 1} if kind.counts_generations else {}
        if kind.name == "Namespace":
            metadata["labels"] = metadata.get("labels", {}) | {"kubernetes.io/metadata.name": metadata["name"]}
        new = body | {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        if kind.has_status:
            new.pop("status", None)
        if key_of(new) in self.objects[kind.name]:
            raise StatusError(409, f'{kind.plural} "{metadata["name"]}" already exists')
        new = self._note_manager(kind, None, _defaulted(new, _defaults_of(kind.name)), query)
        return new if "dryRun" in query else self.commit(kind.name, None, new)

    def _update(self, kind, old, sent, subresource, query):
        _check_preconditions(old, sent["metadata"])
        defaults = _defaults_of(kind.name)
        if subresource == "status":
            new = old | _defaulted({"status": sent.get("status") or {}}, defaults)
        elif subresource == "scale":
            new = old | {"spec": old["spec"] | {"replicas": sent["spec"].get("replicas", 0)}}
        else:
            kept = {name: value for name, value in old["metadata"].items() if name in _SET_BY_THE_SERVER}
            given = {name: value for name, value in sent["metadata"].items() if value and name not in kept}
            place = {
                name: old["metadata"][name] for name in ("namespace", "resourceVersion") if name in old["metadata"]
            }
            new = sent | {"metadata": given | kept | place}
            if kind.has_status:
                new.pop("status", None)
                new |= {"status": old["status"]} if "status" in old else {}
            new = _defaulted(new, defaults)
        if kind.counts_generations and subresource != "status" and _content(new) != _content(old):
            new = self._note_manager(
                kind, old, _with_metadata(new, generation=old["metadata"]["generation"] + 1), query
            )
        if new == old or "dryRun" in query:
            return new
        if "deletionTimestamp" in new["metadata"] and not new["metadata"].get("finalizers") and kind.name != "Pod":
            return self.commit(kind.name, old, None) or new
        return self.commit(kind.name, old, new)

    def _delete(self, kind, old, options):
        _check_preconditions(old, options.get("preconditions", {}))
        if not old["metadata"].get("finalizers"):
            return self.commit(kind.name, old, None) or old
        if "deletionTimestamp" in old["metadata"]:
            return old
        generation = {"generation": old["metadata"]["generation"] + 1} if kind.counts_generations else {}
        return self.commit(kind.name, old, _with_metadata(old, deletionTimestamp=self.stamp(), **generation))

    def _evict(self, route, seconds):
        """As for a pod that is on a node."""
        if (old := self.objects["Pod"].get((route.namespace, route.name))) is None:
            raise StatusError(404, f'pods "{route.name}" not found')
        if "deletionTimestamp" not in old["metadata"]:
            self.check_eviction(old)
            until = timestamp(int(self._clock() + seconds))
            new = _with_metadata(old, deletionTimestamp=until, deletionGracePeriodSeconds=seconds)
            self.commit("Pod", old, _with_metadata(new, generation=old["metadata"]["generation"] + 1))
        return {"kind": "Status", "status": "Success"}

    def check_eviction(self, pod):
        """A test replaces this with one that raises a StatusError, as a disruption budget does."""

    def _note_manager(self, kind, old, new, query):
        """Of all the managed fields, only a workload's count is tracked."""
        if not kind.scalable or (old and old["spec"]["replicas"] == new["spec"]["replicas"]):
            return new
        fields = {"f:spec": {"f:replicas": {}}}
        entry = {"manager": query.get("fieldManager", "kubectl"), "time": self.stamp(), "fieldsV1": fields}
        return _with_metadata(new, managedFields=[entry])

    def _discover(self, path):
        resources = []
        for kind in self.served.values():
            if kind.root == path:
                entry = {"name": kind.plural, "kind": kind.name, "namespaced": kind.namespaced}
                resources.append(entry)
                resources += [entry | {"name": f"{kind.plural}/scale", "kind": "Scale"}] * kind.scalable
        if resources:
            return {"kind": "APIResourceList", "resources": resources}
        for root in (*(root for root, _ in self.served), *self.aggregated):
            if root.rpartition("/")[0] == path:
                version = {"version": root.rpartition("/")[2]}
                return {"kind": "APIGroup", "versions": [version], "preferredVersion": version}
        raise StatusError(404, "the server could not find the requested resource")


class Api:
    """For tests, with the methods of the sandbox's Api. No fault comes between it and the server."""

    def __init__(self, server):
        self._server = server

    def path(self, api_version, kind, namespace=None, name=None):
        kind = kinds()[kind]
        place = f"/namespaces/{namespace}" if namespace and kind.namespaced else ""
        return f"{kind.root}{place}/{kind.plural}{f'/{name}' if name else ''}"

    def get(self, target, subresource="", **query):
        return self.request("GET", self._item(target, subresource), query=query)

    def list(self, target, **query):
        return self.request("GET", self._collection(target), query=query)["items"]

    def create(self, body, **query):
        return self.request("POST", self._collection(body), body, query=query)

    def patch(self, target, changes, subresource="", **query):
        return self.request("PATCH", self._item(target, subresource), changes, query=query)

    def delete(self, target):
        return self.request("DELETE", self._item(target))

    def request(self, method, path, body=None, query=None):
        return decode(encode(self._server.handle(method, path, query, decode(encode(body)))))

    def _collection(self, target):
        return target if isinstance(target, str) else self.path("", target["kind"], target["metadata"].get("namespace"))

    def _item(self, target, subresource=""):
        path = target if isinstance(target, str) else f"{self._collection(target)}/{target['metadata']['name']}"
        return f"{path}/{subresource}" if subresource else path


def key_of(body):
    return body["metadata"].get("namespace", ""), body["metadata"]["name"]


@functools.lru_cache(maxsize=256)
def timestamp(second):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def merged(body, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    result = dict(body) if isinstance(body, dict) else {}
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merged(result.get(name), value)
    return result


def _with_metadata(body, **fields):
    return body | {"metadata": body["metadata"] | fields}


def _partial(body):
    return {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": body["metadata"]}


def _content(body):
    return {name: value for name, value in body.items() if name not in ("metadata", "status")}


def _selects(namespace, selector, body):
    if body is None or (namespace and namespace != body["metadata"].get("namespace")):
        return False
    return not selector.requirements or selector.matches(body["metadata"].get("labels") or {})


def _check_preconditions(stored, given):
    for field in ("uid", "resourceVersion"):
        if given.get(field) not in (None, stored["metadata"][field]):
            raise StatusError(409, f"Operation cannot be fulfilled: the object's {field} has been modified")


def _scale_of(workload):
    fields = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    spec, labels = workload["spec"], workload["spec"]["selector"]["matchLabels"]
    return {
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": {field: workload["metadata"][field] for field in fields},
        "spec": {"replicas": spec["replicas"]} if spec["replicas"] else {},
        "status": {
            "replicas": workload.get("status", {}).get("replicas", 0),
            "selector": ",".join(f"{key}={value}" for key, value in sorted(labels.items())),
        },
    }


@functools.cache
def _defaults_of(kind):
    spec = _custom_resources().get(kind)
    return _only_defaults(spec["versions"][0]["schema"]["openAPIV3Schema"]) if spec else {}


def _only_defaults(schema):
    """The branches of a schema that lead to a default."""
    children = {name: _only_defaults(child) for name, child in schema.get("properties", {}).items()}
    parts = {
        "properties": {name: child for name, child in children.items() if child},
        "items": _only_defaults(schema["items"]) if "items" in schema else {},
    }
    default = {"default": schema["default"]} if "default" in schema else {}
    return default | {name: part for name, part in parts.items() if part}


def _defaulted(value, schema):
    if isinstance(value, list) and "items" in schema:
        return [_defaulted(item, schema["items"]) for item in value]
    if isinstance(value, dict) and "properties" in schema:
        value = dict(value)
        for name, child in schema["properties"].items():
            if name in value or "default" in child:
                value[name] = _defaulted(value.get(name, child.get("default")), child)
    return value
