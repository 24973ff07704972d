"""PromQL: whether a query can give a number, and confining it to one namespace, which a parser then confirms."""

import json
import re
from collections.abc import Iterator
from typing import Any

import promql_parser

from trimtab.concurrency.budgets import PanicError, panics_as_errors
from trimtab.sources.replies import ReadError

_WORD = re.compile(
    r"""
    (?P<skipped>[ \t\r\n]+|\#[^\r\n]*)
    |(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)
    |(?P<range>\[(?:[-+*/%^(),.:0-9 \t\r\n]|(?<=[0-9])(?:ms|[smhdwye])|(?:step|range|min|max)(?=\())*+\])
    |(?P<number>0[xX][0-9a-fA-F]+|(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?[0-9a-z]*)
    |(?P<name>[A-Za-z_:][A-Za-z0-9_:]*)
    |(?P<sign>[=!<>]=|[=!]~|[-+*/%^<>=,@(){}])
    |(?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_BEFORE_LABELS = {"by", "without", "on", "ignoring", "group_left", "group_right"}
_NOT_METRICS = (_BEFORE_LABELS - {"by", "without"}) | {"and", "or", "unless", "atan2", "bool", "offset", "inf", "nan"}
# The parser's time grows faster than the query, and it recurses.
_MOST_WORDS, _DEEPEST, _MOST_OPERATORS = 1000, 100, 250
_OPERATORS = {*"+-*/%^<>", "==", "!=", "<=", ">=", "and", "or", "unless", "atan2"}
_OURS = "ours"
_QUOTED = "quoted_"


def confine(query: str, label: str, namespace: str) -> str:
    """Adds a matcher for the namespace to every selector, and has the parser confirm that none lacks it.

    The query is rewritten word by word, because the parser's own printer does not give back the query that it read.
    """
    confined = _with_matcher(_words(query), label)
    selectors = _selectors(_parse(confined))
    # A quoted name has become its place among the words.
    spellings = {
        label,
        *(f"{_QUOTED}{n}" for n, (kind, text) in enumerate(confined) if kind == "string" and text[1:-1] == label),
    }
    for selector in selectors:
        matchers = selector.matchers
        own = [
            each.value
            for each in matchers.matchers
            if each.name in spellings and each.op == promql_parser.MatchOp.Equal
        ]
        if matchers.or_matchers or _OURS not in own:
            raise ReadError("the query has a selector that cannot be confined to a namespace")
        if any(confined[int(value)][1][1:-1] != namespace for value in own if value != _OURS):
            raise ReadError(f'the source serves this namespace only the series with {label}="{namespace}"')
    return " ".join(json.dumps(namespace) if kind == _OURS else text for kind, text in confined)


def without_nan(query: str) -> str | None:
    """A query that has a series wherever this one has NaN. None if an empty result cannot be told from NaN that way."""
    in_braces, words = False, []
    for found in _WORD.finditer(query):
        in_braces = (in_braces and found[0] != "}") or found[0] == "{"
        # A comparison drops NaN in every server.
        if not in_braces and found[0] in ("<", ">", "<=", ">=", "==", "!="):
            return None
        words.append({"/": "*", "histogram_quantile": "quantile"}.get(found[0], found[0]))
    return None if "".join(words) == query else "".join(words)


def _words(query: str) -> list[tuple[str, str]]:
    """Each with its kind. Comments go, and raw strings become plain ones, since servers differ on where those end."""
    words: list[tuple[str, str]] = []
    depth = 0
    for found in _WORD.finditer(query):
        kind, text = str(found.lastgroup), found[0]
        depth += (text == "(") - (text == ")")
        if kind == "other":
            raise ReadError(f"the query does not parse: unexpected {text!r} at character {found.start() + 1}")
        if len(words) > _MOST_WORDS or depth > _DEEPEST:
            raise ReadError(
                f"the query has more than {_MOST_WORDS:,} words and signs, or {_DEEPEST} levels of brackets"
            )
        if kind == "range":
            words.append((kind, " ".join(text.split())))
        elif kind != "skipped":
            words.append((kind, json.dumps(text[1:-1], ensure_ascii=False) if text[0] == "`" else text))
    if sum(text.lower() in _OPERATORS for _, text in words) > _MOST_OPERATORS:
        raise ReadError(f"the query is nested too deeply: it has more than {_MOST_OPERATORS} operators")
    return words


def _with_matcher(words: list[tuple[str, str]], label: str) -> list[tuple[str, str]]:
    matcher = [("string", json.dumps(label)) if "." in label else ("name", label), ("sign", "="), (_OURS, "")]
    result: list[tuple[str, str]] = []
    end_of_labels = None
    for (kind, text), (_, after) in zip(words, [*words[1:], ("", "")], strict=False):
        result.append((kind, text))
        if end_of_labels:
            end_of_labels = None if text == end_of_labels else end_of_labels
        elif text == "{":
            result += matcher if after == "}" else [*matcher, ("sign", ",")]
            end_of_labels = "}"
        elif text.lower() in _BEFORE_LABELS and after == "(":
            end_of_labels = ")"
        elif kind == "name" and text.lower() not in _NOT_METRICS and after.lower() not in ("(", "{", "by", "without"):
            result += [("sign", "{"), *matcher, ("sign", "}")]
    return result


def _parse(words: list[tuple[str, str]]) -> Any:
    return _parse_text(" ".join(_stand_ins(words)))


def _stand_ins(words: list[tuple[str, str]]) -> Iterator[str]:
    """The words as the parser can take them. It lacks some of what servers know, and is slow on large patterns."""
    in_labels = False
    for n, ((kind, text), (_, after)) in enumerate(zip(words, [*words[1:], ("", "")], strict=False)):
        in_labels = (in_labels and text != ")") or (text.lower() in _BEFORE_LABELS and after == "(")
        if kind == "string":
            yield f"{_QUOTED}{n}" if in_labels or after in ("=", "!=", "=~", "!~") else f'"{n}"'
        elif kind == "range" and not re.fullmatch(r"[][0-9a-z.: ]*", text):
            yield "[1m:]" if ":" in text else "[1m]"
        elif text == "holt_winters" and after == "(":
            yield "double_exponential_smoothing"
        else:
            yield f'"{_OURS}"' if kind == _OURS else text


def _parse_text(query: str) -> Any:
    try:
        with panics_as_errors():
            return promql_parser.parse(query)
    except PanicError:
        raise ReadError("the query does not parse: check its durations, offsets and times") from None
    except RecursionError:
        raise ReadError("the query is nested too deeply") from None
    except (ValueError, OverflowError) as error:
        raise ReadError(f"the query does not parse: {' '.join(str(error).split())[:200]}") from None


def _selectors(expression: Any) -> list[Any]:
    found, pending = [], [expression]
    while pending:
        match node := pending.pop():
            case promql_parser.VectorSelector():
                found.append(node)
            case promql_parser.MatrixSelector():
                found.append(node.vector_selector)
            case promql_parser.Call() if node.func.name != "info":
                pending += node.args
            case promql_parser.BinaryExpr():
                pending += [node.lhs, node.rhs]
            case promql_parser.AggregateExpr():
                pending += [node.expr, node.param]
            case promql_parser.ParenExpr() | promql_parser.UnaryExpr() | promql_parser.SubqueryExpr():
                pending.append(node.expr)
            case promql_parser.NumberLiteral() | promql_parser.StringLiteral() | None:
                pass
            case _:
                raise ReadError(
                    "the query reads series that no selector names, as info() does, so it cannot be confined"
                )
    return found


def promql_fault(query: str) -> str | None:
    try:
        # Twice, since only the second reads the regular expressions.
        expression = _parse(words := _words(query))
        _parse_text(
            " ".join(
                text if stand_in[0] == '"' else stand_in
                for (_, text), stand_in in zip(words, _stand_ins(words), strict=True)
            )
        )
    except ReadError as error:
        return str(error)
    while isinstance(expression, promql_parser.ParenExpr):
        expression = expression.expr
    if isinstance(expression, promql_parser.MatrixSelector | promql_parser.SubqueryExpr):
        return "the query gives a range of values; reduce it to one, such as with rate() or max_over_time()"
    if isinstance(expression, promql_parser.StringLiteral):
        return "the query gives text, not a number; remove the inner quotes"
    return None
