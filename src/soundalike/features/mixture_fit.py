"""Fit a diagonal Gaussian mixture as scikit-learn's `GaussianMixture` does, from the same start and to the same end.

It is written out because importing scikit-learn would add a second to every `bof` search in a new process.
"""

import warnings

import numpy as np

from soundalike.arrays import Array
from soundalike.features.mixtures import log_density_coefficients, moments_of

# The defaults of `GaussianMixture` and `KMeans`. Stored signatures depend on them.
ITERATIONS = 100
TOLERANCE = 1e-3
K_MEANS_ITERATIONS = 300
K_MEANS_TOLERANCE = 1e-4


def fit_mixture(rows: Array, count: int, *, variance_floor: float, seed: int) -> Array:
    """Each component's weight, means and variances, by expectation-maximisation (Dempster et al. 1977)."""
    rows = rows.astype(np.float64, copy=False)
    moments = moments_of(rows)
    responsibilities = np.eye(count)[:, _k_means(rows, count, seed)]
    mixture = _maximisation(responsibilities @ moments.T, variance_floor)
    previous = -np.inf
    for _ in range(ITERATIONS):
        responsibilities, likelihood = _expectation(mixture, moments)
        mixture = _maximisation(responsibilities @ moments.T, variance_floor)
        if abs(likelihood - previous) < TOLERANCE:
            break
        previous = likelihood
    return mixture


def _expectation(mixture: Array, moments: Array) -> tuple[Array, float]:
    """(components, rows): how much of each row each component explains. Also the mean log-likelihood."""
    log_densities = log_density_coefficients(mixture) @ moments
    peaks = log_densities.max(axis=0)
    densities = np.exp(np.maximum(log_densities - peaks, -100))  # exp is far slower where it underflows
    totals = densities.sum(axis=0)
    return densities / totals, float(np.mean(peaks + np.log(totals)))


def _maximisation(sums: Array, variance_floor: float) -> Array:
    """The mixture for each component's summed moments."""
    counts = sums[:, -1:] + 10 * np.finfo(np.float64).eps
    mean_squares, means = np.hsplit(sums[:, :-1] / counts, 2)
    variances = np.maximum(mean_squares - means**2, 0) + variance_floor
    return np.hstack([counts / counts.sum(), means, variances])


def _k_means(rows: Array, count: int, seed: int) -> Array:
    """Each row's cluster, by Lloyd's iteration."""
    centred = rows - rows.mean(axis=0)
    settled = K_MEANS_TOLERANCE * np.mean(centred**2)
    centres = _first_centres(centred, count, seed)
    movement = np.inf
    for _ in range(K_MEANS_ITERATIONS + 1):
        closeness = centres @ centred.T - np.vecdot(centres, centres)[:, None] / 2
        members = closeness == closeness.max(axis=0)
        sizes = members.sum(axis=1)
        if np.count_nonzero(sizes) < count or sizes.sum() > len(rows):
            return _degenerate_k_means(rows, count, seed)
        if movement <= settled:
            break
        means = members @ centred / sizes[:, None]
        movement = np.sum((means - centres) ** 2)
        centres = means
    return np.asarray(members.argmax(axis=0))


def _first_centres(rows: Array, count: int, seed: int) -> Array:
    """Up to `count` distinct rows, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    random = np.random.RandomState(seed)
    squares = np.vecdot(rows, rows)
    rounding = 32 * np.finfo(rows.dtype).eps * squares
    trials = 2 + int(np.log(count))

    def squared_distances(centres: Array | list[int]) -> Array:
        return np.asarray(squares[centres, None] - 2 * rows[centres] @ rows.T + squares)

    chosen = [int(random.random_sample() * len(rows))]
    nearest = squared_distances(chosen)[0]
    while len(chosen) < count and (nearest > rounding).any():
        chances = np.cumsum(nearest * (nearest > rounding))
        drawn = chances.searchsorted(chances[-1] * random.random_sample(trials), side="right")
        distances = np.minimum(squared_distances(drawn), nearest)
        totals = distances.sum(axis=1)
        # Two rows that are nearest to each other tie, and rounding must not choose between them.
        best = np.argmax(totals <= totals.min() + 1e-10 * chances[-1])
        chosen.append(drawn[best])
        nearest = distances[best]
    return rows[chosen]


def _degenerate_k_means(rows: Array, count: int, seed: int) -> Array:
    """Repeated rows give ties and empty clusters, which are left to scikit-learn's own rules."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(KMeans(count, n_init=1, random_state=seed).fit_predict(rows))
