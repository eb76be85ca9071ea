"""Distances between vectors, and between sets of them."""

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches, in_threads

TILE = 2**18
"""Distances that are held at once, so that they are reduced while still in cache."""


def euclidean(queries: Array, items: Array) -> Array:
    """(queries, items) distances between rows. Importing SciPy or scikit-learn for them would outlast a search."""
    queries = queries.astype(np.float64, copy=False)
    items = items.astype(np.float64, copy=False)
    query_squares = np.vecdot(queries, queries)
    item_squares = np.vecdot(items, items)
    squared = query_squares[:, None] - 2 * queries @ items.T + item_squares
    return np.asarray(np.sqrt(np.maximum(squared, 0)), dtype=np.float32)


def nearest_member(queries: Array, weights: Array, items: Array) -> Array:
    """For each pair of sets, the weighted sum of each query member's distance to the item's nearest member.

    `queries` is (q, members, width), `weights` is (q, members) and `items` is (n, members, width).
    """
    centre = items.mean(axis=(0, 1))  # float32 loses less to cancellation near the origin
    queries = queries - centre
    items = items - centre
    members, width = items.shape[1:]
    # |q - i|^2 - |q|^2 is one product of [q, 1] with [-2 i, |i|^2].
    left = np.concatenate([queries, np.ones_like(queries[..., :1])], axis=2)
    right = np.concatenate([-2 * items, np.vecdot(items, items)[..., None]], axis=2)
    query_squares = np.vecdot(queries, queries)
    distances = np.empty((len(queries), len(items)), np.float32)

    def fill(rows: slice) -> None:
        columns = np.ascontiguousarray(left[rows].reshape(-1, width + 1).T)
        for some in batches(len(items), TILE // (members * columns.shape[1])):
            products = right[some].reshape(-1, width + 1) @ columns
            by_member = products.reshape(-1, members, columns.shape[1])
            squared = by_member.min(axis=1) + query_squares[rows].ravel()
            nearest = np.sqrt(np.maximum(squared, 0)).reshape(len(squared), *weights[rows].shape)
            distances[rows, some] = np.vecdot(nearest, weights[rows]).T

    in_threads(fill, batches(len(queries), 512 // queries.shape[1]))
    return distances
