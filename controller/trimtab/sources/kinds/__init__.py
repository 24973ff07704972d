"""The client of each kind of source, named as its declaration in `trimtab.api.kinds` is, and imported at first use."""
