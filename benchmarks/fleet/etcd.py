"""Writes to the benchmark's own etcd, through its JSON gateway."""

import itertools
import json
import socket
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import closing
from http.client import HTTPConnection

from tests.servers.cluster import BareCluster
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.processes import SandboxError

_OPERATIONS_PER_TRANSACTION = 100  # etcd takes 128


def put(key: str, value: bytes) -> Object:
    return {"requestPut": {"key": _text(key.encode()), "value": _text(value)}}


def delete(key: str) -> Object:
    return {"requestDeleteRange": {"key": _text(key.encode())}}


def delete_under(folder: str) -> Object:
    # "0" is the character after "/".
    return {"requestDeleteRange": {"key": _text(f"{folder}/".encode()), "rangeEnd": _text(f"{folder}0".encode())}}


class Etcd:
    def __init__(self, plane: BareCluster) -> None:
        self._socket = plane.etcd_socket

    def get(self, key: str) -> bytes:
        return b64decode(self._call("range", {"key": _text(key.encode())})["kvs"][0]["value"])

    def apply(self, operations: Iterable[Object], *, in_bulk: bool = False) -> None:
        """Use `in_bulk` only while no controller runs.

        The writes of one transaction share a revision. A watch that breaks among them resumes after it, and so never
        sees the rest.
        """
        remaining, size = iter(operations), _OPERATIONS_PER_TRANSACTION if in_bulk else 1
        while batch := list(itertools.islice(remaining, size)):
            self._call("txn", {"success": batch})

    def _call(self, method: str, body: Object) -> Object:
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(120)
            connection.sock.connect(str(self._socket))
            connection.request("POST", f"/v3/kv/{method}", json.dumps(body).encode())
            response = connection.getresponse()
            if response.status != 200:
                raise SandboxError(f"etcd refused a {method}: {response.read().decode()}")
            reply: Object = json.load(response)
        return reply


def _text(data: bytes) -> str:
    return b64encode(data).decode()
