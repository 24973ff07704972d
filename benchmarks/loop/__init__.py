"""Trimtab beside the real HPA, where pods take time to start and samples lag."""
