"""k-means, and diagonal Gaussian mixtures that start from it. For a seed, both give what scikit-learn's do."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.mixtures import log_density_coefficients


def spread_out(rows: Array, count: int, seed: int) -> Array:
    """Up to `count` distinct rows, by greedy k-means++: each is the best of a few drawn far from those before it."""
    random, lengths = np.random.RandomState(seed), np.vecdot(rows, rows)
    # A squared distance is one product of [-2 a, |a|^2, 1] with [b, 1, |b|^2].
    ones = np.ones_like(lengths)
    left, right = np.column_stack([-2 * rows, lengths, ones]), np.vstack([rows.T, ones, lengths]).copy()
    rounding = 32 * np.finfo(rows.dtype).eps * lengths
    chosen = [int(random.random_sample() * len(rows))]
    nearest = left[chosen[0]] @ right
    while len(chosen) < count and (chances := np.cumsum(nearest * (nearest > rounding), dtype=np.float64))[-1] > 0:
        drawn = chances.searchsorted(chances[-1] * random.random_sample(2 + int(np.log(count))), side="right")
        distances = np.minimum(left[drawn] @ right, nearest)
        best = np.argmin(distances @ ones)
        chosen.append(drawn[best])
        nearest = distances[best]
    return rows[chosen]


def nearest_centres(rows: Array, centres: Array) -> Array:
    scores = rows @ centres.T
    scores -= np.vecdot(centres, centres) / 2
    return np.asarray(scores.argmax(axis=1))


def _k_means(rows: Array, count: int, seed: int) -> Array:
    """Each row's cluster. `rows` must be centred."""
    centres, settled = spread_out(rows, count, seed), 1e-4 * np.vdot(rows, rows) / rows.size
    for _ in range(300):
        members = np.arange(len(centres))[:, None] == nearest_centres(rows, centres)
        sizes, earlier = members.sum(axis=1, keepdims=True), centres
        centres = np.where(sizes, members.astype(rows.dtype) @ rows / sizes.clip(1), centres)
        if np.vdot(centres - earlier, centres - earlier) <= settled:
            break
    return nearest_centres(rows, centres)


def fit_mixture(rows: Array, count: int, variance_floor: float, tolerance: float, seed: int) -> Array:
    """A weight, means and variances for each of up to `count` components, by expectation-maximisation.

    It stops when a round raises the mean log-likelihood by less than `tolerance`.
    """
    centre, width = rows.mean(axis=0, dtype=np.float64), rows.shape[1]
    rows = rows - centre
    clusters, moments = _k_means(rows, count, seed), _moments(rows)

    def maximised(shares: Array) -> Array:
        sums = shares @ moments
        sizes = sums[:, -1:] + 1e-15
        means = sums[:, width:-1] / sizes
        variances = np.maximum(sums[:, :width] / sizes - means**2, 0) + variance_floor
        return np.hstack([sizes / len(rows), means, variances])

    mixture, likelihood = maximised((np.unique(clusters)[:, None] == clusters).astype(np.float64)), -np.inf
    for _ in range(100):
        earlier, (shares, likelihood) = likelihood, _expected(mixture, moments)
        mixture = maximised(shares)
        if abs(likelihood - earlier) < tolerance:
            break
    mixture[:, 1 : 1 + width] += centre
    return mixture


def responsibilities(mixture: Array, rows: Array) -> Array:
    """(components, rows): the probability that each row came from each component."""
    return _expected(mixture, _moments(rows))[0]


def _moments(rows: Array) -> Array:
    return np.column_stack([rows**2, rows, np.ones(len(rows))])


def _expected(mixture: Array, moments: Array) -> tuple[Array, float]:
    shares = log_density_coefficients(mixture) @ moments.T
    peak = shares.max(axis=0)
    shares -= peak
    np.exp(shares.clip(-200, 0, out=shares), out=shares)  # it is far slower where it underflows
    total = shares.sum(axis=0)
    shares /= total
    return shares, float((peak + np.log(total)).sum()) / len(total)
