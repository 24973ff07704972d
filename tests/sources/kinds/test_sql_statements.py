import time

import pytest

from trimtab.sources.languages.sql import QueryError, check_query

ENGINES = ("PostgreSQL", "MySQL")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM jobs", "starts with SELECT"),
        ("  ;", "starts with SELECT"),
        ("SELECT 1; DELETE FROM jobs", "one statement"),
        ("SELECT 1), (SELECT 2", "parentheses"),
        ("SELECT id FROM jobs FOR UPDATE", "lock rows"),
        ("SELECT id FROM jobs for/**/share", "lock rows"),
        ("SELECT id FROM jobs LOCK IN SHARE MODE", "lock rows"),
        ("SELECT 1 INTO OUTFILE 'x'", "INTO"),
        ("SELECT 1e0into OUTFILE 'x'", "cannot be read"),
        ("SELECT 1.into OUTFILE 'x'", "cannot be read"),
        ("SELECT SLEEP /* a while */ (9)", "call sleep"),
        ('SELECT "pg_sleep"(9)', "call pg_sleep"),
        ("SELECT pg_catalog.pg_sleep(9)", "call pg_sleep"),
        ("SELECT mine.count(9)", "call mine.count"),
        ("SELECT DISTINCT ON (id) pg_sleep(9) FROM jobs", "call pg_sleep"),
        ("SELECT U&\"pg_sleep\" UESCAPE '!' (9)", "cannot be read"),
        (r"SELECT '\'', sleep(9), '\''", "backslash"),
        ("SELECT $$'$$, pg_sleep(9), $$'$$", "cannot be read"),
        ("SELECT a$$ FROM jobs", "cannot be read"),
        ("SELECT 1 /*! + sleep(9) */", "cannot be read"),
        ("SELECT 1 /* /* */ ' */, pg_sleep(9) --'", "cannot be read"),
        ("SELECT {fn sleep(9)}", "cannot be read"),
        ("SELECT sleep\v(9)", "cannot be read"),
        ("SELECT 'open", "cannot be read"),
        ("SELECT 1\0", "NUL"),
    ],
)
def test_what_could_do_more_than_read_is_refused(engine, query, cause):
    with pytest.raises(QueryError, match=cause):
        check_query(query, engine)


@pytest.mark.parametrize("query", ["SELECT @a := 1", "SELECT 1--sleep(9)", "SELECT `sleep`(9)"])
def test_mysql_is_read_by_its_own_rules(query):
    with pytest.raises(QueryError):
        check_query(query, "MySQL")


def test_the_server_gets_no_comments_and_so_no_hints():
    query = "SELECT /*+ MAX_EXECUTION_TIME(0) */ 'a -- b;' # the rest\n; -- end"
    assert check_query(query, "MySQL").text.split() == ["SELECT", "'a", "--", "b;'"]


def test_a_source_can_allow_a_function():
    query = "SELECT Queue.Backlog('mail')"
    assert check_query(query, "PostgreSQL", ["queue.backlog"]).text == query
    with pytest.raises(QueryError, match="allowedFunctions"):
        check_query(query, "PostgreSQL", ["backlog"])


def test_a_source_can_allow_every_function_and_still_takes_only_one_select():
    assert check_query("SELECT t.items FROM q.depth('mail') t", "PostgreSQL", ["*"]).attributes == set()
    for query in ("DELETE FROM jobs", "SELECT f() INTO t", "SELECT f() FROM jobs FOR UPDATE", "SELECT 1; SELECT f()"):
        with pytest.raises(QueryError):
            check_query(query, "PostgreSQL", ["*"])


@pytest.mark.parametrize("filler", ["'", "/*", "(", "1e", '"a', "a."])
def test_the_longest_query_is_judged_in_linear_time(filler):
    started = time.process_time()
    with pytest.raises(QueryError):
        check_query("SELECT " + filler * (16_000 // len(filler)) + "$", "PostgreSQL")
    assert time.process_time() - started < 1
