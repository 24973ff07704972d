"""The API server's certificate is trusted where kubectl would trust it."""

import base64
import ssl

import pytest
import trustme

from tests.support.proxy import Proxy
from trimtab.kube.client import ApiError, Client, Login
from trimtab.tools.sandbox.ports import LOOPBACK


async def version_through(cluster, issuer, trusted):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(LOOPBACK).configure_cert(tls)
    with Proxy(cluster, tls) as proxy:
        kubeconfig = cluster.write_kubeconfig(cluster.credentials.tokens["trimtab"], "default", proxy.url)
        bundle = base64.b64encode(trusted.cert_pem.bytes()).decode()
        kubeconfig.write_text(kubeconfig.read_text().replace(cluster.credentials.ca_base64, bundle))
        client = await Client.connect(Login(str(kubeconfig)))
        try:
            assert not client.transport.ssl_context.verify_flags & ssl.VERIFY_X509_STRICT
            return (await client.get("/version"))["major"]
        finally:
            await client.close()


async def test_a_bundle_of_an_intermediate_alone_is_enough_under_the_strict_defaults_of_python_3_13(
    cluster, monkeypatch
):
    def strict(**options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    default, intermediate = ssl.create_default_context, trustme.CA().create_child_ca()
    monkeypatch.setattr(ssl, "create_default_context", strict)
    assert await version_through(cluster, intermediate, intermediate) == "1"


async def test_a_certificate_that_is_not_trusted_says_why(cluster):
    with pytest.raises(ApiError, match="its certificate is not trusted: unable to get local issuer certificate"):
        await version_through(cluster, trustme.CA(), trustme.CA())
