"""Forecasts in the controller: their histories are read, fitted and saved beside the reconciler."""
