"""Real job frameworks whose workers follow a workload's pods, for the tests and for a benchmark."""
