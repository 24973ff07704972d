"""Against a real PostgreSQL and a real MySQL, as a user who has every right: the limits must be ours."""

import asyncio
import socket
import threading
from contextlib import AsyncExitStack, closing, contextmanager
from unittest.mock import AsyncMock

import pg8000.dbapi
import pymysql
import pytest
from pydantic import ValidationError

from tests.servers.mysql import MySQLServer
from tests.servers.postgresql import PostgreSQLServer
from tests.sources.kinds.support import certificate, connected, fails, source_block
from tests.sources.queues.support import Example, refs
from tests.support.waiting import eventually
from trimtab.sources.interface import Setup
from trimtab.sources.kinds import sql as client
from trimtab.sources.kinds.sql import pool
from trimtab.sources.languages.sql import Statement
from trimtab.sources.logins import azure
from trimtab.sources.logins.common import Expiring
from trimtab.tools.sandbox.ports import LOOPBACK

pytestmark = pytest.mark.xdist_group("sql")
SERVERS = {"PostgreSQL": PostgreSQLServer, "MySQL": MySQLServer}
COUNT = "SELECT count(*) FROM jobs"


class Database:
    def __init__(self, engine, server):
        self.engine, self.server = engine, server
        self.url = f"{engine.lower()}://{server.user}:{server.password}@{LOOPBACK}:{server.port}/{server.database}"

    @contextmanager
    def cursor(self):
        server, driver = self.server, pymysql if self.engine == "MySQL" else pg8000.dbapi
        login = {"user": server.user, "password": server.password, "database": server.database}
        with closing(driver.connect(host=LOOPBACK, port=server.port, **login)) as connection:
            yield connection.cursor()

    def run(self, *statements):
        with self.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            value = cursor.fetchall()[0][0] if cursor.description else None
            cursor.execute("COMMIT")
            return value

    def fill(self, count):
        self.run("DELETE FROM jobs", *(f"INSERT INTO jobs VALUES ({n}, 'queued')" for n in range(count)))

    def pick(self, postgresql, mysql):
        return mysql if self.engine == "MySQL" else postgresql

    def other_sessions(self):
        return self.run(
            self.pick(
                "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'",
                "SELECT count(*) - 1 FROM information_schema.processlist WHERE user = 'root'",
            )
        )

    def source(self, parameters="", **block):
        secrets = {"url": self.url + parameters}
        return connected("SQL", secrets, engine=self.engine, **refs(connectionString="url"), **block)


@pytest.fixture(scope="module", params=SERVERS)
def running(request, tmp_path_factory):
    with SERVERS[request.param](tmp_path_factory.mktemp("sql"), certificate()) as server:
        database = Database(request.param, server)
        database.run("CREATE TABLE jobs (id int PRIMARY KEY, state varchar(16))")
        yield database


@pytest.fixture
def database(running):
    running.fill(3)
    return running


@contextmanager
def restarted(database, certificate):
    server, usual = database.server, database.server.certificate

    def restart(certificate):
        server.kill()
        server.certificate = certificate
        server.start()

    restart(certificate)
    try:
        yield
    finally:
        restart(usual)


def test_from_zero_to_n_and_back_holding_while_the_server_is_down(api, namespace, impatient_controller, database):
    database.fill(0)
    example = Example(api, namespace, "sql.yaml", {"connection": database.url}, engine=database.engine)
    example.reaches(0)
    example.source_is("Reachable")
    database.fill(23)
    example.reaches(3)
    database.server.kill()
    try:
        example.holds(3, "the connection was refused")
    finally:
        database.server.start()
    database.fill(0)
    example.reaches(0)
    example.assert_nothing_leaked(impatient_controller)
    assert database.server.password not in impatient_controller.log


async def test_queries_as_people_write_them(database):
    airflow = (
        "SELECT ceil(COUNT(*)::decimal / 2) FROM jobs WHERE (state='running' OR state='queued') AND state != 'k8s';",
        "SELECT CEIL(COUNT(*) / 2) FROM `jobs` WHERE (state='running' OR state='queued') AND state != \"k8s\";",
    )
    queries = {
        database.pick(*airflow): 2,
        "-- The backlog\r\nselect count(j.id) /* all */\r\nfrom jobs j -- of them": 3,
        "WITH w(n) AS (SELECT id FROM jobs WHERE state LIKE 'que%') SELECT coalesce(avg(n), 0) + 0.5 FROM w": 1.5,
        "SELECT id FROM jobs WHERE state NOT IN ('it''s :é', 'sleep(9); %s') ORDER BY id DESC LIMIT 1": 2,
        "(SELECT 7) UNION (SELECT 7)": 7,
        "SELECT '12'": 12,
    }
    async with database.source() as reader:
        assert {query: await reader.read(query=query) for query in queries} == queries


@pytest.mark.parametrize("query", ["SELECT max(id) FROM jobs WHERE id > 9", "SELECT id FROM jobs WHERE id > 9"])
async def test_null_and_no_row_are_zero_only_on_request(database, query):
    async with database.source() as reader:
        with fails("NULL or no row"):
            await reader.read(query=query)
        assert await reader.read(query=query, whenEmpty="Zero") == 0


async def test_a_bad_query_is_a_failure_in_our_words(database):
    causes = {
        "SELECT 'hunter2'": "not a number",
        "SELECT ''": "not a number",
        "SELECT id FROM jobs": "more than one row",
        "SELECT 1, 2": "more than one column",
        "SELECT count(*) FROM hunter2": "table that does not exist",
        "SELECT hunter2 FROM jobs": "column that does not exist",
        "SELECT 1 FROM WHERE hunter2": "syntax error",
    }
    async with database.source() as reader:
        for query, cause in causes.items():
            with fails(cause):
                await reader.read(query=query, whenEmpty="Zero")


async def test_an_author_cannot_write_lock_or_sleep(database):
    queries = database.pick(
        [
            "SELECT pg_sleep(30)",
            "SELECT (30).pg_sleep",
            "SELECT n.pg_sleep FROM generate_series(30, 30) n",
            'SELECT (1::bigint)."pg_advisory_lock"',
            "SELECT pg_advisory_lock(1)",
            "SELECT set_config('statement_timeout', '0', false)",
            "SELECT query_to_xml('select pg_sleep(30)', true, true, '')",
            "WITH gone AS (DELETE FROM jobs RETURNING 1) SELECT count(*) FROM gone",
            "SELECT id FROM jobs LIMIT 1 FOR KEY SHARE",
        ],
        [
            "SELECT sleep(30)",
            "SELECT benchmark(1e12, 1)",
            "SELECT get_lock('a', 30)",
            "SELECT id FROM jobs LIMIT 1 FOR SHARE",
            "SELECT id FROM jobs LIMIT 1 LOCK IN SHARE MODE",
        ],
    )
    async with database.source() as reader:
        for query in queries:
            with fails("may not|may only read"):
                await reader.read(query=query, whenEmpty="Zero")
        assert await reader.read(query=COUNT) == 3


async def test_a_function_cannot_be_called_as_if_it_were_a_column(database):
    if database.pick(False, True):
        pytest.skip("only PostgreSQL reads t.f as f(t)")
    async with database.source() as reader:
        for query in ("SELECT ('port'::text).current_setting", "SELECT t.current_setting FROM lower('port') t"):
            with fails("may not call current_setting"):
                await reader.read(query=query)
        columns = ("name", "date", "age", "format", "count", "time", "length")
        row = ", ".join(f'1 AS "{name}"' for name in columns)
        assert (
            await reader.read(query=f"SELECT {' + '.join(f't.{name}' for name in columns)} FROM (SELECT {row}) t") == 7
        )


@pytest.mark.parametrize("allowed", ["drain", "*"])
async def test_even_an_allowed_function_cannot_write(database, allowed):
    database.run("DROP FUNCTION IF EXISTS drain")
    database.run(
        database.pick(
            "CREATE FUNCTION drain() RETURNS int LANGUAGE sql AS 'DELETE FROM jobs; SELECT 1'",
            "CREATE FUNCTION drain() RETURNS int DETERMINISTIC BEGIN DELETE FROM jobs; RETURN 1; END",
        )
    )
    async with database.source(allowedFunctions=[allowed]) as reader:
        with fails("may only read"):
            await reader.read(query="SELECT drain()")
    assert database.run(COUNT) == 3


async def test_the_server_takes_one_statement_even_if_our_check_missed_a_second(database, monkeypatch):
    rest = database.pick(
        ")::text, 1); COMMIT; DELETE FROM jobs; SELECT left((SELECT 1", ") AS CHAR), 1); SELECT LEFT(CAST((1"
    )
    monkeypatch.setattr(client, "check_query", lambda *_: Statement(f"SELECT 1{rest}", frozenset()))
    async with database.source() as reader:
        with fails("syntax error"):
            await reader.read(query=COUNT)
    assert database.run(COUNT) == 3


async def test_nothing_outlasts_a_query(database):
    take = database.pick("pg_try_advisory_lock(1)::int", "get_lock('a', 0)")
    async with database.source(allowedFunctions=[take.partition("(")[0]]) as reader:
        assert await reader.read(query=f"SELECT {take}") == 1
        eventually(database.other_sessions, 0)
        assert database.run(f"SELECT {take}") == 1


def session_id(database):
    """A query for it that calls no function. A view may."""
    database.run(f"CREATE OR REPLACE VIEW me AS SELECT {database.pick('pg_backend_pid()', 'connection_id()')} AS id")
    return "SELECT id FROM me"


@pytest.mark.parametrize("allowed", [[], ["*"]])
async def test_queries_share_a_connection_however_much_they_read_in_all(database, allowed, monkeypatch):
    monkeypatch.setattr("trimtab.sources.kinds.sql.session.MAX_SHORT_REPLY_BYTES", 5000)
    query = session_id(database)
    async with database.source(allowedFunctions=allowed) as reader:
        assert len({await reader.read(query=query) for _ in range(60)}) == 1
        assert await reader.read(query=COUNT) == 3
        database.fill(5)
        assert await reader.read(query=COUNT) == 5
        assert await reader.read(query="SELECT char_length('é')") == 1
    eventually(database.other_sessions, 0)


async def test_a_view_leaves_nothing_on_a_connection_that_is_kept(database):
    take = database.pick("pg_try_advisory_lock(1)::int", "get_lock('a', 0)")
    database.run("DROP VIEW IF EXISTS marks", "DROP FUNCTION IF EXISTS mark")
    database.run(
        database.pick(
            "CREATE FUNCTION mark() RETURNS int LANGUAGE sql AS $$ SELECT length(set_config('my.marks',"
            " concat(current_setting('my.marks', true), 'x'), false)) $$",
            "CREATE FUNCTION mark() RETURNS int NO SQL BEGIN SET @n = coalesce(@n, 0) + 1; RETURN @n; END",
        ),
        f"CREATE VIEW marks AS SELECT mark() * {take} AS n",
    )
    query = session_id(database)
    async with database.source() as reader:
        first = await reader.read(query=query)
        assert [await reader.read(query="SELECT n FROM marks") for _ in range(2)] == [1, 1]
        assert database.run(f"SELECT {take}") == 1
        assert await reader.read(query=query) == first


async def test_a_connection_that_the_server_has_ended_costs_no_reading(database):
    query = session_id(database)
    async with database.source() as reader:
        first = int(await reader.read(query=query))
        database.run(database.pick(f"SELECT pg_terminate_backend({first})", f"KILL {first}"))
        eventually(database.other_sessions, 0)
        assert await reader.read(query=query) != first


@pytest.mark.parametrize("limit", ["IDLE_SECONDS", "LONGEST_LIFE"])
async def test_an_idle_or_old_connection_is_closed(database, monkeypatch, limit):
    monkeypatch.setattr(pool, limit, 0.05)
    async with database.source() as reader:
        await reader.read(query=COUNT)
        await asyncio.to_thread(eventually, database.other_sessions, 0)


async def test_a_new_connection_takes_the_place_of_an_idle_one(database):
    async with database.source() as reader:
        await reader.read(query=COUNT)
        await reader.check()
        eventually(database.other_sessions, 0)


async def test_many_sources_for_one_server_keep_few_connections(database, monkeypatch):
    monkeypatch.setattr(pool, "MOST_IDLE_PER_SERVER", 2)
    async with AsyncExitStack() as stack:
        for _ in range(4):
            reader = await stack.enter_async_context(database.source())
            assert await reader.read(query=COUNT) == 3
        eventually(database.other_sessions, 2)


async def test_the_server_itself_ends_a_long_query(database):
    tables = ", ".join(f"jobs t{n}" for n in range(30))
    async with database.source(timeout=1) as reader:
        with fails("the server ended it"):
            await reader.read(query=f"SELECT /*+ MAX_EXECUTION_TIME(0) */ sum(t0.id + t29.id) FROM {tables}")
    eventually(database.other_sessions, 0)


async def test_a_query_waits_for_no_row_and_not_long_for_a_table(database):
    async with database.source(timeout=2) as reader:
        with database.cursor() as cursor:
            cursor.execute("UPDATE jobs SET state = 'running'")
            assert await reader.read(query=COUNT) == 3
            cursor.execute(database.pick("LOCK TABLE jobs", "LOCK TABLES jobs WRITE"))
            with fails("the server ended it"):
                await reader.read(query=COUNT)


@pytest.mark.parametrize("parameters", ["", "?sslmode=disable"])
async def test_a_huge_reply_is_cut_off(database, parameters):
    async with database.source(parameters, allowedFunctions=["repeat"]) as reader:
        with fails("not a number"):
            await reader.read(query="SELECT repeat('x', 5000000)")
        if database.engine == "PostgreSQL":
            with fails("larger than 64 KiB"):
                await reader.read(query="SELECT repeat('x', 5000000)::int")


async def test_fields_override_the_string_and_a_bad_login_is_named(database):
    async with database.source(**refs(password="wrong")) as reader:
        with fails("refused the login"):
            await reader.check()
    async with database.source(database="hunter2") as reader:
        with fails("database does not exist"):
            await reader.check()


async def test_a_user_with_any_password_reads_only_what_is_granted(database):
    password = "'hunter2 /:@%41,=ä'"
    database.run(f"CREATE USER reader {database.pick('PASSWORD', 'IDENTIFIED BY')} {password}")
    address = {"host": LOOPBACK, "port": database.server.port, "database": database.server.database}
    async with connected(
        "SQL", engine=database.engine, username="reader", **address, **refs(password="password")
    ) as reader:
        with fails("may not"):
            await reader.read(query=COUNT)
        database.run("GRANT SELECT ON jobs TO reader")
        assert await reader.read(query=COUNT) == 3


async def test_tls_that_is_asked_for_is_verified(database):
    for source in (database.source(tls={}), database.source("?sslmode=require")):
        async with source as reader:
            with fails("certificate is not trusted"):
                await reader.check()
    async with database.source(tls=refs(ca="ca")) as reader:
        await reader.check()
    with restarted(database, certificate("elsewhere.example")):
        async with database.source(tls=refs(ca="ca")) as reader:
            with fails("certificate is not trusted"):
                await reader.check()
        async with database.source(tls={"insecureSkipVerify": True}) as reader:
            await reader.check()
        async with database.source("?sslmode=verify-ca", tls=refs(ca="ca")) as reader:
            await reader.check()


@pytest.mark.parametrize("running", ["PostgreSQL"], indirect=True)
async def test_azures_token_is_the_password_and_goes_only_to_a_verified_server_of_azures(database, monkeypatch):
    """The name is never looked up: whatever is dialled is this server."""
    host, scopes, server = "shop.postgres.database.azure.com", [], database.server

    async def token(_, scope):
        scopes.append(scope)
        return Expiring(server.password, 3600)

    monkeypatch.setattr(azure, "_token", token)
    monkeypatch.setattr(Setup, "dial_at", AsyncMock(return_value=LOOPBACK))
    block = {"engine": "PostgreSQL", "host": host, "port": server.port, "azureIdentity": {}}
    block |= {"username": server.user, "database": server.database}
    with fails("controller's namespace"):
        await connected("SQL", **block).__aenter__()
    for change in ({"host": f"{host}.example"}, {"tls": {"insecureSkipVerify": True}}, {"engine": "MySQL"}):
        with pytest.raises(ValidationError, match=r"azureIdentity|identity"):
            source_block("SQL", **block | change)
    async with connected("SQL", beside_controller=True, **block) as reader:
        with fails("certificate is not trusted"):
            await reader.check()
    with restarted(database, certificate(host)):
        async with connected("SQL", beside_controller=True, **block, tls=refs(ca="ca")) as reader:
            assert [await reader.read(query=COUNT) for _ in range(2)] == [3, 3]
    assert scopes == ["https://ossrdbms-aad.database.windows.net/.default"] * 2


async def test_a_server_without_tls_gets_the_login_only_if_tls_is_optional(database):
    with restarted(database, None):
        async with database.source("?sslmode=disable", tls=refs(ca="ca")) as reader:
            with fails("does not offer TLS"):
                await reader.check()
        async with database.source() as reader:
            assert [await reader.read(query=COUNT) for _ in range(2)] == [3, 3]


@pytest.mark.parametrize("engine", SERVERS)
async def test_a_server_that_hangs_keeps_no_thread_past_the_deadline(engine):
    with socket.create_server((LOOPBACK, 0)) as silent:
        async with connected("SQL", engine=engine, host=LOOPBACK, port=silent.getsockname()[1], username="a") as reader:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(reader.check(), 0.5)
        eventually(lambda: [thread for thread in threading.enumerate() if thread.name.startswith("sql")], [])
