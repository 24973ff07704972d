"""A rule's metricsQuery, filled in as the adapter fills it."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from trimtab.api.label_selector import LabelSelector
from trimtab.convert.adapter.rules import AdapterError, Rule
from trimtab.sources.kinds.prometheus.confinement import confine
from trimtab.sources.replies import ReadError

_ACTION = re.compile(r"<<-?\s*(.*?)\s*-?>>", re.DOTALL)
_BY_INDEX = re.compile(r'index\s+\.LabelValuesByName\s+"(\w+)"')
_OPERATORS = {"In": "=~", "NotIn": "!~", "Exists": "!=", "DoesNotExist": "="}


class Matcher(NamedTuple):
    label: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{json.dumps(self.value)}"


def matchers_of(selector: LabelSelector | None) -> list[Matcher]:
    if selector is None:
        return []
    return [Matcher(key, "=", value) for key, value in (selector.match_labels or {}).items()] + [
        Matcher(each.key, _OPERATORS[each.operator], "|".join(each.values or ()))
        for each in selector.match_expressions or ()
    ]


def label_for(kind: str, group: str, rule: Rule) -> str | None:
    """The label that holds the name of an object of this kind."""
    singular = kind.lower()
    spellings = (singular, f"{singular}s", f"{singular}es", f"{singular[:-1]}ies")
    for label, each in rule.resources.overrides.items():
        if each.resource.lower() in spellings:
            return label
    fields = {".Resource": singular, ".Group": re.sub("[-.]", "_", group)}
    return _filled(rule.resources.template, fields) or None


def query_for(series: str, matchers: list[Matcher], group_by: str, rule: Rule) -> str:
    fields = {".Series": series, ".LabelMatchers": ",".join(map(str, matchers)), ".GroupBy": group_by}
    fields |= {f".LabelValuesByName.{each.label}": each.value for each in matchers}
    return _filled(rule.metrics_query, fields).strip()


def stays_within(query: str, namespace: Matcher) -> bool:
    """Whether each selector has this matcher already, so that a source which adds it changes nothing."""
    try:
        confined = confine(query, namespace.label, namespace.value)
    except ReadError:
        return False
    return confined.count(f'{namespace.label} = "{namespace.value}"') == 2 * query.count(str(namespace))


def _filled(template: str, fields: Mapping[str, str]) -> str:
    def fill(action: re.Match[str]) -> str:
        field = _BY_INDEX.sub(r".LabelValuesByName.\1", action[1])
        if field not in fields:
            raise AdapterError(f"its rule has {action[0]}, which cannot be filled in here")
        return fields[field]

    return _ACTION.sub(fill, template)
