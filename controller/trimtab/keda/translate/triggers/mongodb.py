"""The mongodb trigger."""

import re
from urllib.parse import quote

from trimtab.keda.translate.logins import certificates, tls_is_on, unquoted
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger
from trimtab.keda.translate.values import Composed, joined, matched
from trimtab.manifests.draft import Json
from trimtab.sources.languages.mongodb import parse_filter
from trimtab.sources.replies import ReadError

_SCHEMES = {"mongodb": "mongodb", "mongodb+srv": "mongodb+srv"}
_LOGIN_IN_URL = re.compile(r"(?P<scheme>[a-z+]+://)((?P<username>[^:/?@]*)(:(?P<password>[^/?@]*))?@)?(?P<rest>[^@]+)")


def mongodb_metric(trigger: Trigger) -> Json:
    query = trigger.text("query")
    try:
        parse_filter(query)
    except ReadError as error:
        trigger.remark("query", f"will fail, and hold the count, until you change this: {error}")
    source = _login(trigger) | {
        "database": trigger.required("dbName", AUTH, METADATA),
        "tls": (certificates(trigger, uses_tls=True) or {}) if tls_is_on(trigger, AUTH) else None,
    }
    block = {
        "sourceRef": source_ref(trigger, "MongoDB", source),
        "collection": trigger.text("collection"),
        "query": query,
        "whenMissing": "Zero",
        **trigger.workload_target("queryValue", "activationQueryValue"),
    }
    return {"type": "MongoDB", "mongodb": block}


def _login(trigger: Trigger) -> Json:
    whole = trigger.value("connectionString", AUTH, METADATA, ENV)
    if whole is None:
        return _from_parts(trigger)
    if not isinstance(whole, Composed):
        return {"connectionString": trigger.as_credential("connectionString", whole)}
    # The workload builds it from several variables.
    if not (parts := matched(_LOGIN_IN_URL, whole)):
        raise trigger.error("connectionString", "must be mongodb://[user:password@]hosts[/database][?options]")
    login = {key: trigger.as_credential(key, unquoted(parts[key])) for key in ("username", "password")}
    return {"url": joined(parts["scheme"], parts["rest"]), **login}


def _from_parts(trigger: Trigger) -> Json:
    places = (AUTH, METADATA)
    scheme = trigger.unseen("scheme", *places) or trigger.choice("scheme", _SCHEMES, "mongodb", *places)
    host, port = trigger.required("host", *places), trigger.value("port", *places)
    if isinstance(host, str) and ":" in host:
        host = f"[{host}]"
    address = joined(host, ":", port) if port and scheme != "mongodb+srv" else host
    database = trigger.required("dbName", *places)
    return {
        # The user is looked for in the url's database.
        "url": joined(scheme, "://", address, "/", quote(database, safe="") if isinstance(database, str) else database),
        "username": trigger.required_credential("username", *places),
        "password": trigger.required_credential("password", *places, ENV),
    }


TRIGGERS = {"mongodb": mongodb_metric}
