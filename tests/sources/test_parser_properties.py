"""The parsers that are ours raise only their own errors, and keep their promises, whatever they are given.

The examples are the same in each run. EXAMPLES=20000 tries more, and fresh ones.
"""

import asyncio
import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from urllib.parse import quote, unquote

import promql_parser
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from pydantic import ValidationError
from yarl import URL

from tests.sources.kinds.support import metric_block
from trimtab.api.selector import Requirement, Selector, SelectorError
from trimtab.sources.kinds.sql.connection_string import ConnectionStringError, parse
from trimtab.sources.languages.pages import find_in_json, find_series
from trimtab.sources.languages.promql import confine, promql_fault
from trimtab.sources.languages.sql import HARMLESS, QueryError, check_query
from trimtab.sources.replies import ReadError

thorough = settings(
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
ENGINES = st.sampled_from(["PostgreSQL", "MySQL"])


def soup(words):
    """A language's own words in any order, with some noise. Blanks part the words."""
    word = st.sampled_from([*words.split(), " ", " ", "\n", "\r", "\t"])
    return st.lists(word | word | word | st.text(max_size=2), max_size=12).map("".join)


def grammar(leaves, *forms):
    """Nests the forms, in each of which $ stands for a smaller expression."""

    def nest(inner):
        return st.builds(
            lambda form, a, b: form.replace("$", a, 1).replace("$", b), st.sampled_from(forms), inner, inner
        )

    return st.recursive(st.sampled_from(leaves), nest, max_leaves=6)


def spoilt(texts, noise):
    """Some as they are, and some with noise in one place."""

    def insert(text, place, addition):
        return text[: place % (len(text) + 1)] + addition + text[place % (len(text) + 1) :]

    return texts | st.builds(insert, texts, st.integers(0, 200), noise) | noise


PROMQL_NOISE = soup(
    """up sum by on bool offset nan inf or @ ( ) { } [ ] [5m] , = != =~ " ' ` \\ # - 1 1e999 0x 5m : ns"""
)
PROMQL = grammar(
    [
        "up",
        "sum",
        "by",
        "start",
        "a:b",
        'up{a="}"}',
        "up{a=~`\\`}",
        "{'a'}",
        '{a="1",}',
        'up{"ns"!="x"}',
        "1",
        "time()",
    ],
    *(
        "$ + $",
        "$ or $",
        "$ > bool $",
        "-$",
        "($)",
        "sum($)",
        "sum by (a) ($)",
        "SUM($) without (by)",
        "topk(scalar($), $)",
    ),
    *(
        "$ / on(a) group_left(b) $",
        "$ * ignoring(a) group_right $",
        "rate($[5m])",
        "rate(($)[5m:])",
        "$ offset 5m",
        "$ @ end()",
    ),
    *("$ # up\n", "$ # \r+ $", 'label_join($, "a", ")", "b")', "absent($)"),
)


def selectors_in(query):
    """By the parser's own walk of the very text that is sent."""
    found = []
    promql_parser.walk(promql_parser.parse(query), lambda node: found.append(getattr(node, "vector_selector", node)))
    return [node for node in found if isinstance(node, promql_parser.VectorSelector)]


@thorough
@given(spoilt(PROMQL, PROMQL_NOISE))
def test_every_selector_of_a_confined_query_has_the_matcher(query):
    promql_fault(query)
    try:
        confined = confine(query, "ns", "team")
        selectors = selectors_in(confined)
    except ReadError:
        return
    except ValueError:
        # Only what the confiner leaves to the server may be wrong: a string, or arithmetic in a range.
        assert re.search(r"""["'`\[]""", query)
        return
    for selector in selectors:
        assert not selector.matchers.or_matchers
        assert 'ns="team"' in map(str, selector.matchers.matchers)


@thorough
@given(PROMQL)
def test_a_valid_query_keeps_all_its_selectors_when_it_is_confined(query):
    with suppress(ValueError):
        before = [each.name for each in selectors_in(query)]
        assert [each.name for each in selectors_in(confine(query, "ns", "team"))] == before


SQL_NOISE = soup("""SELECT evil ( ) ' " ` -- # /* */ ; . , \\ 1 1e [ ] AS WITH $$ @ U& evil(1)""")
SQL = grammar(
    ["1", "'a'", "'evil(1)'", "'it''s'", "t.n", '"n"', "1.5e3"],
    *("$ + $", "abs($)", "evil($)", '"evil"($)', "EVIL /**/ ($)", "($)", "(SELECT $)", "$ -- '\n", "$ /* ' */", "$--$"),
    *("CAST($ AS char(1))", "(WITH evil(n) AS (SELECT $) SELECT n FROM evil)", "coalesce($, $)"),
).map("SELECT {} FROM (SELECT 1 AS n) t".format)


@thorough
@given(spoilt(SQL, SQL_NOISE), ENGINES)
def test_an_accepted_statement_calls_only_harmless_functions(query, engine):
    try:
        text = check_query(query, engine).text
    except QueryError:
        return
    assert check_query(text, engine).text.split() == text.split()
    if engine == "PostgreSQL" and "[" not in text:
        # SQLite stands in for a server: but for brackets, it splits a text into the same tokens as PostgreSQL.
        called = []
        with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.Error, UnicodeError):
            database.create_function("evil", 1, abs)
            database.set_authorizer(lambda action, _, name, *__: called.append((action, name)) or sqlite3.SQLITE_OK)
            database.execute(f"EXPLAIN {text}")
        assert {name for action, name in called if action == sqlite3.SQLITE_FUNCTION} <= HARMLESS


@thorough
@given(
    soup("""postgres:// mysql:// hunter2 host= port= password= sslmode= tcp( ) : @ / ? & ; ' " \\ [ ] % = ٣ 80 db"""),
    ENGINES,
)
def test_a_connection_string_gives_a_sound_address_or_an_error_that_does_not_repeat_it(text, engine):
    try:
        address = parse(text, engine)
    except ConnectionStringError as error:
        assert "hunter2" not in str(error)
    else:
        assert address.port is None or 0 < address.port < 65536
        assert re.fullmatch(r"[-\w.:]+", address.host or "none", re.ASCII)


PASSWORDS = soup("""a = ; ' " \\ @ : / ? # % ( ) tcp( host=""").filter(lambda text: text and text.isprintable())
SPELLINGS = [
    ("PostgreSQL", "postgresql://app:{url}@db:5/shop"),
    ("PostgreSQL", "host=db port=5 user=app password='{libpq}'"),
    ("PostgreSQL", "password='{libpq}' host=db port=5 user=app"),
    ("PostgreSQL", 'Host=db;Port=5;Username=app;Password="{dotnet}"'),
    ("PostgreSQL", 'Password="{dotnet}";Host=db;Port=5;Username=app'),
    ("MySQL", "app:{go}@tcp(db:5)/shop"),
]


@thorough
@given(st.sampled_from(SPELLINGS), PASSWORDS)
def test_any_password_comes_back_from_each_spelling_and_moves_no_other_part(spelling, password):
    engine, text = spelling
    libpq, dotnet = re.sub(r"(['\\])", r"\\\1", password), password.replace('"', '""')
    address = parse(text.format(url=quote(password, safe=""), libpq=libpq, dotnet=dotnet, go=password), engine)
    assert (address.host, address.port, address.user, address.password) == ("db", 5, "app", password)


@thorough
@given(st.builds(str.__add__, st.sampled_from("/?"), soup("/ . .. %2e %2E %2f %25 %5c ; ? @ a")))
def test_an_accepted_path_stays_under_the_sources_url(path):
    with suppress(ValidationError):
        url = URL("http://service/api" + metric_block("HTTP", path=path, json="a").path, encoded=True)
        assert (url.host, url.raw_path[:4]) == ("service", "/api")
        assert ".." not in unquote(unquote(url.raw_path))


KEYS = st.text('ab.#"\\0é ', min_size=1, max_size=3)
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@thorough
@given(
    st.lists(st.tuples(KEYS | st.integers(0, 2), DOCUMENTS), min_size=1, max_size=4), st.integers(0, 99), st.booleans()
)
def test_a_number_is_found_wherever_it_is_put_in_json(steps, number, is_indented):
    document = number
    for key, other in reversed(steps):
        document = [*[other] * key, document] if isinstance(key, int) else {"other": other, key: document}
    place = ".".join(re.sub(r"([.#\\])", r"\\\1", str(key)) for key, _ in steps)
    page = json.dumps(document, indent=1 if is_indented else None).encode()
    assert asyncio.run(find_in_json(b" " + page, metric_block("HTTP", json=place).json_)) == number


@thorough
@given(
    spoilt(DOCUMENTS.map(json.dumps), soup("""[ ] { } " \\ud800 1e999 , :""")),
    st.lists(
        st.sampled_from(["a", "0", "٣", "#", "#(a==1)", "#(a==007)", '#(b=="\t")', "9" * 99]), min_size=1, max_size=3
    ),
)
def test_any_json_and_path_give_a_number_or_nothing_or_a_failure(page, steps):
    with suppress(ReadError):
        assert isinstance(asyncio.run(find_in_json(page.encode(), ".".join(steps))), float | None)


def series_in(page, labels, chunk):
    async def chunks():
        for start in range(0, len(page), chunk):
            yield page[start : start + chunk]

    return asyncio.run(find_series(chunks(), "jobs", labels))


@thorough
@given(
    st.dictionaries(soup("""a " \\ n } { , = # jobs"""), st.integers(0, 99), min_size=1, max_size=4), st.integers(1, 40)
)
def test_each_series_of_a_real_exporter_is_found_however_the_page_is_cut(values, chunk):
    registry = CollectorRegistry()
    jobs, done = (Gauge(name, "jobs 1", ["queue"], registry=registry) for name in ("jobs", "jobs_done"))
    for queue, value in values.items():
        jobs.labels(queue).set(value)
        done.labels(queue).set(-1)
    page = generate_latest(registry)
    assert {queue: series_in(page, {"queue": queue}, chunk).values for queue in values} == {
        queue: [value] for queue, value in values.items()
    }


@thorough
@given(st.sampled_from(["jobs ", "jobs{", 'jobs{a="1"']), soup("""jobs { } a = " , \\ # 1 1e999 NaN __name__ 1_0"""))
def test_any_page_gives_numbers_or_a_failure(start, rest):
    with suppress(ReadError):
        assert all(isinstance(value, float) for value in series_in((start + rest).encode(), {}, 7).values)


LABEL_KEYS, LABEL_VALUES = st.sampled_from(["a", "in", "x.y/notin"]), st.sampled_from(["", "1", "20", "in", "a.b"])
REQUIREMENTS = (
    st.builds(Requirement, LABEL_KEYS, st.sampled_from(["in", "notin"]), st.lists(LABEL_VALUES, min_size=1).map(tuple))
    | st.builds(Requirement, LABEL_KEYS, st.sampled_from(["exists", "absent"]))
    | st.builds(Requirement, LABEL_KEYS, st.sampled_from("<>"), st.just(("5",)))
)


@thorough
@given(st.lists(REQUIREMENTS, max_size=4), st.dictionaries(LABEL_KEYS, LABEL_VALUES))
def test_a_selectors_text_gives_the_same_selector(requirements, labels):
    selector = Selector.parse(str(Selector.of(requirements)))
    assert selector == Selector.of(requirements)
    assert selector.matches(labels) == all(each.matches(labels) for each in requirements)


@thorough
@given(soup("a b/c in notin ( ) , = == != ! < > 1 - ٣"), st.dictionaries(LABEL_KEYS, LABEL_VALUES))
def test_any_text_gives_a_selector_that_works_or_a_selector_error(text, labels):
    with suppress(SelectorError):
        selector = Selector.parse(text)
        selector.matches(labels)
        assert Selector.parse(str(selector)) == selector


def test_a_key_is_found_in_a_large_object_however_it_is_escaped():
    page = json.dumps({"padding": "x" * 2**20, "é": 7}).encode()
    assert [asyncio.run(find_in_json(page, key)) for key in ("é", "absent")] == [7, None]
