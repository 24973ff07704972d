"""One package for each kind of source. `trimtab.api.kinds` finds them.

A package's `__init__` holds its models and its `KIND`, and imports no I/O library, since the pure core loads it. Its
`client` module is imported at first use.
"""
