"""Trimtab beside a model of the HPA, in a simulated closed loop."""
