"""`trimtab demo`: the real controller scales a Deployment through a wave of load."""
