"""The JobScaler's reconciler. Start at reconciler.py."""
