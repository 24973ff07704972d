"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.prometheus.client import Prometheus as Prometheus
