"""Manifold ranking (Zhou et al. 2004) on a graph of mutual nearest neighbours.

Two sounds are alike if random walks from them end up in the same places. The constants were tuned on the tuning sets
of docs/quality.md.
"""

import numpy as np

from soundalike.arrays import Array
from soundalike.similarity.vectors import Points, unit

NEIGHBOURS = (5, 10, 20)
"""Sizes of neighbourhood, used together. They shrink in a collection of under `AMPLE` segments."""

AMPLE = 200

PER_RECORDING = 2
"""Neighbours that a segment may choose from any one recording."""

ONE_SIDED = 0.3
"""Weight of an edge that only one of its ends chose, where a mutual one has 1."""

ALPHA = 0.92
"""The chance that a walk takes another step."""

QUERY_NEIGHBOURS = 4
"""Segments through which a query joins the graph."""

EVENT_GRAPH = 0.3
"""Share of a second graph, of events alone. Without it, like backgrounds drown like events."""

DIRECT = 0.15
"""Exponent of the direct distance in the re-ranked one. It keeps a near copy first."""


class Neighbourhood:
    """The graphs over some of a collection's segments."""

    def __init__(self, points: Points, recordings: Array, event_columns: Array) -> None:
        self.exponent = (1 - DIRECT) * clustering(points.vectors, recordings)
        self.event_columns = event_columns
        if self.exponent:
            self.graph = Graph(points, recordings)
            self.event_graph = None if event_columns.all() else Graph(points.only(event_columns), recordings)

    def rerank(self, queries: Points, direct: Array) -> Array:
        """A weighted geometric mean of the `direct` distances and those by diffusion."""
        if not self.exponent:
            return direct
        diffused = self.graph.distances(queries)
        if self.event_graph:
            by_events = self.event_graph.distances(queries.only(self.event_columns))
            diffused += EVENT_GRAPH * (by_events - diffused)
        return np.asarray(direct ** (1 - self.exponent) * (diffused + 1e-3) ** self.exponent, dtype=np.float32)


class Graph:
    """Points joined to their nearest in other recordings. A point's profile says where walks from it end up."""

    def __init__(self, points: Points, recordings: Array) -> None:
        self.points = points
        affinity = nearest_neighbour_affinity(points.similarity(points), recordings)
        affinity = favour_mutual_edges(affinity)
        self.profiles = unit(diffuse(affinity, alpha=ALPHA))

    def distances(self, queries: Points) -> Array:
        """(queries, points) distances from 0 to 1. A query's profile is a blend of its nearest points' profiles."""
        similarity = queries.similarity(self.points)
        count = min(QUERY_NEIGHBOURS, len(self.points))
        nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
        shares = (1.05 - np.take_along_axis(similarity, nearest, axis=1)) ** -3
        profiles = unit(np.einsum("qk,qkn->qn", shares, self.profiles[nearest]))
        return np.asarray((1 - profiles @ self.profiles.T).clip(0, 1))


def nearest_neighbour_affinity(similarity: Array, recordings: Array) -> Array:
    """An edge from each point to its nearest in other recordings: the cubed cosine, times a weight for its rank."""
    similarity = np.where(recordings[:, None] == recordings, 0, similarity)
    nearest = np.argsort(-similarity, axis=1)[:, : 5 * NEIGHBOURS[-1]]
    is_eligible = _earlier_repeats(recordings[nearest]) < PER_RECORDING
    ranks = np.cumsum(is_eligible, axis=1)
    shrinkage = min(1, np.sqrt(len(similarity) / AMPLE))
    rank_weights = np.zeros(ranks.shape)
    for size in NEIGHBOURS:
        rank_weights += (ranks <= max(1, round(size * shrinkage))) / size
    cosines = np.take_along_axis(similarity, nearest, axis=1).clip(0)
    affinity = np.zeros_like(similarity)
    np.put_along_axis(affinity, nearest, rank_weights * is_eligible * cosines**3, axis=1)
    return affinity


def favour_mutual_edges(affinity: Array) -> Array:
    mutual = np.minimum(affinity, affinity.T)
    either = np.maximum(affinity, affinity.T)
    return np.asarray((1 - ONE_SIDED) * mutual + ONE_SIDED * either)


def diffuse(affinity: Array, alpha: float) -> Array:
    """The closed form of manifold ranking, (I - alpha S)^-1, where S is the symmetrically normalised affinity."""
    root_degree = np.sqrt(affinity.sum(axis=1) + 1e-9)
    step = alpha * affinity / root_degree / root_degree[:, None]
    return np.linalg.inv(np.eye(len(affinity), dtype=np.float32) - step)


def clustering(vectors: Array, recordings: Array) -> float:
    """From 0, where re-ranking could only add noise, to 1 where the vectors clearly form clusters.

    In a single cloud, similarities fall evenly about their mean. Clusters give them a long upper tail.
    """
    centred = unit(vectors - vectors.mean(axis=0))
    similarity = (centred @ centred.T)[recordings[:, None] < recordings]
    if len(similarity) < 10:
        return 0.0
    similarity -= similarity.mean()
    square = similarity * similarity
    skewness = np.mean(square * similarity) / (square.mean() ** 1.5 + 1e-12)
    return float(np.clip((skewness - 0.1) / 0.2, 0, 1))


def _earlier_repeats(rows: Array) -> Array:
    """How often each entry has already appeared in its row."""
    order = np.argsort(rows, axis=1, kind="stable")
    ordered = np.take_along_axis(rows, order, axis=1)
    starts_run = np.diff(ordered, axis=1, prepend=-1) != 0
    position = np.arange(rows.shape[1])
    run_starts = np.maximum.accumulate(position * starts_run, axis=1)
    repeats = np.empty_like(order)
    np.put_along_axis(repeats, order, position - run_starts, axis=1)
    return repeats
