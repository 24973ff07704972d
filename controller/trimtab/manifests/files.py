"""Files, folders and standard input to the objects in them."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trimtab.manifests.documents import json_documents, yaml_documents
from trimtab.manifests.manifest import Manifest, ManifestError, Mapping

MAX_BYTES = 32 * 2**20
SUFFIXES = (".yaml", ".yml", ".json")
Found = Iterator[Manifest | ManifestError]


def read_manifests(paths: Iterable[str | Path]) -> Found:
    """Every object in order, with an error in place of each file or document that cannot be read. "-" is stdin."""
    for path in paths:
        if str(path) != "-" and Path(path).is_dir():
            yield from _read_folder(Path(path))
        else:
            yield from _read_file(str(path), only_objects=True)


def _read_folder(folder: Path) -> Found:
    failures: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=failures.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                # A repository also holds values files and other settings.
                yield from _read_file(str(Path(parent, name)), only_objects=False)
    for failure in failures:
        yield ManifestError(f"{failure.filename}: {failure.strerror}")


def _read_file(path: str, *, only_objects: bool) -> Found:
    source = "stdin" if path == "-" else path
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
    except OSError as error:
        yield ManifestError(f"{source}: {error.strerror}")
        return
    if len(data) > MAX_BYTES:
        yield ManifestError(f"{source}: larger than {MAX_BYTES // 2**20} MiB; split it, for instance by namespace")
        return
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        yield ManifestError(f"{source}:{line}: not UTF-8 text; save the file as UTF-8")
        return
    yield from parse_manifests(text, source, only_objects=only_objects)


def parse_manifests(text: str, source: str, *, only_objects: bool = True) -> Found:
    for document in json_documents(text) or yaml_documents(text, source):
        if isinstance(document, ManifestError):
            yield document
        else:
            yield from objects_in(document[0], source, document[1], only_objects=only_objects)


def objects_in(value: Any, source: str, line: int | None = None, *, only_objects: bool = True) -> Found:
    """The object itself, or the items of a List."""
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item, source, line, only_objects=only_objects)
        return
    if not value:
        return
    if isinstance(value, Mapping):
        line = min(value.lines.values())
    manifest = Manifest(value if isinstance(value, dict) else {}, source, line)
    items = manifest.get("items")
    if manifest.kind.endswith("List") and isinstance(items, list | None):
        for item in items or ():
            if isinstance(item, dict) and manifest.kind != "List":  # the API server states the type once
                item.setdefault("apiVersion", manifest.get("apiVersion"))
                item.setdefault("kind", manifest.kind.removesuffix("List"))
        yield from objects_in(items, source, line)
    elif manifest.kind and manifest.version:
        yield manifest
    elif only_objects or manifest.get("spec", "scaleTargetRef"):
        yield manifest.error((), "not a Kubernetes object: it needs apiVersion and kind")
