"""PyYAML's loader, with kubectl's reading of scalars and merges, the line of each key, and limits."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import yaml
from yaml.composer import Composer

from trimtab.manifests.manifest import UNRENDERED, Mapping
from trimtab.manifests.scalars import plain_scalar

MAX_DEPTH = 100
MAX_ALIASED_CHARACTERS = 4_000_000
_CHARACTERS_PER_NODE = 8
_UNQUOTED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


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
