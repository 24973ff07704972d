"""What tenants write for a source to run: PromQL, SQL and formulas."""
