"""Queries to MySQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import CR

from trimtab.sources.kinds.sql import session as faults
from trimtab.sources.kinds.sql.session import DatabaseSession, NoTlsError
from trimtab.sources.languages.sql import Statement
from trimtab.sources.replies import ReadError, network_fault

_COM_RESET_CONNECTION = 0x1F
_CAUSES = {
    1045: faults.BAD_LOGIN,
    1130: faults.BAD_LOGIN,
    3159: faults.BAD_LOGIN,
    1044: faults.NO_DATABASE,
    1049: faults.NO_DATABASE,
    1046: "no database is chosen; set database",
    1142: faults.DENIED,
    1143: faults.DENIED,
    1146: faults.NO_TABLE,
    1054: faults.NO_COLUMN,
    1305: faults.NO_FUNCTION,
    1064: faults.SYNTAX,
    1242: faults.SEVERAL_ROWS,
    1241: faults.SEVERAL_COLUMNS,
    1792: faults.WRITES,
    3024: faults.TOO_SLOW,
    1969: faults.TOO_SLOW,
    1040: faults.FULL,
    1203: faults.FULL,
    1226: faults.FULL,
}


class MySQLDriver:
    def __init__(self, session: DatabaseSession) -> None:
        self._milliseconds, address = session.milliseconds, session.address
        self._connection = pymysql.Connection(
            host=address.host,
            user=address.user,
            password=(address.password or "").encode(),
            database=address.database,
            ssl=session.tls,
            ssl_disabled=session.tls is None,
            program_name="trimtab",
            autocommit=None,
            defer_connect=True,
        )
        with _in_our_words():
            self._connection.connect(session.socket)

    def begin(self) -> None:
        with _in_our_words(), self._connection.cursor() as cursor:
            cursor.execute(f"SET SESSION {_limits(self._connection.get_server_info(), self._milliseconds)}")
            # Under SERIALIZABLE, which a server may default to, a plain SELECT locks its rows.
            cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY")

    def select(self, statement: Statement) -> str | None:
        with _in_our_words(), self._connection.cursor() as cursor:
            cursor.execute(f"SELECT LEFT(CAST(({statement.text}) AS CHAR), 64) AS value")
            value: str | None = cursor.fetchall()[0][0]
        return value

    def reset(self) -> None:
        connection: Any = self._connection
        with _in_our_words():
            # PyMySQL has no method for this command. It also puts the character set back to the server's default.
            connection._execute_command(_COM_RESET_CONNECTION, b"")
            connection._read_ok_packet()
            connection.set_character_set(connection.charset)

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except pymysql.MySQLError as error:
        code = error.args[0]
        if code == CR.CR_SSL_CONNECTION_ERROR:
            raise NoTlsError from None
        if not isinstance(code, int) or CR.CR_ERROR_FIRST <= code < 3000:
            raise network_fault(error) from None
        raise ReadError(f"{_CAUSES.get(code, faults.OTHER)} (error {code})") from None


def _limits(version: str, milliseconds: int) -> str:
    idle = f"wait_timeout = {milliseconds // 500 + 1}"
    if "MariaDB" in version:
        return f"max_statement_time = {milliseconds / 1000}, {idle}"
    return f"max_execution_time = {milliseconds}, {idle}"
