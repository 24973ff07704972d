"""Stands in for metrics-server and for custom and external metrics adapters."""
