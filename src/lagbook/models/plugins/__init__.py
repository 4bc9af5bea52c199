"""Classes with the simple interface: `forecast(history, horizons)`, or `fit` and `predict`."""
