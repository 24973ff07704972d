apiVersion: v2
name: trimtab
description: A Kubernetes horizontal autoscaler that explains every decision
type: application
# `make generate` copies both from pyproject.toml.
version: "0.3.0"
appVersion: "0.3.0"
keywords: [autoscaling, hpa, prometheus]
