"""Re-ranking through a neighbourhood graph: two sounds are alike if walks from them end up in the same places."""

import numpy as np

from soundalike.arrays import Array
from soundalike.similarity.vectors import Points, unit

NEIGHBOURS = (5, 10, 20)
"""Sizes of neighbourhood, used together. They shrink in a collection of under `AMPLE` segments."""

AMPLE = 200
ENTRANCES = 4
PER_RECORDING = 2
ONWARD = 0.92
ONE_SIDED = 0.3
"""Weight of an edge that only one of its ends chose, where a mutual one has 1."""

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
        if not self.exponent:
            return direct
        walked = self.graph.distances(queries)
        if self.event_graph:
            walked += EVENT_GRAPH * (self.event_graph.distances(queries.only(self.event_columns)) - walked)
        return np.asarray(direct ** (1 - self.exponent) * (walked + 1e-3) ** self.exponent, dtype=np.float32)


class Graph:
    """Points joined to their nearest in other recordings."""

    def __init__(self, points: Points, recordings: Array) -> None:
        self.points = points
        similarity = points.similarity(points)
        similarity[recordings[:, None] == recordings] = 0
        order = np.argsort(-similarity, axis=1)[:, : 5 * NEIGHBOURS[-1]]
        welcome = _earlier_repeats(recordings[order]) < PER_RECORDING
        rank = np.cumsum(welcome, axis=1)
        shrink = min(1, np.sqrt(len(points) / AMPLE))
        closeness = sum((rank <= max(1, round(count * shrink))) / count for count in NEIGHBOURS) * welcome
        edges = np.zeros_like(similarity)
        np.put_along_axis(edges, order, closeness * np.take_along_axis(similarity, order, axis=1).clip(0) ** 3, axis=1)
        edges = (1 - ONE_SIDED) * np.minimum(edges, edges.T) + ONE_SIDED * np.maximum(edges, edges.T)
        degree = np.sqrt(edges.sum(axis=1) + 1e-9)
        self.reach = unit(
            np.linalg.inv(np.eye(len(edges), dtype=np.float32) - ONWARD * edges / degree / degree[:, None])
        )

    def distances(self, queries: Points) -> Array:
        """(queries, nodes) distances from 0 to 1. A query joins the graph through its nearest few nodes."""
        similarity = queries.similarity(self.points)
        count = min(ENTRANCES, len(self.points))
        entrances = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
        shares = (1.05 - np.take_along_axis(similarity, entrances, axis=1)) ** -3
        walks = unit(np.einsum("qe,qen->qn", shares, self.reach[entrances]))
        return np.asarray((1 - walks @ self.reach.T).clip(0, 1))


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
    position, ordered = np.arange(rows.shape[1]), np.take_along_axis(rows, order, axis=1)
    is_first = np.diff(ordered, axis=1, prepend=-1) != 0
    repeats = np.empty_like(order)
    np.put_along_axis(repeats, order, position - np.maximum.accumulate(position * is_first, axis=1), axis=1)
    return repeats
