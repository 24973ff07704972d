"""One Kubernetes object, and where in which file each of its fields is."""

from dataclasses import dataclass
from typing import Any

FieldPath = tuple[str | int, ...]
UNRENDERED = "this is an unrendered template; render it first, as with helm template or envsubst"


class ManifestError(ValueError):
    """Input that cannot be used. The message has a line for each fault, and each line starts with its place."""


class Mapping(dict[str, Any]):
    """A YAML mapping that knows the line of each key."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}


@dataclass(frozen=True, eq=False)
class Manifest:
    body: dict[str, Any]
    source: str
    line: int | None = None

    def get(self, *path: str | int) -> Any:
        """The value at a path, or None where the object has another shape."""
        value: Any = self.body
        for part in path:
            value = _child(value, part)
        return value

    @property
    def kind(self) -> str:
        return self._text("kind")

    @property
    def group(self) -> str:
        return self._text("apiVersion").rpartition("/")[0]

    @property
    def version(self) -> str:
        return self._text("apiVersion").rpartition("/")[2]

    @property
    def name(self) -> str:
        return self._text("metadata", "name")

    @property
    def namespace(self) -> str | None:
        return self._text("metadata", "namespace") or None

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def title(self) -> str:
        return f"{self.kind} {self.full_name}".rstrip()

    def place(self, path: FieldPath = ()) -> str:
        """The file, and the line of the deepest part of the path that exists."""
        line, value = self.line, self.body
        for part in path:
            if isinstance(value, Mapping):
                line = value.lines.get(str(part), line)
            value = _child(value, part)
            if isinstance(part, int) and isinstance(value, Mapping):
                line = min(value.lines.values(), default=line)
        return self.source if line is None else f"{self.source}:{line}"

    def say(self, path: FieldPath, message: str) -> str:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
        # A fault is one line, even if a name or a key has a line break.
        subjects = (" ".join(text.splitlines()) for text in (self.title, field))
        return ": ".join(filter(None, (self.place(path), *subjects, message)))

    def error(self, path: FieldPath, message: str) -> ManifestError:
        return ManifestError(self.say(path, message))

    def _text(self, *path: str) -> str:
        value = self.get(*path)
        return value if isinstance(value, str) else ""


def _child(value: Any, part: str | int) -> Any:
    if isinstance(value, dict):
        return value.get(part)
    if isinstance(value, list) and isinstance(part, int) and part < len(value):
        return value[part]
    return None
