from dataclasses import replace

import pytest

from tests.sources.kinds.support import fails
from trimtab.sources.kinds.sql.connection_string import ConnectionStringError, DatabaseAddress, parse

PLAIN = DatabaseAddress("db.shop", 6432, "jobs", "app", "hunter2")


@pytest.mark.parametrize(
    ("engine", "text", "differences"),
    [
        ("PostgreSQL", "postgres://app:hunter2@db.shop:6432/jobs\n", {}),
        ("PostgreSQL", "postgresql+psycopg2://app:hunter2@db.shop:6432/jobs?sslmode=disable", {"tls": "Off"}),
        ("PostgreSQL", "db+postgresql://app:a%2Fb%40@db.shop:6432/jobs", {"password": "a/b@"}),
        ("PostgreSQL", "postgres://app:p@ss#:+@db.shop:6432/jobs", {"password": "p@ss#:+"}),
        ("PostgreSQL", "jdbc:postgresql://db.shop:6432/jobs?user=app&password=a+b", {"password": "a+b"}),
        ("PostgreSQL", "postgres://app:hunter2@[::1]/jobs", {"host": "::1", "port": None}),
        ("PostgreSQL", "postgres://app:hunter2@db.shop:6432/jobs?options=-csearch_path%3Dq", {"search_path": "q"}),
        ("PostgreSQL", "host=db.shop port = 6432 dbname=jobs user=app password=hunter2", {}),
        ("PostgreSQL", r"host=db.shop port=6432 dbname=jobs user=app password='a \'b;'", {"password": "a 'b;"}),
        ("PostgreSQL", "user=app password=a;b=c host=db.shop port=6432 dbname=jobs", {"password": "a;b=c"}),
        (
            "PostgreSQL",
            "host=db.shop port=6432 dbname=jobs user=app password=hunter2 sslmode=verify-full sslrootcert=/ca",
            {"tls": "VerifyHost"},
        ),
        (
            "PostgreSQL",
            'Host=db.shop;Port=6432;Database=jobs;Username=app;Password="a;""b";SSL Mode=Require',
            {"password": 'a;"b', "tls": "VerifyAuthority"},
        ),
        ("MySQL", "app:hunter2@tcp(db.shop:6432)/jobs", {}),
        ("MySQL", "app:a@b/%41:@tcp(db.shop:6432)/jobs?tls=true", {"password": "a@b/%41:", "tls": "VerifyHost"}),
        ("MySQL", "mysql://app:hunter2@db.shop:6432/jobs?ssl-mode=REQUIRED", {"tls": "VerifyAuthority"}),
        ("MySQL", "Server=db.shop; Port=6432; Database=jobs; User ID=app; Pwd=hunter2;", {}),
    ],
)
def test_each_dialect_gives_the_same_address(engine, text, differences):
    assert parse(text, engine) == replace(PLAIN, **differences)


@pytest.mark.parametrize(
    ("engine", "text", "cause"),
    [
        ("PostgreSQL", "mysql://app:hunter2@db/jobs", "check the engine"),
        ("PostgreSQL", "postgres://app:hunter2/x@db/jobs", "percent-encode"),
        ("PostgreSQL", "postgres://app:hunter2@a,b/jobs", "several hosts"),
        ("PostgreSQL", "postgres://app:hunter2@db:99999/jobs", "port"),
        ("PostgreSQL", "postgres://app:hunter2@/jobs?host=/var/run/postgresql", "not a name"),
        ("PostgreSQL", "host=/tmp password=hunter2", "not a name"),
        ("MySQL", "app:hunter2@unix(/tmp/mysql.sock)/jobs", "is not a URL"),
        ("MySQL", "hunter2", "is not a URL"),
        pytest.param("MySQL", "hunter2" * 2000, "longer", id="long"),
    ],
)
def test_a_string_that_cannot_be_used_says_why_and_is_not_repeated(engine, text, cause):
    with fails(cause, ConnectionStringError):
        parse(text, engine)
