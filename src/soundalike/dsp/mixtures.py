"""Divergences between diagonal Gaussian mixtures.

A batch of mixtures is (mixtures, components, 1 + 2 x width): each row holds a weight, means and variances.
"""

from collections.abc import Callable

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches, in_threads

TILE = 2**17

Points = Callable[[Array], tuple[Array, Array]]
"""From one mixture: the moments [x^2, x, 1] of points that stand for it, a column each, and their weights."""


def sampled_points(count: int, width: int, seed: int) -> Points:
    """Monte-Carlo samples. Every mixture shapes the same noise, so order does not matter."""
    noise = np.random.default_rng(seed).standard_normal((count, width), dtype=np.float32)
    quantiles = (np.arange(count) + 0.5) / count

    def points(mixture: Array) -> tuple[Array, Array]:
        weights, means, variances = unpack(mixture)
        component = np.searchsorted(np.cumsum(weights), quantiles * weights.sum())
        samples = means[component] + noise * np.sqrt(variances)[component]
        return moments_of(samples), np.full(count, 1 / count, np.float32)

    return points


def component_points(mixture: Array) -> tuple[Array, Array]:
    """Each component's expected moments, which turn `kl` into Hershey and Olsen's variational approximation."""
    weights, means, variances = unpack(mixture)
    moments = moments_of(means)
    moments[: means.shape[1]] += variances.T
    return moments, weights


def kl(sources: Array, targets: Array, points: Points) -> Array:
    """KL(source | target) for each pair, as the mean log-likelihood ratio at each source's `points`."""
    coefficients = log_density_coefficients(targets)

    def rows(some: slice) -> Array:
        moments, weights = map(np.array, zip(*map(points, sources[some]), strict=True))
        own = _log_sum_exp(log_density_coefficients(sources[some]) @ moments)
        moments = np.concatenate(moments, axis=1)
        divergence = np.empty((len(own), len(targets)), np.float32)
        for others in batches(len(targets), TILE // (targets.shape[1] * own.size)):
            densities = coefficients[others].reshape(-1, len(moments)) @ moments
            other = _log_sum_exp(densities.reshape(-1, targets.shape[1], own.size))
            divergence[:, others] = np.vecdot(own - other.reshape(-1, *own.shape), weights).T
        return divergence

    return np.concatenate(in_threads(rows, batches(len(sources), 2048 // len(points(sources[0])[1]))))


def mean_and_spread(mixtures: Array) -> tuple[Array, Array]:
    """Each mixture's overall mean and standard deviation."""
    weights, means, variances = unpack(mixtures)
    mean = np.einsum("mc,mcw->mw", weights, means)
    return mean, np.sqrt(np.einsum("mc,mcw->mw", weights, variances + (means - mean[:, None]) ** 2))


def unpack(mixtures: Array) -> tuple[Array, Array, Array]:
    """Weights, means and variances."""
    width = mixtures.shape[-1] // 2
    return mixtures[..., 0], mixtures[..., 1 : 1 + width], mixtures[..., 1 + width :]


def moments_of(points: Array) -> Array:
    """[x^2, x, 1] for each of the `points`, as a column."""
    width = points.shape[1]
    moments = np.empty((2 * width + 1, len(points)), points.dtype)
    moments[width:-1], moments[-1] = points.T, 1
    np.square(moments[width:-1], out=moments[:width])
    return moments


def log_density_coefficients(mixtures: Array) -> Array:
    """What multiplies a point's moments to give each component's weighted log-density."""
    weights, means, variances = unpack(mixtures)
    log_weights = np.log(weights, out=np.full_like(weights, -1e30), where=weights > 0)
    constant = log_weights - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=-1)
    return np.concatenate([-0.5 / variances, means / variances, constant[..., None]], axis=-1)


def _log_sum_exp(densities: Array) -> Array:
    """Reduce (mixtures, components, points) over components, using `densities` as scratch."""
    peak = densities.max(axis=1)
    densities -= peak[:, None]
    np.maximum(densities, -30, out=densities)  # exp is far slower where it underflows
    return np.asarray(peak + np.log(np.exp(densities, out=densities).sum(axis=1)))
