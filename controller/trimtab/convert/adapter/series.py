"""Which series a rule would serve under a metric's name.

The adapter lists Prometheus's series and renames them. With no Prometheus at hand, the renaming is run backwards.
"""

import re
from itertools import product

from promql_parser import MatchOp, VectorSelector, parse

from trimtab.convert.adapter.rules import AdapterError, Rule

_GROUP_REFERENCE = re.compile(r"\$\$|\$\{(\w+)\}|\$(\w+)")
_GROUP = re.compile(r"\((?:\?P<\w+>)?[^()]*\)")
_NAME = "[A-Za-z0-9_:]"


def series_behind(metric: str, rule: Rule) -> tuple[str, bool] | None:
    """The series, and whether the rule names it outright, which shows that it exists."""
    try:
        selector = parse(rule.series_query)
        if not isinstance(selector, VectorSelector):
            raise ValueError
        matchers = [each for each in selector.matchers.matchers if each.name == "__name__"]
        named = [selector.name] if selector.name else [each.value for each in matchers if each.op == MatchOp.Equal]
        patterns = [each.value for each in matchers if each.op == MatchOp.Re]
        listed = [name for pattern in patterns for name in pattern.strip("^$()").split("|")]
        for series in named or [*listed, metric, *_unrenamed(metric, rule)]:
            if (
                re.fullmatch(f"{_NAME}+", series)
                and all(_selects(each.op, each.value, series) for each in matchers)
                and _renamed(series, rule) == metric
            ):
                return series, bool(named)
    except (ValueError, re.error):
        raise AdapterError(f"the rule for {rule.series_query} has a selector or pattern that cannot be read") from None
    return None


def _selects(operator: MatchOp, value: str, series: str) -> bool:
    matches = re.fullmatch(value, series) is not None if operator in (MatchOp.Re, MatchOp.NotRe) else series == value
    return matches == (operator in (MatchOp.Re, MatchOp.Equal))


def _template(rule: Rule) -> str:
    return rule.name.as_ or ("$1" if re.compile(rule.name.matches).groups else "$0")


def _renamed(series: str, rule: Rule) -> str | None:
    match = re.search(rule.name.matches or ".*", series)
    if match is None or not all(
        re.search(each.is_, series) if each.is_ else not re.search(each.is_not, series) for each in rule.series_filters
    ):
        return None
    groups = {str(index): text for index, text in enumerate((match[0], *match.groups()))} | match.groupdict()
    return _GROUP_REFERENCE.sub(
        lambda each: "$" if each[0] == "$$" else groups.get(each[1] or each[2]) or "", _template(rule)
    )


def _unrenamed(metric: str, rule: Rule) -> list[str]:
    """Guesses, which the caller checks by renaming them: the pattern, with the metric's parts in its groups."""
    literals = [re.escape(text) for text in _GROUP_REFERENCE.split(_template(rule))[::3]]
    match = re.fullmatch(f"({_NAME}*)".join(literals), metric)
    if match is None:
        return []
    first, *rest = _GROUP.split(rule.name.matches.removeprefix("^").removesuffix("$"))
    if len(rest) > 4 or len(match.groups()) > 4:
        return []
    return [
        *match.groups(),
        *(
            first + "".join(part + text for part, text in zip(parts, rest, strict=True))
            for parts in product(match.groups(), repeat=len(rest))
        ),
    ]
