"""Traces from CSV files, as Grafana and spreadsheets write them."""
