"""What `status` and `explain` show, from the Autoscaler alone. It imports little, to start quickly."""
