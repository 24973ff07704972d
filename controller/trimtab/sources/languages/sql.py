"""Refuses a query that could do more than read.

A read-only transaction is not enough: in one, a SELECT can still sleep, take locks, end other sessions, and write
through a second connection or to a file. All of those need a function or a clause that shows among its tokens. Text
that a server might split into other tokens than ours, under any of its settings, is refused too.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from trimtab.api.kinds.sql import ANY_FUNCTION, Engine
from trimtab.sources.replies import ReadError

# Built-in functions of either engine that only compute.
_FUNCTIONS = """
    count sum min max avg stddev stddev_pop stddev_samp variance var_pop var_samp mode percentile_cont percentile_disc
    bool_and bool_or every any_value array_agg string_agg group_concat
    row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
    coalesce nullif ifnull isnull if greatest least cast convert
    abs ceil ceiling floor round trunc truncate sign mod div power pow sqrt exp ln log log2 log10 width_bucket
    now clock_timestamp statement_timestamp transaction_timestamp current_timestamp current_date current_time localtime
    localtimestamp curdate curtime sysdate utc_timestamp utc_date utc_time unix_timestamp from_unixtime
    age extract date_part date_trunc date_bin make_interval make_date make_timestamp timezone convert_tz
    to_timestamp to_date to_char to_number date_add date_sub date_format datediff adddate subdate addtime subtime
    timediff timestampadd timestampdiff time_to_sec str_to_date year month week weekday day dayofweek hour minute second
    lower upper length char_length concat concat_ws substring substr substring_index left right trim ltrim rtrim btrim
    replace position strpos locate instr split_part starts_with find_in_set regexp_like string_to_array
    array_length array_position cardinality unnest generate_series
    json_array_length json_array_elements json_array_elements_text json_extract_path_text json_typeof
    jsonb_array_length jsonb_array_elements jsonb_array_elements_text jsonb_extract_path_text jsonb_typeof
    jsonb_path_exists json_extract json_unquote json_length json_contains json_value
    current_database current_schema database pg_is_in_recovery pg_current_wal_lsn pg_wal_lsn_diff
    pg_last_xact_replay_timestamp
"""
_TYPES = "numeric decimal float char varchar varying date time timestamp timestamptz datetime interval"
_KEYWORDS = """
    select distinct all from join lateral on using where by having limit offset union intersect except as materialized
    and or not in exists any some between like ilike case when then else over filter group rollup cube values row array
    zone index
"""
HARMLESS = frozenset(f"{_FUNCTIONS} {_TYPES} {_KEYWORDS}".split())
_LETTER = "A-Za-z_\x80-\U0010ffff"
_COMMON = rf"""
    (?P<space>[ \t\r\n\f]+)
    | (?P<string>'(?:[^']|'')*+')
    | (?P<number>(?>(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?))(?![{_LETTER}])
    | (?![uU]&)(?P<word>[{_LETTER}][{_LETTER}0-9]*+)
"""
_BLOCK_COMMENT = r"/\*(?![!M])(?:(?!/\*).)*?\*/"
_TOKEN = {
    "PostgreSQL": re.compile(
        rf"""(?P<comment>--[^\r\n]*|{_BLOCK_COMMENT}) | {_COMMON} | (?P<quoted>"(?:[^"]|"")*+")
        | (?!/\*)(?P<sign>[-+*/%^<>=!~&|(),.;:?@\#\[\]])""",
        re.VERBOSE | re.DOTALL,
    ),
    "MySQL": re.compile(
        rf"""(?P<comment>(?:\#|--(?=[\x00-\x20\x7f]|$))[^\n]*|{_BLOCK_COMMENT}) | {_COMMON}
        | (?P<quoted>"(?:[^"]|"")*+"|`(?:[^`]|``)*+`) | (?!/\*)(?P<sign>[-+*/%^<>=!~&|(),.;])""",
        re.VERBOSE | re.DOTALL,
    ),
}
_LOCKS = {("for", "update"), ("for", "share"), ("for", "no"), ("for", "key"), ("in", "share")}
# After these, a name and a parenthesis are a table and its columns, or a type.
_BEFORE_A_NEW_NAME = {"as", "with", "recursive"}


class QueryError(ReadError):
    pass


class Statement(NamedTuple):
    # Without comments, in which MySQL would find hints, or a final semicolon.
    text: str
    # The names that follow a dot. PostgreSQL reads t.f as f(t) if there is no such column.
    attributes: frozenset[str]


class _Token(NamedTuple):
    kind: str
    text: str
    # In lower case: of a word or a quoted name, and of a word alone.
    name: str | None = None
    keyword: str | None = None


_NOTHING = _Token("space", "")


def check_query(query: str, engine: Engine, allowed_functions: Collection[str] = ()) -> Statement:
    pieces = list(_tokens(query, engine))
    while pieces and (pieces[-1].kind == "space" or pieces[-1].text == ";"):
        pieces.pop()
    tokens = [token for token in pieces if token.kind != "space"]
    _check_shape(tokens)
    allowed, attributes = {name.lower() for name in allowed_functions}, set()
    padded = [_NOTHING, _NOTHING, *tokens, _NOTHING]
    for qualifier, previous, token, following in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        if (token.keyword, following.keyword) in _LOCKS:
            raise QueryError("the query may not lock rows")
        if token.keyword == "into":
            raise QueryError("the query may not have INTO")
        if token.name is None or ANY_FUNCTION in allowed:
            continue
        name = token.name
        if following.text != "(":
            if previous.text == "." and name not in allowed:
                attributes.add(name)
            continue
        if previous.text == "." and qualifier.name != "pg_catalog":
            name = f"{qualifier.name}.{name}"
        if name not in HARMLESS and name not in allowed and previous.keyword not in _BEFORE_A_NEW_NAME:
            raise not_allowed(name)
    return Statement("".join(token.text for token in pieces), frozenset(attributes))


def not_allowed(function: str) -> QueryError:
    return QueryError(
        f"the query may not call {function[:64]}; if that only reads, add it to the MetricSource's allowedFunctions"
    )


def _tokens(query: str, engine: Engine) -> Iterator[_Token]:
    # Whether a backslash escapes a quote depends on the server's settings.
    if re.search(r"""\\['"`]|\x00""", query):
        raise QueryError("the query may not have a NUL, or a backslash before a quote; write a quote twice instead")
    position = 0
    while position < len(query):
        match = _TOKEN[engine].match(query, position)
        if match is None:
            raise QueryError(
                f"the query cannot be read at character {position + 1}, {query[position : position + 12]!r}; close"
                " quotes and comments, and use no variables, parameters, dollar quotes or nested comments"
            )
        position = match.end()
        kind, text = str(match.lastgroup), match.group()
        keyword = text.lower() if kind == "word" else None
        name = text[1:-1].lower() if kind == "quoted" else keyword
        yield _Token("space", " ") if kind == "comment" else _Token(kind, text, name, keyword)


def _check_shape(tokens: list[_Token]) -> None:
    first = next((token for token in tokens if token.text != "("), _NOTHING)
    if first.keyword not in ("select", "with") or any(token.text == ";" for token in tokens):
        raise QueryError("the query must be one statement that starts with SELECT or WITH")
    depth = 0
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        if depth < 0:
            break
    if depth:
        raise QueryError("the query's parentheses do not match")
