"""Least squares, ridge and lasso by accelerated proximal gradient descent."""

import numpy as np

from lagbook.errors import InputError
from lagbook.models.base import Floats

MOST_STEPS = 300_000
TOLERANCE = 1e-13


def descend(y: Floats, x: Floats, intercept: bool, method: str, penalty: float) -> Floats:
    """The intercept and slopes. Columns are standardised, and the intercept is not penalised."""
    x_mean, y_mean = x.mean(axis=0) * intercept, y.mean() * intercept
    spread = np.sqrt(((x - x_mean) ** 2).mean(axis=0))
    spread[spread == 0] = np.inf
    z = (x - x_mean) / spread
    curvature = z.T @ z / len(y) + 2 * penalty * (method == "ridge") * np.eye(x.shape[1])
    pull = z.T @ (y - y_mean) / len(y)
    step = 1 / np.linalg.eigvalsh(curvature).max(initial=1.0)
    threshold = step * penalty * (method == "lasso")
    settled = TOLERANCE * step * np.abs(pull).max(initial=0.0)

    slopes = ahead = np.zeros(x.shape[1])
    run = 0
    for _ in range(MOST_STEPS):
        moved = ahead - step * (curvature @ ahead - pull)
        moved -= moved.clip(-threshold, threshold)
        if np.abs(moved - ahead).max(initial=0.0) <= settled:
            slopes = moved / spread
            return np.concatenate([[y_mean - x_mean @ slopes], slopes])
        # Momentum builds up, and is dropped whenever it points uphill.
        run = 0 if (ahead - moved) @ (moved - slopes) > 0 else run + 1
        slopes, ahead = moved, moved + run / (run + 3) * (moved - slopes)
    raise InputError(
        f"Gradient descent had not settled after {MOST_STEPS:,} steps, because the terms are "
        "nearly collinear. Use the direct solver, or a larger penalty."
    )
