"""The selenium-grid trigger."""

from decimal import Decimal

import msgspec

from trimtab.keda.translate.hosted import whole_number
from trimtab.keda.translate.logins import Url, certificates, refuse_pod_identity
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import AUTH, ENV, METADATA, Trigger, target_fields
from trimtab.keda.translate.values import Reference, joined
from trimtab.manifests.draft import Json
from trimtab.sources.replies import UNDECODABLE

_NAMES = ("browserName", "sessionBrowserName", "browserVersion", "platformName")


def selenium_grid_metric(trigger: Trigger) -> Json:
    refuse_pod_identity(trigger)
    sessions, activation = whole_number(trigger, "nodeMaxSessions", 1), trigger.number("activationThreshold", "0")
    block = {
        "sourceRef": source_ref(trigger, "SeleniumGrid", _source(trigger)),
        **{key: trigger.text(key, "") or None for key in _NAMES},
        "capabilities": _capabilities(trigger),
        "managedDownloads": None if trigger.flag("enableManagedDownloads", default=True) else False,
        "sessionsPerNode": sessions if sessions > 1 else None,
        **({} if trigger.is_input else target_fields(trigger.form, Decimal(1), activation)),
    }
    return {"type": "SeleniumGrid", "seleniumGrid": block}


def _source(trigger: Trigger) -> Json:
    address, login = trigger.required("url", AUTH, METADATA), _login(trigger)
    if isinstance(address, Reference):
        # Selenium's chart keeps it in a Secret, with the login in it or not.
        return {"urlFrom": trigger.as_credential("url", address), **login, "tls": certificates(trigger, uses_tls=None)}
    url = Url(trigger, "url", address)
    if url.username and not login:
        login = {"basicAuth": {"username": url.username, "password": url.password}}
    return {"url": joined(url.origin, url.path), **login, "tls": certificates(trigger, uses_tls=url.scheme == "https")}


def _login(trigger: Trigger) -> Json:
    username, password, token = (trigger.credential(key, AUTH, ENV) for key in ("username", "password", "accessToken"))
    kind = trigger.value("authType", AUTH, ENV)
    # Where there is a choice the word decides, and only then must its Secret be at hand.
    if username and password and not (token and trigger.words("authType", AUTH, ENV).lower() not in ("", "basic")):
        return {"basicAuth": {"username": username, "password": password}}
    return {"token": token, "tokenType": kind or ""} if token else {}


def _capabilities(trigger: Trigger) -> str | None:
    text = trigger.text("capabilities", "")
    try:
        return text if text and msgspec.json.decode(text, type=dict) else None
    except UNDECODABLE:
        raise trigger.error("capabilities", "must be a JSON object") from None


TRIGGERS = {"selenium-grid": selenium_grid_metric}
