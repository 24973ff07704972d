"""The optional parts of an install, as pyproject.toml declares them."""


def how_to_install(extra: str) -> str:
    # Trimtab is not on PyPI, where `pip install 'trimtab[...]'` would look.
    return f"in a clone of Trimtab, run: pip install '.[{extra}]'"
