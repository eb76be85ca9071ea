"""Fit a diagonal Gaussian mixture as scikit-learn's `GaussianMixture` does, from the same start and to the same end.

Each half of an iteration is one matrix product here, and nothing waits for scikit-learn's import.
"""

import warnings
from typing import NamedTuple

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.clustering import spread_out
from soundalike.dsp.mixtures import log_density_coefficients, moments_of

ITERATIONS = 100
K_MEANS_ITERATIONS = 300
K_MEANS_TOLERANCE = 1e-4


class MixtureFit(NamedTuple):
    mixture: Array
    """A row for each component: its weight, means and variances."""
    likelihoods: list[float]
    """The mean log-likelihood before each iteration."""


def fit_mixture(rows: Array, count: int, *, variance_floor: float, tolerance: float = 1e-3, seed: int) -> MixtureFit:
    """Expectation-maximisation from k-means, until an iteration gains less than `tolerance`."""
    rows = rows.astype(np.float64, copy=False)
    moments, likelihoods = moments_of(rows), [-np.inf]
    mixture = _maximised(_k_means(rows, count, seed) @ moments.T, variance_floor)
    for _ in range(ITERATIONS):
        shares, likelihood = expected_shares(log_density_coefficients(mixture), moments)
        mixture = _maximised(shares @ moments.T, variance_floor)
        likelihoods.append(likelihood)
        if abs(likelihood - likelihoods[-2]) < tolerance:
            break
    return MixtureFit(mixture, likelihoods[1:])


def expected_shares(coefficients: Array, moments: Array) -> tuple[Array, float]:
    """(components, points): how much of each point each component explains. Also the mean log-likelihood."""
    shares = coefficients @ moments
    peaks = shares.max(axis=0)
    shares -= peaks
    np.exp(shares.clip(-100, 0, out=shares), out=shares)  # exp is far slower where it underflows
    totals = shares.sum(axis=0)
    shares *= 1 / totals
    return shares, float((peaks + np.log(totals)).sum()) / len(totals)


def _maximised(sums: Array, variance_floor: float) -> Array:
    """The mixture for each component's summed moments."""
    width, counts = sums.shape[1] // 2, sums[:, -1:] + 10 * np.finfo(np.float64).eps
    squares, means = sums[:, :width] / counts, sums[:, width:-1] / counts
    return np.concatenate([counts / counts.sum(), means, np.maximum(squares - means**2, 0) + variance_floor], axis=1)


def _k_means(rows: Array, count: int, seed: int) -> Array:
    """(clusters, rows): 1 where a row belongs to a cluster."""
    centred = rows - np.ones(len(rows)) @ rows / len(rows)
    centres, settled = spread_out(centred, count, seed), K_MEANS_TOLERANCE * np.vdot(centred, centred) / rows.size
    points = np.column_stack([centred, np.ones(len(rows))])
    columns, shift = np.ascontiguousarray(points.T), np.inf
    members, sums = np.zeros((len(centres), len(rows)), bool), np.zeros((len(centres), len(columns)))
    for _ in range(K_MEANS_ITERATIONS + 1):
        scores = np.concatenate([centres, np.vecdot(centres, centres)[:, None] / -2], axis=1) @ columns
        members, before = scores == scores.max(axis=0), members
        (moved,) = (members != before).any(axis=0).nonzero()
        sums += np.subtract(members[:, moved], before[:, moved], dtype=np.float64) @ points[moved]
        if np.count_nonzero(sums[:, -1]) < count or sums[:, -1].sum() > len(rows):
            return _degenerate_k_means(rows, count, seed)
        if shift <= settled:
            break
        centres, earlier = sums[:, :-1] / sums[:, -1:], centres
        shift = float(np.vdot(centres - earlier, centres - earlier))
    return members.astype(np.float64)


def _degenerate_k_means(rows: Array, count: int, seed: int) -> Array:
    """Repeated rows give ties and empty clusters, which are left to scikit-learn's own rules."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.eye(count)[:, KMeans(count, n_init=1, random_state=seed).fit(rows).labels_]
