"""KEDA's resources, and what they mean in Trimtab's terms."""
