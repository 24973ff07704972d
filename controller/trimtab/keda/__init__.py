"""All that is particular to KEDA's objects: translating them, serving them, checking them and taking over from KEDA."""
