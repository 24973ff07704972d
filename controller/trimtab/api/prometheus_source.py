"""Moved to trimtab.sources.kinds."""

from trimtab.api.http_server import Header as Header
from trimtab.sources.kinds.prometheus import PrometheusSource as PrometheusSource
