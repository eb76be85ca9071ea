"""Places in a plane that keep neighbours together."""

import numpy as np

from soundalike.arrays import Array


def tsne(distances: Array, start: Array, iterations: int = 300) -> Array:
    """Exact t-SNE (van der Maaten and Hinton 2008) of a square matrix of distances, from the places `start`."""
    count = len(distances)
    if count < 4 or not start.any():
        return start
    attraction = _affinities(distances**2, perplexity=min(30, max(2, count / 6)))
    places = np.asarray(1e-2 * start / start.std(), dtype=np.float32)
    step, gains, ones = np.zeros_like(places), np.ones_like(places), np.ones((count, 1), np.float32)
    closeness, forces = np.empty_like(attraction), np.empty_like(attraction)
    for iteration in range(iterations):
        exaggeration, momentum = (6, 0.5) if iteration < iterations // 4 else (1, 0.8)
        lengths = np.vecdot(places, places)[:, None]
        np.matmul(np.hstack([-2 * places, lengths + 1, ones]), np.hstack([places, ones, lengths]).T, out=closeness)
        np.reciprocal(closeness, out=closeness)
        np.fill_diagonal(closeness, 0)
        np.multiply(closeness, -1 / (exaggeration * (closeness @ ones).sum()), out=forces)
        forces += attraction
        forces *= closeness
        pulls = forces @ np.hstack([places, ones])
        gradient = pulls[:, 2:] * places - pulls[:, :2]
        gains = np.where(gradient * step < 0, gains + 0.2, gains * 0.8).clip(0.01)
        step = momentum * step - count * gains * gradient
        places += step
    return places


def _affinities(squared: Array, perplexity: float) -> Array:
    """Joint probabilities of being neighbours, with each row's width bisected to the `perplexity`."""
    count = len(squared)
    squared = squared + np.diag(np.full(count, np.inf, np.float32))
    nearest = np.argsort(squared, axis=1)[:, : min(count - 1, round(3 * perplexity))]
    excess = np.take_along_axis(squared, nearest, axis=1)
    excess = (excess - excess[:, :1]) / (excess[:, -1:] - excess[:, :1] + 1e-12)
    sharpness = np.zeros((count, 1))
    for halving in range(16):
        shares = np.exp(-excess * np.exp(sharpness))
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares + 1e-30)).sum(axis=1, keepdims=True)
        sharpness += np.sign(entropy - np.log(perplexity)) * 8 / 2**halving
    joint = np.zeros((count, count), np.float32)
    np.put_along_axis(joint, nearest, shares / (2 * count), axis=1)
    return np.asarray(joint + joint.T)
