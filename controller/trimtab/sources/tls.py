"""A source's `tls` block as an SSL context."""

import os
import ssl
from typing import Any

from trimtab.api.connection import Tls
from trimtab.sources.interface import SecretError, Setup


class _Context(ssl.SSLContext):
    server_name: str | None = None

    def wrap_bio(self, *args: Any, **options: Any) -> ssl.SSLObject:
        if self.server_name:
            options["server_hostname"] = self.server_name
        return super().wrap_bio(*args, **options)


def ssl_context(tls: Tls, setup: Setup, server_name: str | None = None) -> ssl.SSLContext:
    """With `server_name`, the certificate must be for that, although the library is given an IP address to dial."""
    # Not create_default_context, which since Python 3.13 refuses older authorities that kubectl accepts.
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    context.server_name = server_name
    # As Go does, trust whatever the bundle holds, root or not.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if tls.ca is None or tls.keep_system_authorities:
        context.load_default_certs()
    if tls.ca:
        try:
            # A bundle's comments may be in any encoding, and OpenSSL skips them.
            context.load_verify_locations(cadata=setup.secrets[tls.ca].decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            raise SecretError(f"{tls.ca} is not a PEM certificate") from None
    if tls.cert and tls.key:
        # Python loads a key only by path. This file is in memory, so it needs no disk and leaves nothing on one.
        with os.fdopen(os.memfd_create("client-certificate"), "wb", buffering=0) as file:
            file.write(setup.secrets[tls.cert] + b"\n" + setup.secrets[tls.key])
            try:
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
            except OSError:
                raise SecretError(
                    f"{tls.cert} and {tls.key} are not a PEM certificate and its unencrypted key"
                ) from None
    return context
