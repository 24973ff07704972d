"""Queries to PostgreSQL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pg8000.exceptions import DatabaseError, InterfaceError
from pg8000.native import Connection
from scramp.core import IterationCount

from trimtab.sources.kinds.sql import session as faults
from trimtab.sources.kinds.sql.session import DatabaseSession, NoTlsError
from trimtab.sources.languages.sql import HARMLESS, Statement, not_allowed
from trimtab.sources.replies import ReadError, network_fault

# The server chooses how long a login computes, and nothing can stop the thread. PostgreSQL's default is 4,096.
IterationCount.MAX_ITERATION_COUNT = 100_000
# Local to the transaction, so that nothing stays on a connection that a pooler hands on.
_BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
    SET LOCAL statement_timeout = {0}; SET LOCAL idle_in_transaction_session_timeout = {1}
"""
# A rollback undoes every setting. It leaves the locks that a function behind a view may have taken for the session.
_RESET = "SELECT pg_catalog.pg_advisory_unlock_all(); ROLLBACK"
# Functions of one argument that may do more than compute. A cast has its type's name, and so do many columns.
_FUNCTIONS_AMONG = """
    SELECT lower(proname) FROM pg_catalog.pg_proc
    WHERE lower(proname) = ANY(CAST(:names AS name[])) AND pronargs >= 1 AND pronargs - pronargdefaults <= 1
    AND NOT (pronamespace = 'pg_catalog'::regnamespace AND (
        provolatile = 'i' OR proname = ANY(CAST(:harmless AS name[]))
        OR proname IN (SELECT typname FROM pg_catalog.pg_type)
    ))
"""
_CAUSES = {
    "28000": faults.BAD_LOGIN,
    "28P01": faults.BAD_LOGIN,
    "3D000": faults.NO_DATABASE,
    "42501": faults.DENIED,
    "42P01": faults.NO_TABLE,
    "42703": faults.NO_COLUMN,
    "42883": faults.NO_FUNCTION,
    "42601": f"{faults.SYNTAX}, or gives more than one column",
    "21000": faults.SEVERAL_ROWS,
    "22012": "the query divides by zero",
    "25006": faults.WRITES,
    "0A000": f"{faults.WRITES}, and must work as a subquery",
    "57014": faults.TOO_SLOW,
    "53300": faults.FULL,
    "57P03": "the server is starting or stopping",
}


class PostgreSQLDriver:
    def __init__(self, session: DatabaseSession) -> None:
        self._session, address = session, session.address
        with _in_our_words():
            self._connection = Connection(
                address.user,
                host=address.host,
                database=address.database,
                password=address.password or "",
                sock=session.socket,
                ssl_context=session.tls or False,
                application_name="trimtab",
                startup_params={"client_encoding": "UTF8"},
            )

    def begin(self) -> None:
        milliseconds, path = self._session.milliseconds, self._session.address.search_path
        with _in_our_words():
            self._connection.run(_BEGIN.format(milliseconds, 2 * milliseconds))
            if path:
                self._connection.run("SELECT set_config('search_path', :path, true)", path=path)

    def select(self, statement: Statement) -> str | None:
        connection = self._connection
        names = {"names": list(statement.attributes), "harmless": ["format", *statement.attributes & HARMLESS]}
        with _in_our_words():
            if statement.attributes and (found := connection.run(_FUNCTIONS_AMONG, **names)):
                # The server only picks among the query's own words.
                raise not_allowed(min(statement.attributes & {name for (name,) in found}, default="a function"))
            # Unlike run, this uses the protocol that takes one statement only.
            value: str | None = connection.execute_unnamed(f"SELECT left(({statement.text})::text, 64)").rows[0][0]
        return value

    def reset(self) -> None:
        with _in_our_words():
            self._connection.run(_RESET)

    def close(self) -> None:
        with suppress(InterfaceError, OSError):
            self._connection.close()


@contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        code = error.args[0].get("C", "")
        suffix = f" (SQLSTATE {code})" if re.fullmatch("[0-9A-Z]{5}", code) else ""
        raise ReadError(_CAUSES.get(code, faults.OTHER) + suffix) from None
    except InterfaceError as error:
        raise (NoTlsError() if "refuses SSL" in str(error) else network_fault(error)) from None
