"""Kubernetes' own metrics APIs: metrics.k8s.io, and the custom and external ones."""
