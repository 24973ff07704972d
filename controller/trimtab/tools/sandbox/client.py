"""The `kubernetes` library's synchronous client, with objects as plain dictionaries."""

import builtins
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import quote

import urllib3
from kubernetes.client import ApiClient, ApiException, Configuration
from kubernetes.dynamic import DynamicClient
from kubernetes.dynamic.exceptions import ResourceNotFoundError

from trimtab.tools.sandbox.processes import SandboxError

Object = dict[str, Any]


class RequestError(SandboxError):
    """A refused request. `status` is the HTTP status, or 0 when no answer came."""

    def __init__(self, request: str, status: int, message: str) -> None:
        super().__init__(f"{request}: {status or 'no answer:'} {message}")
        self.status = status
        self.message = message


class Api:
    """Safe to share between threads. A `target` is a path, or an object with apiVersion, kind and metadata."""

    def __init__(self, url: str, token: str, ca_pem: str) -> None:
        # An empty proxy keeps the user's own away from the sandbox.
        configuration = Configuration(url, ca_cert_data=ca_pem, retries=False, proxy="", connection_pool_maxsize=32)
        self._client = ApiClient(configuration, "Authorization", f"Bearer {token}")
        self._discovering = threading.Lock()

    def close(self) -> None:
        self._client.close()

    def path(self, api_version: str, kind: str, namespace: str | None = None, name: str | None = None) -> str:
        """The path of an object, or without `name` of its collection, as discovery gives it."""
        prefix = "apis" if "/" in api_version else "api"
        with self._discovering, _as_api_error(f"GET /{prefix}/{api_version}"):
            resource = self._dynamic.resources.get(prefix=prefix, api_version=api_version, kind=kind)
        return str(resource.path(name and quote(name, safe=""), namespace and quote(namespace, safe="")))

    def get(self, target: str | Object, subresource: str = "", **query: str) -> Object:
        return self.request("GET", self._item(target, subresource), query=query)

    def list(self, target: str | Object, **query: str) -> builtins.list[Object]:
        """List a path, or the objects of the same kind and namespace as `target`."""
        listing = self.request("GET", self._collection(target), query=query)
        type_meta = {"apiVersion": listing["apiVersion"], "kind": listing["kind"].removesuffix("List")}
        return [{**type_meta, **item} for item in listing["items"]]

    def create(self, body: Object, path: str | None = None, **query: str) -> Object:
        return self.request("POST", self._collection(path or body), body, query=query)

    def apply(self, body: Object, **query: str) -> Object:
        """Create or update by server-side apply."""
        query = {"fieldManager": "sandbox", "force": "true", **query}
        return self.request("PATCH", self._item(body), body, "application/apply-patch+yaml", query)

    def patch(self, target: str | Object, changes: Object, subresource: str = "", **query: str) -> Object:
        """Send a JSON merge patch."""
        return self.request("PATCH", self._item(target, subresource), changes, "application/merge-patch+json", query)

    def delete(self, target: str | Object, **query: str) -> Object:
        """Delete an object, or every object under a collection's path."""
        return self.request("DELETE", self._item(target), query=query)

    def answers(self, path: str) -> bool:
        try:
            self.text(path)
        except RequestError:
            return False
        return True

    def text(self, path: str) -> str:
        return self.send("GET", path).data.decode()

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        content_type: str = "application/json",
        query: Mapping[str, str] | None = None,
    ) -> Object:
        reply: Object = self.send(method, path, body, {"Content-Type": content_type}, query).json()
        return reply

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
        *,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        client, timeouts = self._client, (30, None if stream else 90)
        with _as_api_error(f"{method} {path}"):
            request = client.param_serialize(method, path, None, dict(query or {}), dict(headers or {}), body)
            response: urllib3.BaseHTTPResponse = client.call_api(*request, _request_timeout=timeouts).response
            if response.status >= 300:
                raise ApiException(response.status, body=response.data.decode(errors="replace"))
            if not stream:
                response.read(cache_content=True)
        return response

    @cached_property
    def _dynamic(self) -> DynamicClient:
        # A file that cannot exist. The library's own would outlive the sandbox, and be read by the next on its port.
        return DynamicClient(self._client, cache_file=f"{os.devnull}/discovery")

    def _collection(self, target: str | Object) -> str:
        if isinstance(target, str):
            return target
        return self.path(target["apiVersion"], target["kind"], target["metadata"].get("namespace", "default"))

    def _item(self, target: str | Object, subresource: str = "") -> str:
        if not isinstance(target, str):
            target = f"{self._collection(target)}/{quote(target['metadata']['name'], safe='')}"
        return f"{target}/{subresource}" if subresource else target


@contextmanager
def _as_api_error(request: str) -> Iterator[None]:
    try:
        yield
    except ApiException as error:
        try:
            message = json.loads(error.body or "")["message"]
        except (ValueError, LookupError, TypeError):
            message = error.body or error.reason
        raise RequestError(request, error.status or 0, message) from error
    except ResourceNotFoundError as error:
        raise RequestError(request, 404, str(error)) from error
    except urllib3.exceptions.HTTPError as error:
        raise RequestError(request, 0, str(error)) from error
