"""How any kind of source reaches its server."""
