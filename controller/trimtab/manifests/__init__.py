"""Manifests as people have them, read the way kubectl would read them."""
