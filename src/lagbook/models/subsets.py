"""Every subset of the terms, by eliminating one term at a time from all their cross-products."""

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
    n, k = x.shape
    if not 1 <= k <= MOST_TERMS:
        raise InputError(
            f"--subsets takes 1 to {MOST_TERMS} terms, and this formula has {k}. "
            "Use fewer, or let --method lasso choose."
        )
    rows = np.column_stack([x, y])
    centre = rows.mean(axis=0) * intercept
    samples = [rows - centre] + ([np.column_stack(held_out[::-1]) - centre] if held_out else [])
    # products[sample, subset] covers the terms not yet decided and last the target, each less its
    # regression on the subset's terms. Each step doubles the subsets and drops a row and column.
    products = np.array([sample.T @ sample for sample in samples])[:, None]
    whole = np.diag(products[0, 0]).copy()
    rank = np.zeros(1, np.int8)
    for term in range(k):
        pivot = products[0, :, 0, 0]
        adds = pivot > 1e-12 * whole[term]
        slopes = products[0, :, 0, 1:] / np.where(adds, pivot, np.inf)[:, None]
        without = products[:, :, 1:, 1:]
        half = products[:, :, 0, 1:] - products[:, :, :1, 0] * slopes / 2
        removed = slopes[..., None] * half[..., None, :]
        products = np.concatenate([without, without - removed - removed.swapaxes(-1, -2)], axis=1)
        rank = np.concatenate([rank, rank + adds])

    rss, parameters = (
        np.maximum(products[0, :, 0, 0], 1e-16 * whole[-1]),
        rank.astype(float) + intercept,
    )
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
        table["test_mse"] = products[1, order, 0, 0] / len(held_out[0])
    return table
