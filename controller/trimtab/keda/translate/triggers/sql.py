"""The postgresql and mysql triggers."""

import re
from urllib.parse import parse_qsl

from trimtab.api.kinds.sql import ANY_FUNCTION, Engine
from trimtab.keda.translate.authentication import CLUSTER_KIND
from trimtab.keda.translate.logins import Url, azure_identity, must_verify, refuse_pod_identity, unverified
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Place, Trigger
from trimtab.keda.translate.values import Composed, Value, matched
from trimtab.manifests.draft import Json
from trimtab.sources.languages.sql import QueryError, check_query

_SSL_MODES = {mode: mode for mode in ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")}
_HOST = re.compile(r"[a-z]+://(?P<host>[^:]+)(:(?P<port>.+))?")
_DATABASE = re.compile("/?(?P<name>.*)")


def postgresql_metric(trigger: Trigger) -> Json:
    if (identity := azure_identity(trigger)) is None:
        refuse_pod_identity(trigger)
    # As in KEDA, an identity goes with the parts alone.
    connection = trigger.value("connection", AUTH, ENV) if identity is None else None
    if isinstance(connection, Composed):
        source = _from_url(trigger, Url(trigger, "connection", connection))
    elif connection:
        source = {"connectionString": trigger.as_credential("connection", connection)}
    else:
        source = _from_parts(trigger, AUTH, METADATA) | {"username": trigger.required("userName", AUTH, METADATA)}
        mode = trigger.choice("sslmode", _SSL_MODES, "prefer", AUTH, METADATA)
        source |= {"tls": _tls(trigger, mode)} if identity is None else {"azureIdentity": identity, "password": None}
    return _metric(trigger, "PostgreSQL", source, "targetQueryValue", "activationTargetQueryValue")


def mysql_metric(trigger: Trigger) -> Json:
    if connection := trigger.credential("connectionString", AUTH, ENV):
        source: Json = {"connectionString": connection}
    else:
        source = _from_parts(trigger, METADATA, AUTH) | {"username": trigger.required("username", METADATA, AUTH, ENV)}
    return _metric(trigger, "MySQL", source, "queryValue", "activationQueryValue")


def _metric(trigger: Trigger, engine: Engine, source: Json, target: str, activation: str) -> Json:
    query, login = trigger.text("query"), trigger.spec.authentication_ref
    # Whoever has the login can call any function anyway. A cluster's shared login is not the tenant's own.
    is_own_login = not login or login.kind != CLUSTER_KIND
    allowed = [ANY_FUNCTION] if is_own_login and _fault(query, engine, []) else []
    if fault := _fault(query, engine, allowed):
        trigger.remark("query", f"will fail, and hold the count, until you change this: {fault}")
    block = {
        "sourceRef": source_ref(trigger, "SQL", {"engine": engine, **source, "allowedFunctions": allowed or None}),
        "query": query,
        **trigger.workload_target(target, activation),
    }
    trigger.remark("query", "must give one row; KEDA takes the first of several, which here hold the count")
    return {"type": "SQL", "sql": block}


def _fault(query: str, engine: Engine, allowed_functions: list[str]) -> QueryError | None:
    try:
        check_query(query, engine, allowed_functions)
    except QueryError as error:
        return error
    return None


def _from_parts(trigger: Trigger, *places: Place) -> Json:
    return {
        "host": trigger.required("host", *places),
        "port": _port(trigger.value("port", *places)),
        "database": trigger.required("dbName", *places),
        "password": trigger.credential("password", AUTH, ENV),
    }


def _from_url(trigger: Trigger, url: Url) -> Json:
    """A connection string that the workload builds from several variables."""
    address, database = matched(_HOST, url.origin), matched(_DATABASE, url.path)
    if not address or not database or not url.username:
        raise trigger.error("connection", "must be postgresql://user:password@host[:port]/database")
    mode = dict(parse_qsl(trigger.spelt_out("connection", url.query))).get("sslmode", "")
    return {
        "host": address["host"],
        "port": _port(address["port"]),
        "database": database["name"] or None,
        "username": url.username.value,
        "password": url.password,
        "tls": _tls(trigger, mode),
    }


def _port(port: Value | None) -> Value | int | None:
    return int(port) if isinstance(port, str) and re.fullmatch("[0-9]{1,5}", port) else port or None


def _tls(trigger: Trigger, mode: str) -> Json | None:
    if not mode.startswith(("require", "verify")):
        return None
    if mode == "require" and not must_verify(trigger):
        return unverified(trigger, "sslmode")
    trigger.remark(
        "sslmode",
        "the server's certificate and name are verified; if a private authority signed it, as at RDS and Cloud SQL,"
        " add that to the MetricSource as tls.ca",
    )
    return {}


TRIGGERS = {"postgresql": postgresql_metric, "mysql": mysql_metric}
