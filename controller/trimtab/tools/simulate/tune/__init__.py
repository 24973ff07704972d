"""`trimtab tune`: the cheapest settings that serve a recorded load well enough."""
