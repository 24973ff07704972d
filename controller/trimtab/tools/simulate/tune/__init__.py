"""The search for the cheapest spec that keeps unserved load within a limit."""
