"""What Kubernetes accepts as a name, and the names that tie a Job to its JobScaler."""

import hashlib
import re

from trimtab.api import GROUP

SCALER_LABEL = f"{GROUP}/job-scaler"
# A Job's name has at most 63 characters, and ends in a dash and a number.
_LONGEST_PREFIX = 52
_DNS_PART = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL_PART = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
DNS_LABEL = f"^{_DNS_PART}$"
DNS_SUBDOMAIN = f"^{_DNS_PART}([.]{_DNS_PART})*$"
LABEL_KEY = f"^({_DNS_PART}([.]{_DNS_PART})*/)?{_LABEL_PART}$"
LABEL_VALUE = f"^({_LABEL_PART})?$"
# Anything that stays one segment of a URL's path: no "/" or "%", and not "." or "..".
PATH_SEGMENT = "^([^/%.][^/%]*|[.][^/%.][^/%]*|[.][.][^/%]+)$"


def prefix_of(name: str) -> str:
    """The value of a JobScaler's label, which also begins the names of its Jobs."""
    if len(name) <= _LONGEST_PREFIX:
        return name
    return f"{name[: _LONGEST_PREFIX - 9].rstrip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and re.fullmatch(DNS_LABEL, text) is not None


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and re.fullmatch(DNS_SUBDOMAIN, text) is not None


def is_label_key(text: str) -> bool:
    return len(text) <= 317 and len(text.rpartition("/")[0]) <= 253 and re.fullmatch(LABEL_KEY, text) is not None


def is_label_value(text: str) -> bool:
    return re.fullmatch(LABEL_VALUE, text) is not None
