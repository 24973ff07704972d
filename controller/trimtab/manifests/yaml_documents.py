"""YAML text to its documents, with the line and the likely cause of any fault."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from trimtab.manifests.manifest import UNRENDERED, ManifestError
from trimtab.manifests.yaml_loader import MAX_ALIASED_CHARACTERS, KubectlLoader, YamlFault

MAX_DOCUMENTS = 100_000
_DOCUMENT_START = re.compile(r"^(?:%(?:YAML|TAG) .*\n){0,4}---(?=\s|\Z)", re.MULTILINE)
# The parser's messages for these mistakes do not name them.
_LIKELY_CAUSES = {
    re.compile(r"[^#]*?\{[{%]"): UNRENDERED,
    re.compile(r" *\t"): "not valid YAML: indent with spaces, not tabs",
    re.compile("[^#]*?\N{NO-BREAK SPACE}"): "not valid YAML: replace the no-break space with an ordinary one",
    re.compile("```"): "not valid YAML: remove the Markdown fence",
}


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
