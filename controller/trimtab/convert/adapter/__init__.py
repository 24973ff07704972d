"""prometheus-adapter: the metrics that it serves to HPAs, as queries of their own."""
