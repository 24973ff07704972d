"""What every reconciler runs on: leadership, timers, retries, the write gate, statuses and events."""
