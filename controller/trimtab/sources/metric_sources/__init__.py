"""The cluster's MetricSources: who may read which, their connections and Secrets, and their status."""
