"""Why a server cannot be reached, in our own words: a client library's message may quote a login or a reply."""

import errno
import socket
import ssl

from trimtab.sources.replies import ReadError


class RefusedError(ReadError):
    """Nothing listens on the port."""


def network_fault(error: BaseException) -> ReadError:
    """Goes by the socket's own error, which libraries wrap in theirs."""
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case ssl.SSLCertVerificationError(verify_message=why):
                return ReadError(f"the server's certificate is not trusted ({why}); check tls.ca and the host name")
            case ssl.SSLError(reason=str(code)):
                # OpenSSL's own code, such as TLSV13_ALERT_CERTIFICATE_REQUIRED.
                why = code.lower().replace("_", " ")
                return ReadError(
                    f"the TLS handshake failed ({why}); check the scheme, the port, and any client certificate"
                )
            case socket.gaierror():
                return ReadError("cannot connect: the host name does not resolve")
            case OSError(errno=errno.ECONNREFUSED):
                return RefusedError("cannot connect: the connection was refused")
            case OSError(errno=errno.EHOSTUNREACH | errno.ENETUNREACH):
                return ReadError("cannot connect: the server cannot be reached")
        cause = cause.__cause__ or cause.__context__
    return ReadError(
        "the connection broke, or was never made; if that lasts, check the port, and whether TLS, a client"
        " certificate or a login is needed"
    )
