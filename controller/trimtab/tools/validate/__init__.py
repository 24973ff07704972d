"""Checks manifests with no cluster."""
