"""YAML and JSON, read and written with the meaning that kubectl gives them. A fault comes with its line."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import yaml
from yaml.composer import Composer

from trimtab.manifests.manifest import UNRENDERED, ManifestError, Mapping

_WORDS: dict[str, bool | None] = {
    spelling: meaning
    for words, meaning in (("y yes true on", True), ("n no false off", False), ("~ null", None))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
} | {"": None}
_OCTAL = re.compile("[-+]?0[0-7]{1,21}")
_INTEGER = re.compile("[-+]?(0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,22}|0[bB][01]{1,64}|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
MAX_DEPTH = 100
MAX_ALIASED_CHARACTERS = 4_000_000
_CHARACTERS_PER_NODE = 8
_UNQUOTED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_NOT_SPACE = re.compile(r"\S")
MAX_DOCUMENTS = 100_000
_DOCUMENT_START = re.compile(r"^(?:%(?:YAML|TAG) .*\n){0,4}---(?=\s|\Z)", re.MULTILINE)
# The parser's messages for these mistakes do not name them.
_LIKELY_CAUSES = {
    re.compile(r"[^#]*?\{[{%]"): UNRENDERED,
    re.compile(r" *\t"): "not valid YAML: indent with spaces, not tabs",
    re.compile("[^#]*?\N{NO-BREAK SPACE}"): "not valid YAML: replace the no-break space with an ordinary one",
    re.compile("```"): "not valid YAML: remove the Markdown fence",
}


def json_documents(text: str) -> list[tuple[Any, int]] | None:
    """Each value with its line, or None if the text is not sound JSON. The YAML reader then names the fault."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates, parse_float=number)
    documents, position, line = [], 0, 1
    try:
        while start := _NOT_SPACE.search(text, position):
            line += text.count("\n", position, start.start())
            value, position = decoder.raw_decode(text, start.start())
            if not isinstance(value, dict | list) or _too_deep(value, MAX_DEPTH):
                return None
            documents.append((value, line))
            line += text.count("\n", start.start(), position)
    except (ValueError, RecursionError):
        return None
    return documents


def yaml_documents(text: str, source: str) -> Iterator[tuple[Any, int] | ManifestError]:
    """Each document with its line. As in kubectl they are split first, so a broken one spoils no other."""
    starts = [0, *(match.start() for match in islice(_DOCUMENT_START.finditer(text), MAX_DOCUMENTS + 1))]
    if len(starts) > MAX_DOCUMENTS + 1:
        yield ManifestError(f"{source}: more than {MAX_DOCUMENTS:,} documents; split it, for instance by namespace")
        return
    line, aliased = 1, 0
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        document = text[start:end]
        loader = KubectlLoader(document, line, aliased)
        try:
            yield from loader.documents()
        except YamlFault as fault:
            yield ManifestError(f"{source}:{fault.line}: {fault.message}")
        except yaml.YAMLError as error:
            offset, message = _syntax_fault(error, document)
            yield ManifestError(f"{source}:{line + offset}: {message}")
        if (aliased := loader.aliased) > MAX_ALIASED_CHARACTERS:
            return
        line += document.count("\n")


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def plain_scalar(text: str) -> str | int | float | bool | None:
    """Dates and times such as 12:30 stay text; `y` and `on` are true; `010` is 8; `1e3` is 1000."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return number(digits)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text


def number(text: str) -> int | float:
    """kubectl sends 3.0 as 3."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


class YamlFault(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


# The Python composer goes before the C one, which has no place to check limits and crashes on deep nesting.
class KubectlLoader(Composer, yaml.CBaseLoader):
    def __init__(self, text: str, first_line: int, aliased: int) -> None:
        """`aliased` is how many characters the aliases of the file's earlier documents expanded to."""
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)
        self.aliased, self._first_line, self._depth = aliased, first_line, 0

    def documents(self) -> Iterator[tuple[Any, int]]:
        while self.check_node():
            node: Any = self.get_node()
            yield node.value, self._line(node)

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Gives a node whose `value` is final. Keeping a whole tree of nodes would triple a large List's memory."""
        event: Any = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            if (node := self.anchors.get(str(event.anchor))) is None or node.end_mark is None:
                problem = "this alias has no complete anchor before it; quote text that starts with *"
                raise YamlFault(self._line(event), problem)
            self._count_expansion(event, node.value, self._depth)
            return super().compose_node(parent, index)
        self._check_depth(event, self._depth)
        if index is None and isinstance(event, yaml.MappingStartEvent) and isinstance(parent, yaml.MappingNode):
            raise YamlFault(self._line(event), UNRENDERED)  # YAML reads {{ x }} as a mapping whose key is a mapping
        self.anchors.pop(event.anchor, None)  # kubectl lets an anchor be defined again
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            node.value = self._mapping(node.value)
        elif isinstance(node, yaml.SequenceNode):
            node.value = [item.value for item in node.value]
        elif event.tag in _UNQUOTED_TAGS if event.tag else not event.style:
            node.value = plain_scalar(node.value)
        return node

    def _mapping(self, pairs: list[tuple[Any, Any]]) -> Mapping:
        mapping, merged = Mapping(), set[str]()
        for key_node, value_node in pairs:
            key, value, line = key_node.value, value_node.value, self._line(key_node)
            if isinstance(key, list | dict):
                raise YamlFault(line, "a key must be text")
            if key == "<<" and not key_node.style:
                # Unlike in the YAML standard, kubectl lets a merge replace the keys that came before it.
                for other in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(other, Mapping):
                        raise YamlFault(line, "<< needs a mapping or a list of mappings")
                    merged.update(other.keys() - mapping.keys())
                    mapping.update(other)
                    mapping.lines.update(other.lines)
                continue
            name = key if isinstance(key, str) else json.dumps(key)
            if name in mapping and name not in merged:
                raise YamlFault(line, f"duplicate key {name[:80]!r}, first given on line {mapping.lines[name]}")
            merged.discard(name)
            mapping[name], mapping.lines[name] = value, line
        return mapping

    def _count_expansion(self, alias: yaml.AliasEvent, value: Any, depth: int) -> None:
        self._check_depth(alias, depth)
        self.aliased += _CHARACTERS_PER_NODE + (len(value) if isinstance(value, str) else 0)
        if self.aliased > MAX_ALIASED_CHARACTERS:
            problem = f"aliases expand to over {MAX_ALIASED_CHARACTERS:,} characters; the rest of the file was not read"
            raise YamlFault(self._line(alias), problem)
        if isinstance(value, list | dict):
            for child in chain(value, value.values()) if isinstance(value, dict) else value:
                self._count_expansion(alias, child, depth + 1)

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise YamlFault(self._line(event), f"nested over {MAX_DEPTH} levels deep")

    def _line(self, event_or_node: Any) -> int:
        return self._first_line + int(event_or_node.start_mark.line)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _too_deep(value: dict[str, Any] | list[Any], room: int) -> bool:
    children = value.values() if isinstance(value, dict) else value
    return room <= 0 or any(_too_deep(child, room - 1) for child in children if isinstance(child, dict | list))


def _syntax_fault(error: yaml.YAMLError, document: str) -> tuple[int, str]:
    """Never quotes the line, which may be a Secret's."""
    if isinstance(error, yaml.reader.ReaderError):
        return document.encode()[: error.position].count(b"\n"), f"not valid YAML: {error.reason}"
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark is not None
    mark = error.problem_mark
    lines = document.split("\n")
    nearby = max(0, mark.line - 2)
    for offset, line in enumerate(lines[nearby : mark.line + 1], nearby):
        for sign, cause in _LIKELY_CAUSES.items():
            if sign.match(line):
                return offset, cause
    return mark.line, f"not valid YAML at column {mark.column + 1}: {error.problem} {error.context or ''}".rstrip()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style = None
    if not text.replace("\n", "").isprintable() or not isinstance(plain_scalar(text), str):
        style = '"'  # PyYAML alone would leave y, 1e3 and 0o17 bare
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(dict, yaml.SafeDumper.represent_dict)
