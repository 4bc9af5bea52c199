"""Models as a user would write them."""

import numpy as np


class Median:
    def forecast(self, history, horizons):
        return [history["ret"].median() * h for h in horizons]


class LeastSquares:
    def fit(self, X, y):
        found = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]
        self.intercept_, self.coef_ = found[0], found[1:]

    def predict(self, X):
        return self.intercept_ + X @ self.coef_


class Peeking(LeastSquares):
    """Would look ahead if it could: it is random, and mixes in all the rows that it is asked about."""

    def predict(self, X):
        return super().predict(X) + 0.1 * X.mean() + 1e-4 * np.random.normal()
