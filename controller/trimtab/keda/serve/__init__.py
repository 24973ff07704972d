"""Serves KEDA's own objects: each becomes an Autoscaler or a JobScaler, by the translation that `convert` uses."""
