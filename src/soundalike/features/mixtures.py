"""Densities of, and divergences between, diagonal Gaussian mixtures.

A batch of mixtures is (mixtures, components, 1 + 2 x width): each row holds a weight, means and variances.
"""

from collections.abc import Callable

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches, in_threads

TILE = 2**17

Points = Callable[[Array], tuple[Array, Array]]
"""For each of some mixtures: the moments of points that stand for it, and the points' weights."""


def sampled_points(count: int, width: int, seed: int) -> Points:
    """Monte-Carlo samples. Every mixture shapes the same noise, so order does not matter."""
    noise = np.random.default_rng(seed).standard_normal((count, width), dtype=np.float32)
    quantiles = (np.arange(count) + 0.5) / count

    def samples(weights: Array, means: Array, variances: Array) -> Array:
        component = np.searchsorted(np.cumsum(weights), quantiles * weights.sum())
        return np.asarray(means.take(component, axis=0) + noise * np.sqrt(variances).take(component, axis=0))

    def points(mixtures: Array) -> tuple[Array, Array]:
        drawn = np.array(list(map(samples, *unpack(mixtures))))
        return moments_of(drawn), np.full(drawn.shape[:2], 1 / count, np.float32)

    return points


def component_points(mixtures: Array) -> tuple[Array, Array]:
    """Each component's expected moments, which turn `kl` into Hershey and Olsen's (2007) variational approximation."""
    weights, means, variances = unpack(mixtures)
    moments = moments_of(means)
    moments[:, : means.shape[2]] += variances.mT
    return moments, weights


def kl(sources: Array, targets: Array, points: Points) -> Array:
    """KL(source | target) for each pair, as the mean log-likelihood ratio at each source's `points`."""
    coefficients = log_density_coefficients(targets)

    def rows(some: slice) -> Array:
        moments, weights = points(sources[some])
        own = _log_sum_exp(log_density_coefficients(sources[some]) @ moments)
        moments = moments.swapaxes(0, 1).reshape(-1, own.size)
        divergence = np.empty((len(own), len(targets)), np.float32)
        for others in batches(len(targets), TILE // (targets.shape[1] * own.size)):
            densities = coefficients[others].reshape(-1, len(moments)) @ moments
            other = _log_sum_exp(densities.reshape(-1, targets.shape[1], own.size))
            divergence[:, others] = np.vecdot(own - other.reshape(-1, *own.shape), weights).T
        return divergence

    _, weights_of_one = points(sources[:1])
    parts = batches(len(sources), 2048 // weights_of_one.size)
    return np.concatenate(in_threads(rows, parts))


def mean_and_spread(mixtures: Array) -> tuple[Array, Array]:
    """Each mixture's overall mean and standard deviation."""
    weights, means, variances = unpack(mixtures)
    mean = np.einsum("mc,mcw->mw", weights, means)
    about_mean = variances + (means - mean[:, None]) ** 2
    return mean, np.sqrt(np.einsum("mc,mcw->mw", weights, about_mean))


def unpack(mixtures: Array) -> tuple[Array, Array, Array]:
    """Weights, means and variances."""
    width = mixtures.shape[-1] // 2
    return mixtures[..., 0], mixtures[..., 1 : 1 + width], mixtures[..., 1 + width :]


def moments_of(points: Array) -> Array:
    """[x^2, x, 1] for each of the `points` (..., count, width), as a column."""
    *batch, count, width = points.shape
    moments = np.empty((*batch, 2 * width + 1, count), points.dtype)
    moments[..., width:-1, :] = points.mT
    moments[..., -1, :] = 1
    np.square(moments[..., width:-1, :], out=moments[..., :width, :])
    return moments


def log_density_coefficients(mixtures: Array) -> Array:
    """What multiplies a point's moments to give each component's weighted log-density."""
    weights, means, variances = unpack(mixtures)
    log_weights = np.log(weights, out=np.full_like(weights, -1e30), where=weights > 0)
    by_column = np.log(2 * np.pi * variances) + means**2 / variances
    constant = log_weights - 0.5 * by_column.sum(axis=-1)
    return np.concatenate([-0.5 / variances, means / variances, constant[..., None]], axis=-1)


def _log_sum_exp(densities: Array) -> Array:
    """Reduce (mixtures, components, points) over components, using `densities` as scratch."""
    peak = densities.max(axis=1)
    densities -= peak[:, None]
    densities.clip(-30, 0, out=densities)  # exp is far slower where it underflows
    return np.asarray(peak + np.log(np.exp(densities, out=densities).sum(axis=1)))
