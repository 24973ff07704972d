"""`trimtab take-over`."""
