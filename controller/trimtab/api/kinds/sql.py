"""PostgreSQL and MySQL."""

import re
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.logins import AzureIdentity
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule

Engine = Literal["PostgreSQL", "MySQL"]
HOST = "^([-A-Za-z0-9_]+([.][-A-Za-z0-9_]+)*[.]?|[0-9A-Fa-f:.]+)$"
ANY_FUNCTION = "*"
# The controller's token goes there, so it must be Azure's.
_AZURE_HOST = "^([-A-Za-z0-9]+[.])+postgres[.]database[.](azure[.]com|usgovcloudapi[.]net|chinacloudapi[.]cn)$"

_Name = Annotated[str, Field(min_length=1, max_length=256)]
_Function = Annotated[str, Field(max_length=128, pattern="^([*]|[A-Za-z0-9_]+([.][A-Za-z0-9_]+)?)$")]


class SQLSource(Model):
    """One PostgreSQL or MySQL database. Set connectionString, or host and username."""

    engine: Engine
    """The kind of server."""
    connection_string: SecretKey | None = None
    """The address and login, as a URL, as libpq's key=value pairs, or as Go's or .NET's drivers take them. The fields
    below override its parts."""
    host: Annotated[str, Field(max_length=253, pattern=HOST)] | None = None
    """The server's name or IP address."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """Default: 5432 or 3306."""
    database: _Name | None = None
    """The database."""
    username: _Name | None = None
    """The user name."""
    password: SecretKey | None = None
    """The password."""
    azure_identity: AzureIdentity | None = None
    """Log in to Azure Database for PostgreSQL as the controller, with a token in place of the password, over TLS."""
    tls: Tls | None = None
    """Requires TLS and a trusted certificate, even when it is empty. Default: as connectionString says, else TLS if the
    server offers it."""
    allowed_functions: Annotated[tuple[_Function, ...], Field(max_length=128)] | None = None
    """Functions that queries may call besides the common built-in ones, spelled as in the query. "*" is any."""

    rules = (
        Rule(
            "connectionString",
            "set connectionString, or host and username",
            "has(self.connectionString) || (has(self.host) && has(self.username))",
            lambda source: bool(source.connection_string or (source.host and source.username)),
        ),
        Rule(
            "azureIdentity",
            "needs engine: PostgreSQL and a host of Azure's, such as shop.postgres.database.azure.com, and no password"
            " or connectionString",
            "!has(self.azureIdentity) || (self.engine == 'PostgreSQL' && !has(self.password)"
            f" && !has(self.connectionString) && has(self.host) && self.host.matches('{_AZURE_HOST}'))",
            lambda source: (
                source.azure_identity is None
                or (
                    source.engine == "PostgreSQL"
                    and not (source.password or source.connection_string)
                    and re.fullmatch(_AZURE_HOST, source.host or "") is not None
                )
            ),
        ),
    )


class SQLMetric(SourcedMetric):
    """The number that a SELECT gives."""

    query: Annotated[str, Field(min_length=1, max_length=16_384)]
    """One SELECT that gives one row with one number."""
    when_empty: Literal["Fail", "Zero"] = "Fail"
    """What NULL or no row means. Fail holds the replicas; Zero reads it as 0."""

    @property
    def label(self) -> str:
        query = " ".join(self.query.split())
        return f"query {query if len(query) <= 80 else query[:77] + '...'}"


KIND = Kind(
    __name__,
    "SQL",
    SQLMetric,
    SQLSource,
    manual="other-sources.md",
    extra="sql",
    libraries=("pg8000", "pymysql"),
    concurrency=4,
)
