"""The login that a Prometheus source asks for."""

from yarl import URL

from trimtab.api.logins import ManagedPrometheus
from trimtab.sources.http_endpoint import Login
from trimtab.sources.interface import Setup
from trimtab.sources.logins.aws import PrometheusSignature
from trimtab.sources.logins.azure import workload_identity
from trimtab.sources.logins.common import require_address
from trimtab.sources.logins.google import MonitoringLogin
from trimtab.sources.logins.oauth2 import OAuth2Login

_AZURE_MONITOR = r"https://([-a-z0-9]+\.)+prometheus\.monitor\.azure\.(com|us|cn)(:443)?(/.*)?"


def prometheus_login(server: ManagedPrometheus, setup: Setup) -> Login | None:
    if server.sigv4:
        return PrometheusSignature(server.sigv4, server.url, setup)
    if server.google_login:
        return MonitoringLogin(server.google_login, server.url, setup)
    if server.azure_identity:
        example = "https://shop-abcd.westeurope.prometheus.monitor.azure.com"
        require_address(server.url, _AZURE_MONITOR, "azureIdentity", example)
        cloud = str(URL(server.url).host).rpartition(".")[2]
        return workload_identity(server.azure_identity, f"https://prometheus.monitor.azure.{cloud}/.default", setup)
    return OAuth2Login(server.oauth2, setup) if server.oauth2 else None
