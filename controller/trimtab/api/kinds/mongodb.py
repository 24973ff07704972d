"""MongoDB."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, exactly_one_of

_Name = Annotated[str, Field(max_length=255, pattern=r"^[^\x00]+$")]


class MongoDBSource(Model):
    """One database of a MongoDB server, replica set or sharded cluster. Set connectionString or url."""

    connection_string: SecretKey | None = None
    """The address and login, as mongodb:// or mongodb+srv://. The fields below override its parts."""
    url: Annotated[str, Field(max_length=2048, pattern="^mongodb([+]srv)?://[^@]+$")] | None = None
    """A connection string with no login in it."""
    database: _Name | None = None
    """The database that has the collections. Default: the connection string's."""
    username: SecretKey | None = None
    """The user name."""
    password: SecretKey | None = None
    """The password."""
    tls: Tls | None = None
    """Turns TLS on, even when it is empty. Default: as the connection string says."""

    rules = (exactly_one_of("connection_string", "url"),)


class MongoDBMetric(SourcedMetric):
    """How many documents of a collection match a query."""

    collection: _Name
    """The collection or view."""
    query: Annotated[str, Field(min_length=1, max_length=16_384)]
    """The filter, in Extended JSON, such as {"state": "queued"}. It cannot run JavaScript."""
    when_missing: Literal["Fail", "Zero"] = "Fail"
    """What it means if the collection does not exist. Fail holds the replicas; Zero reads it as 0."""

    @property
    def label(self) -> str:
        return f"documents in {self.collection}"


KIND = Kind(
    __name__,
    "MongoDB",
    MongoDBMetric,
    MongoDBSource,
    manual="other-sources.md",
    extra="mongodb",
    libraries=("bson", "dns", "scramp"),
    concurrency=4,
)
