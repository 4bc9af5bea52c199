"""Every subset of the terms, by eliminating one term at a time from all their QR factors."""

import numpy as np

from lagbook.errors import InputError
from lagbook.models.base import Floats
from lagbook.models.tables import Table, explained, finite, gaussian_loglik

MOST_TERMS = 22
MOST_LISTED = 4096


def all_subsets(
    names: list[str], y: Floats, x: Floats, intercept: bool, held_out: tuple[Floats, Floats] | None
) -> Table:
    """The subsets by BIC, best first. Of very many, the best and the best of each size are kept."""
    from lagbook.kernels.linear import DEPENDENT

    n, k = x.shape
    if not 1 <= k <= MOST_TERMS:
        raise InputError(
            f"--subsets takes 1 to {MOST_TERMS} terms, and this formula has {k}. "
            "Use fewer, or let --method lasso choose."
        )
    rows = np.column_stack([x, y])
    centre = rows.mean(axis=0) * intercept
    samples = [rows - centre] + ([np.column_stack(held_out[::-1]) - centre] if held_out else [])
    # factors[sample, subset] is the R of the terms not yet decided and last the target, each less
    # its regression on the subset's terms. Each step doubles the subsets and drops a column.
    padding = np.zeros((k + 1, k + 1))
    factors = np.array([np.linalg.qr(np.vstack([s, padding]), mode="r") for s in samples])[:, None]
    whole = (samples[0] ** 2).sum(axis=0)
    rank = np.zeros(1, np.int8)
    for term in range(k):
        pivot = factors[0, :, 0, 0]
        adds = pivot**2 > DEPENDENT**2 * whole[term]
        slopes = factors[0, :, 0, 1:] / np.where(adds, pivot, np.inf)[:, None]
        both = np.concatenate([factors[..., 1:]] * 2, axis=1)
        both[:, len(rank) :, 0] -= factors[:, :, :1, 0] * slopes
        factors, rank = _triangular(both), np.concatenate([rank, rank + adds])

    squares = factors[:, :, 0, 0] ** 2
    rss, parameters = np.maximum(squares[0], 1e-28 * whole[-1]), rank.astype(float) + intercept
    bic = -2 * gaussian_loglik(rss, n) + parameters * np.log(n)
    order = np.argsort(bic[1:], kind="stable") + 1  # a subset's number has a bit for each term
    size = np.bitwise_count(order)
    order = order[
        np.union1d(np.arange(min(len(order), MOST_LISTED)), np.unique(size, return_index=True)[1])
    ]
    terms = np.empty(len(order), object)
    terms[:] = [[name for bit, name in enumerate(names) if subset >> bit & 1] for subset in order]
    table: Table = {"terms": terms, "size": np.bitwise_count(order).astype(int), "rss": rss[order]}
    table |= explained(rss[order], whole[-1], n, parameters[order], intercept)
    table |= {"bic": finite(bic[order]), "beats_no_terms": bic[order] < bic[0]}
    if held_out:
        table["test_mse"] = squares[1, order] / len(held_out[0])
    return table


def _triangular(matrices: Floats) -> Floats:
    """Rotate away the entries just below the diagonal, of matrices with one row too many."""
    for i in range(matrices.shape[-1]):
        upper, lower = matrices[..., i, i:].copy(), matrices[..., i + 1, i:].copy()
        angle = np.arctan2(lower[..., :1], upper[..., :1])
        cos, sin = np.cos(angle), np.sin(angle)
        matrices[..., i, i:], matrices[..., i + 1, i:] = (
            cos * upper + sin * lower,
            cos * lower - sin * upper,
        )
    return matrices[..., :-1, :]
