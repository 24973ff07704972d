"""What the tests of these kinds share, beyond tests.sources.queues.support."""

import json
import os
from contextlib import asynccontextmanager, contextmanager
from functools import cache

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic.alias_generators import to_camel

from tests.sources.queues.support import AUTHORITY, SECRETS, TARGET
from trimtab.api.connection import secret_keys_in
from trimtab.api.kinds import KINDS
from trimtab.api.metric_source import MetricSourceSpec
from trimtab.sources.interface import Measured, Setup, load
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK

# No cloud's library may ask an instance's metadata service, or find a login in the developer's files.
NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_GCE_CHECK": "true",
    "CLOUDSDK_CONFIG": os.devnull,
}


def certificate(name=LOOPBACK):
    return AUTHORITY.issue_cert(name).private_key_and_cert_chain_pem.bytes()


def source_block(kind, **block):
    return MetricSourceSpec.model_validate({"type": kind, to_camel(KINDS[kind].name): block}).block


def metric_block(kind, **fields):
    return KINDS[kind].metric.model_validate({"sourceRef": {"name": "source"}, "target": TARGET, **fields})


def setup_for(source, secrets=None, timeout=60, **options):
    values = SECRETS | {name: value.encode() for name, value in (secrets or {}).items()}
    return Setup(timeout, {each: values[each.key] for each in secret_keys_in(source)}, **options)


class Reader:
    def __init__(self, kind, connection):
        self._kind, self.connection, self.check = kind, connection, connection.check

    async def measure(self, *requester, **fields):
        value = await self.connection.read(metric_block(self._kind, **fields), *requester)
        return value if isinstance(value, Measured) else Measured(value)

    async def read(self, *requester, **fields):
        return (await self.measure(*requester, **fields)).value


@asynccontextmanager
async def connected(kind, secrets=None, timeout=60, beside_controller=False, **block):
    """A source's connection, with no cluster. `secrets` adds text to SECRETS."""
    source = source_block(kind, **block)
    connection = (await load(kind))(source, setup_for(source, secrets, timeout, beside_controller=beside_controller))
    try:
        yield Reader(kind, connection)
    finally:
        await connection.close()


@contextmanager
def fails(cause, error=ReadError):
    """Every credential, and every server's text that must not show, has hunter2 in it."""
    with pytest.raises(error, match=cause) as raised:
        yield
    assert "hunter2" not in str(raised.value)


@cache
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def google_key(**fields):
    pem = rsa_key().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    key = {"type": "service_account", "project_id": "shop", "private_key_id": "1", "private_key": pem.decode()}
    return json.dumps(key | {"client_email": "reader@shop.example"} | fields, indent=2)
