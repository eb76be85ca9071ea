"""Recurrence plots, and the measures of their lines (Marwan et al. 2007)."""

from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.summaries import ratio

Distance = Literal["relative", "euclidean", "cosine"]

MEASURES = (
    "recurrence",
    "determinism",
    "diagonal_mean",
    "diagonal_max",
    "diagonal_entropy",
    "laminarity",
    "vertical_mean",
    "vertical_max",
    "vertical_entropy",
    "ratio",
    "divergence",
)


def recurrence_plot(rows: Array, radius: float, distance: Distance) -> Array:
    """Which pairs of different rows are within `radius` of each other."""
    points = rows.astype(np.float64)
    if distance == "cosine":
        points = ratio(points, np.linalg.norm(points, axis=1, keepdims=True))
    else:
        points -= points.mean(axis=0)
    norms = np.einsum("ij,ij->i", points, points)
    # One minus the cosine is half the squared distance between unit vectors.
    limit = {"relative": radius**2 * 2 * norms.mean(), "euclidean": radius**2, "cosine": 2 * radius}[distance]
    # |a - b|^2 <= limit, arranged to pass over the square matrix as seldom as possible.
    plot: Array = points @ points.T - norms / 2 >= (norms[:, None] - limit) / 2
    np.fill_diagonal(plot, False)
    return plot


def quantify(plot: Array, shortest: int) -> Array:
    """`MEASURES` of a symmetric plot, whose lines are runs of at least `shortest` points."""
    size = len(plot)
    points = int(np.count_nonzero(plot))
    if not points:
        return np.zeros(len(MEASURES))
    framed = np.zeros((size + 1, size + 1), bool)
    framed[:size, :size] = plot
    # Read with rows one longer, diagonals become columns; the frame's zeros part those that share one.
    diagonals = framed.ravel()[:-1].reshape(size, size + 2).T
    determinism, *diagonal = _lines(diagonals, shortest, points)
    recurrence = points / (size * (size - 1))
    divergence = 1 / diagonal[1] if diagonal[1] else 0.0
    vertical = _lines(plot, shortest, points)
    return np.array([recurrence, determinism, *diagonal, *vertical, determinism / recurrence, divergence])


def _lines(rows: Array, shortest: int, points: int) -> tuple[float, float, float, float]:
    """Share of `points` on lines along `rows`, and those lines' mean length, longest length and entropy."""
    framed = np.zeros((len(rows), rows.shape[1] + 2), bool)
    framed[:, 1:-1] = rows
    changes = np.flatnonzero(framed.ravel()[1:] != framed.ravel()[:-1])
    counts = np.bincount(changes[1::2] - changes[::2])
    counts[:shortest] = 0
    lengths = np.flatnonzero(counts)
    if not len(lengths):
        return 0.0, 0.0, 0.0, 0.0
    counts = counts[lengths]
    shares = counts / counts.sum()
    entropy = -(shares @ np.log(shares))
    return float(lengths @ counts) / points, lengths @ shares, lengths[-1], entropy
