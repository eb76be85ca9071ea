"""Lay vectors out in a plane, cluster them and find the isolated ones, in time that is linear in their number.

The costly steps see only a random sample, the landmarks. Every other vector follows its nearest landmarks.
"""

from functools import cached_property

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.distances import euclidean
from soundalike.learn.solvers.tsne import tsne
from soundalike.parallel import batches, in_threads, one_thread

LANDMARKS = 1000
NEIGHBOURS = 8
MOST_CLUSTERS = 12


class Landscape:
    """The shape of a cloud of `vectors`, (count, columns). The same vectors always give the same results."""

    def __init__(self, vectors: Array) -> None:
        self.vectors = np.asarray(vectors - vectors.mean(axis=0), dtype=np.float32)
        chosen = np.random.default_rng(0).choice(len(vectors), min(len(vectors), LANDMARKS), replace=False)
        self.landmarks = np.sort(chosen)
        self._sample = self.vectors[self.landmarks]
        self._between = euclidean(self._sample, self._sample)

    @cached_property
    def places(self) -> Array:
        """(count, 2) coordinates from 0 to 1, with the longer side first. Alike vectors lie close."""
        places = _loosened(self._plane) if len(self.landmarks) == len(self.vectors) else self._interpolated()
        places = (places - places.mean(axis=0)) @ _main_axes(places)
        middle, extent = (places.max(axis=0) + places.min(axis=0)) / 2, np.ptp(places, axis=0).max()
        return np.asarray((places - middle) / (extent or 1) + 0.5, dtype=np.float32).clip(0, 1)

    def clusters(self, count: int | None = None) -> Array:
        """Each vector's cluster, 0 for the largest. By default, the most that stand apart about as well as any."""
        from scipy.cluster.hierarchy import fcluster, linkage

        if len(self._plane) < 2 or not self._between.any():
            return np.zeros(len(self.vectors), int)
        # Ward's method on the plane, where t-SNE has already pulled chains of neighbours together.
        tree, apart = linkage(self._plane, "ward"), euclidean(self._plane, self._plane)
        most = int(np.clip(len(apart) // 3, 1, MOST_CLUSTERS))
        counts = [count] if count else range(min(most, 3), most + 1)
        cuts = [fcluster(tree, each, "maxclust") - 1 for each in counts]
        scores = np.array([_silhouette(apart, cut) for cut in cuts])
        finest = cuts[np.flatnonzero(scores >= scores.max() - 0.04)[-1]]
        members = finest[self._nearest[0][:, 0]]
        return np.asarray(np.argsort(np.argsort(-np.bincount(members), kind="stable"))[members])

    def typical(self, members: Array) -> int:
        """The one of `members` that lies nearest to their mean."""
        vectors = self.vectors[members]
        return int(members[np.argmin(np.square(vectors - vectors.mean(axis=0)).sum(axis=1))])

    def isolated(self, count: int) -> tuple[Array, Array]:
        """The `count` loneliest vectors, loneliest first, and their mean distance to their nearest few others."""
        distances = self._nearest[1]
        if distances.shape[1] < 2:
            return np.zeros(0, int), np.zeros(0)
        suspects = np.argsort(-distances[:, 1:].mean(axis=1), kind="stable")[:count]
        few = distances.shape[1]
        exact = _nearest(self.vectors[suspects], self.vectors, few)[1][:, 1:].mean(axis=1)
        order = np.argsort(-exact, kind="stable")
        return suspects[order], exact[order]

    @cached_property
    def _plane(self) -> Array:
        with one_thread():
            return tsne(self._between, self._sample @ _main_axes(self._sample))

    @cached_property
    def _nearest(self) -> tuple[Array, Array]:
        return _nearest(self.vectors, self._sample, min(NEIGHBOURS, len(self._sample)))

    def _interpolated(self) -> Array:
        nearest, distances = self._nearest
        around = self._plane[nearest]
        weights = np.exp(-2 * (distances - distances[:, :1]) / (distances[:, -1:] - distances[:, :1] + 1e-9))
        spacing = np.median(np.partition(euclidean(self._plane, self._plane), 3)[:, 3]) + 1e-9
        places = around[:, 0]
        for _ in range(2):  # landmarks on another island lose their pull, or the vector would land in the sea
            offsets = (around - places[:, None]) / (3 * spacing)
            pull = weights / (1 + offsets[..., 0] ** 2 + offsets[..., 1] ** 2) ** 2
            places = np.einsum("nk,nkd->nd", pull / pull.sum(axis=1, keepdims=True), around)
        # Vectors with the same landmarks are spread out by how they differ from them.
        flat = self.vectors @ _main_axes(self._sample)
        rest = flat - flat[self.landmarks[nearest[:, 0]]]
        rest /= rest.std(axis=0) + 1e-9
        return np.asarray(places + 2 * spacing * rest / np.sqrt(6 + np.vecdot(rest, rest))[:, None])


def _loosened(places: Array) -> Array:
    """The same places, with those that would hide each other nudged apart."""
    from scipy.spatial import KDTree

    gap = (np.ptp(places, axis=0).max() or 1) * min(0.02, 0.28 / np.sqrt(len(places)))
    places = places + np.random.default_rng(0).normal(0, 1e-3 * gap, places.shape) * (len(places) > 1)
    for _ in range(40):
        first, second = KDTree(places).query_pairs(gap, output_type="ndarray").T
        offsets = places[first] - places[second]
        pushes = 0.4 * offsets * (gap / np.linalg.norm(offsets, axis=1, keepdims=True) - 1)
        np.add.at(places, first, pushes)
        np.add.at(places, second, -pushes)
    return places


def _main_axes(vectors: Array) -> Array:
    """(columns, 2): the two directions of greatest variance."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))


def _nearest(queries: Array, items: Array, count: int) -> tuple[Array, Array]:
    """Each query's `count` nearest items and their distances, nearest first."""
    half_lengths = np.vecdot(items, items) / 2

    def search(rows: slice) -> tuple[Array, Array]:
        closeness = queries[rows] @ items.T
        closeness -= half_lengths
        each = np.arange(len(closeness))
        found, best = np.empty((len(each), count), int), np.empty((len(each), count), np.float32)
        for rank in range(count):  # a few passes of argmax beat one of argpartition
            found[:, rank] = winners = closeness.argmax(axis=1)
            best[:, rank], closeness[each, winners] = closeness[each, winners], -np.inf
        return found, np.sqrt(np.maximum(np.vecdot(queries[rows], queries[rows])[:, None] - 2 * best, 0))

    found, distances = zip(*in_threads(search, batches(len(queries), max(32, 2**19 // len(items)))), strict=True)
    return np.concatenate(found), np.concatenate(distances)


def _silhouette(distances: Array, clusters: Array) -> float:
    members = np.eye(clusters.max() + 1, dtype=np.float32)[clusters]
    if members.shape[1] < 2:
        return 0.0
    totals, sizes, each = distances @ members, members.sum(axis=0), np.arange(len(clusters))
    within = totals[each, clusters] / (sizes[clusters] - 1).clip(1)
    between = np.where(members > 0, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((sizes[clusters] > 1) * (between - within) / np.maximum(between, within).clip(1e-12)))
