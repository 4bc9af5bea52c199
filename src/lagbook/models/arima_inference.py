"""How well the data determine an ARIMA fit's terms."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lagbook.models.arima_order import Order
from lagbook.models.base import Bools, Floats

if TYPE_CHECKING:
    from lagbook.kernels.arima import Details

CANCELLING = 0.1
"""An AR and an MA inverse root nearly cancel if they are closer than this."""


def standard_errors(details: "Details", robust: bool) -> Floats:
    """(fits, terms) from the inverse Hessian or the sandwich; NaN where there is no such thing."""
    hessian = np.nan_to_num(details.hessian + details.hessian.mT, posinf=0, neginf=0) / 2
    size = np.sqrt(np.abs(hessian.diagonal(axis1=1, axis2=2)))
    size[size == 0] = 1
    scale = size[:, :, None] * size[:, None, :]
    covariance = np.linalg.pinv(hessian / scale, rtol=1e-12, hermitian=True) / scale
    if robust:
        covariance = covariance @ details.outer @ covariance
    variance = ((covariance @ details.jacobian) * details.jacobian).sum(axis=1)
    return np.sqrt(np.where((variance > 0) & np.isfinite(details.estimate), variance, np.nan))


def cancelling(order: Order, estimate: Floats) -> Bools:
    """(fits, terms) true for AR and MA factors, plain or seasonal, that nearly share a root."""
    flags = np.zeros(estimate.shape, np.bool_)
    at = estimate.shape[1] - sum(order.factors)
    for p, q in ((order.p, order.q), (order.P, order.Q)):
        if p and q:
            ar = _inverse_roots(estimate[:, at : at + p])
            ma = _inverse_roots(-estimate[:, at + p : at + p + q])
            near = np.abs(ar[:, :, None] - ma[:, None, :]) < CANCELLING
            flags[:, at : at + p + q] = near.reshape(-1, p * q).any(axis=1, keepdims=True)
        at += p + q
    return flags


def _inverse_roots(coefficients: Floats) -> NDArray[np.inexact]:
    """Of 1 − c₁B − c₂B² − …, for each row."""
    count, order = coefficients.shape
    if order == 1:
        return np.nan_to_num(coefficients)
    companion = np.tile(np.eye(order, k=-1), (count, 1, 1))
    companion[:, 0] = np.nan_to_num(coefficients)
    return np.linalg.eigvals(companion)
