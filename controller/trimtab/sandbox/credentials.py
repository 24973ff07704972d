"""Certificates, tokens and kubeconfigs, made afresh for each control plane."""

import base64
import secrets
import ssl
from pathlib import Path

import trustme

from trimtab.sandbox.client import Object
from trimtab.sandbox.ports import LOOPBACK

# All are administrators. They are separate so that request logs tell them apart.
USERS = ("admin", "controller-manager", "trimtab")


class Credentials:
    def __init__(self) -> None:
        self._authority = trustme.CA(organization_name="Trimtab sandbox")
        self.ca_pem = self._authority.cert_pem.bytes().decode()
        self.ca_base64 = base64.b64encode(self.ca_pem.encode()).decode()
        self.tokens = {user: secrets.token_hex(24) for user in USERS}

    def server_context(self, *names: str) -> ssl.SSLContext:
        """TLS for a loopback server, such as a proxy, that every kubeconfig of this control plane trusts."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(LOOPBACK, "localhost", *names).configure_cert(context)
        return context

    def extension_server_context(self, name: str) -> ssl.SSLContext:
        """TLS for a server behind the aggregation layer. It lets in no client but the API server."""
        context = self.server_context(name)
        context.verify_mode = ssl.CERT_REQUIRED
        self._authority.configure_trust(context)
        return context

    def write_api_server_files(self, directory: Path) -> list[str]:
        """Write what kube-apiserver needs, and return the flags that name it."""
        serving = self._authority.issue_cert(LOOPBACK, "localhost")
        aggregator = self._authority.issue_cert("aggregator")
        signing_key = self._authority.issue_cert("service-accounts").private_key_pem.bytes()
        users = "".join(f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items())
        files = {
            "tls-cert-file": serving.cert_chain_pems[0].bytes(),
            "tls-private-key-file": serving.private_key_pem.bytes(),
            "proxy-client-cert-file": aggregator.cert_chain_pems[0].bytes(),
            "proxy-client-key-file": aggregator.private_key_pem.bytes(),
            "service-account-key-file": signing_key,
            "service-account-signing-key-file": signing_key,
            "token-auth-file": users.encode(),
        }
        for flag, content in files.items():
            (directory / flag).write_bytes(content)
        return [f"--{flag}={directory / flag}" for flag in files]

    def kubeconfig(self, server: str, token: str, namespace: str) -> Object:
        name = "trimtab-sandbox"
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority-data": self.ca_base64}}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}}],
            "current-context": name,
        }
