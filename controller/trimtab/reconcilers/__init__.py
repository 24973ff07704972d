"""One package for each resource that Trimtab acts on."""
