"""From variables to fits: shared by the night and by `fit`, `backtest` and `regress`."""
