"""Starting centres for k-means, and the nearest of some centres."""

import numpy as np

from soundalike.arrays import Array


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
        totals = (distances @ ones).tolist()
        # Two rows that are nearest to each other tie, and rounding must not choose between them.
        best = next(i for i, total in enumerate(totals) if total <= min(totals) + 1e-10 * chances[-1])
        chosen.append(drawn[best])
        nearest = distances[best]
    return rows[chosen]


def nearest_centres(rows: Array, centres: Array) -> Array:
    scores = rows @ centres.T
    scores -= np.vecdot(centres, centres) / 2
    return np.asarray(scores.argmax(axis=1))
