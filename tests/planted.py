"""Data with a known structure, for learners to find."""

import numpy as np


def low_rank(count=300, bins=24, rank=4, seed=0):
    """Frames, and the unit atoms and sparse activations that make them."""
    random = np.random.default_rng(seed)
    atoms = np.exp(-0.5 * ((np.arange(bins) - (np.arange(rank)[:, None] + 0.5) * bins / rank) / 2) ** 2) + 0.002
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    activations = random.random((count, rank)) * (random.random((count, rank)) < 0.4) + 0.005
    return activations @ atoms, atoms, activations


def convolved(count=300, bins=12, lags=5, rank=2, seed=0):
    """Frames, the rising and falling sweeps in them, and when those start."""
    patches = np.zeros((2, lags, bins))
    patches[0, np.arange(lags), np.arange(lags) + 2] = patches[1, np.arange(lags), lags + 3 - np.arange(lags)] = 1
    random = np.random.default_rng(seed)
    starts = (random.random((count, rank)) < 0.05) * (0.5 + random.random((count, rank)))
    frames = np.zeros((count + lags, bins))
    for lag in range(lags):
        frames[lag : lag + count] += starts @ patches[:rank, lag]
    return frames[:count], patches[:rank], starts


def classes(count=120, width=12, informative=(2, 5, 9), seed=0):
    """Three classes, each raised in one of the `informative` columns; the other columns are noise."""
    values, labels = np.random.default_rng(seed).standard_normal((count, width)), np.arange(count) % 3
    values[np.arange(count), np.array(informative)[labels]] += 3
    return values, labels


def best_cosines(planted, found):
    """For each planted row, its cosine with the nearest found one."""
    planted, found = (each.reshape(len(each), -1) for each in (planted, found))
    planted, found = (each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-12) for each in (planted, found))
    return (planted @ found.T).max(axis=1)
