"""How many Jobs to start. Like the rest of the core, it does no I/O."""
