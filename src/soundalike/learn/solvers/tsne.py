"""Exact t-SNE (van der Maaten and Hinton 2008): places in a plane that keep neighbours together.

scikit-learn's takes over twice as long to draw as good a map. With its import, the explorer would wait over a second
for scikit-learn. The settings were chosen on the esc10 and ambiences sets (docs/clusters.md).
"""

import numpy as np

from soundalike.arrays import Array

ITERATIONS = 300
EARLY_EXAGGERATION = 6


def tsne(distances: Array, start: Array) -> Array:
    """Places for a square matrix of distances, from the places `start`."""
    count = len(distances)
    if count < 4 or not start.any():
        return start
    affinities = _affinities(distances**2, perplexity=min(30, max(2, count / 6)))
    places = np.asarray(1e-2 * start / start.std(), dtype=np.float32)
    step = np.zeros_like(places)
    gains = np.ones_like(places)
    scratch = np.empty((2, count, count), np.float32)
    for iteration in range(ITERATIONS):
        is_early = iteration < ITERATIONS // 4
        gradient = _gradient(places, affinities, EARLY_EXAGGERATION if is_early else 1, scratch)
        keeps_direction = gradient * step < 0
        gains = np.where(keeps_direction, gains + 0.2, gains * 0.8).clip(0.01)
        momentum = 0.5 if is_early else 0.8
        step = momentum * step - count * gains * gradient
        places += step
    return places


def _gradient(places: Array, affinities: Array, exaggeration: float, scratch: Array) -> Array:
    """The paper's equation 5, over 4 x `exaggeration`."""
    student, forces = scratch
    ones = np.ones((len(places), 1), np.float32)
    squares = np.vecdot(places, places)[:, None]
    # 1 + |a - b|^2 is one product of [-2 a, |a|^2 + 1, 1] with [b, 1, |b|^2].
    left = np.hstack([-2 * places, squares + 1, ones])
    right = np.hstack([places, ones, squares])
    np.matmul(left, right.T, out=student)
    np.reciprocal(student, out=student)
    np.fill_diagonal(student, 0)
    total = (student @ ones).sum()
    np.multiply(student, -1 / (exaggeration * total), out=forces)
    forces += affinities
    forces *= student
    pulls, force_sums = np.hsplit(forces @ np.hstack([places, ones]), [2])
    return np.asarray(force_sums * places - pulls)


def _affinities(squared: Array, perplexity: float) -> Array:
    """Joint probabilities of being neighbours, with each row's width bisected to the `perplexity`."""
    count = len(squared)
    squared = squared + np.diag(np.full(count, np.inf, np.float32))
    neighbours = min(count - 1, round(3 * perplexity))
    nearest = np.argsort(squared, axis=1)[:, :neighbours]
    excess = np.take_along_axis(squared, nearest, axis=1)
    excess = excess - excess[:, :1]
    excess = excess / (excess[:, -1:] + 1e-12)
    log_precision = np.zeros((count, 1))
    for halving in range(16):
        conditional = np.exp(-excess * np.exp(log_precision))
        conditional /= conditional.sum(axis=1, keepdims=True)
        entropy = -(conditional * np.log(conditional + 1e-30)).sum(axis=1, keepdims=True)
        log_precision += np.sign(entropy - np.log(perplexity)) * 8 / 2**halving
    joint = np.zeros((count, count), np.float32)
    np.put_along_axis(joint, nearest, conditional / (2 * count), axis=1)
    return np.asarray(joint + joint.T)
