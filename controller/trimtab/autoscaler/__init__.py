"""The Autoscaler's reconciler. Start at reconciler.py."""
