"""The external and external-push triggers."""

import re
from decimal import Decimal

from trimtab.keda.translate.logins import CREDENTIAL_NAME, certificates
from trimtab.keda.translate.metric_source import source_ref
from trimtab.keda.translate.trigger import ENV, Trigger, target_fields
from trimtab.manifests.draft import Json


def external_metric(trigger: Trigger) -> Json:
    trigger.refuse({"tlsCertFile": "names a file in KEDA's pod; give the authority in the authentication, as caCert"})
    plain, secret = _metadata(trigger)
    uses_tls = trigger.flag("enableTLS") or bool(trigger.credential(("caCert", "tlsClientCert")))
    tls = certificates(trigger, uses_tls=uses_tls, grpc=True)
    address = trigger.text("scalerAddress").removeprefix("dns:///")
    source = {
        # gRPC's default port, with or without TLS.
        "address": address if re.search(":[0-9]+$", address) else f"{address}:443",
        "tls": (tls or {}) if uses_tls else None,
        "metadata": secret or None,
    }
    block = {
        "sourceRef": source_ref(trigger, "ExternalScaler", source),
        "scaledObjectName": trigger.draft.metadata.name,
        "metadata": plain,
        "push": trigger.spec.type == "external-push" or None,
        # The scaler has the target, and the value is relative to that.
        **({"value": "Raw"} if trigger.is_input else target_fields(trigger.form, Decimal(1), Decimal(0))),
    }
    return {"type": "ExternalScaler", "externalScaler": block}


def _metadata(trigger: Trigger) -> tuple[dict[str, str], list[Json]]:
    """All of it goes to the scaler, with each variable's value under the key that names it."""
    plain, secret = {}, []
    for key, text in trigger.spec.metadata.items():
        trigger.ignore(key)
        if key.endswith("FromEnv"):
            credential = trigger.credential(key.removesuffix("FromEnv"), ENV)
        elif CREDENTIAL_NAME.search(key) or "@" in text:
            credential = trigger.as_credential(key, text)
        else:
            plain[key], credential = text, None
        if credential:
            secret.append({"name": key, "valueFrom": credential})
    return plain, secret


TRIGGERS = {"external": external_metric, "external-push": external_metric}
