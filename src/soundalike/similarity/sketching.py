"""A reduced, quantised copy of signatures, from which a large collection is shortlisted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches, in_threads

WIDTH = 128
"""Bytes in a code at most."""

TILE = 1024
"""Codes that are widened to floats at a time."""

HEADROOM = 1.3
"""How far beyond the fitted vectors a later one may lie before its code is clipped."""


@dataclass(frozen=True)
class Quantiser:
    """Projects vectors on their principal axes, and rounds each to a byte."""

    centre: Array
    axes: Array
    steps: Array

    @classmethod
    def fit(cls, vectors: Array) -> Self:
        centre = vectors.mean(axis=0)
        axes = np.linalg.svd(vectors - centre, full_matrices=False)[2][:WIDTH].T
        extent = np.abs((vectors - centre) @ axes).max(axis=0)
        steps = extent.clip(1e-9) * HEADROOM / 127
        return cls(*(np.ascontiguousarray(each, dtype=np.float32) for each in (centre, axes, steps)))

    def project(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.centre) @ self.axes, dtype=np.float32)

    def encode(self, vectors: Array) -> Array:
        return np.asarray(np.rint(self.project(vectors) / self.steps).clip(-127, 127), dtype=np.int8)

    def lengths(self, codes: Array) -> Array:
        """The squared length of each code's vector."""
        return np.concatenate(
            [np.square(codes[some], dtype=np.float32) @ self.steps**2 for some in batches(len(codes), TILE)]
        )

    def nearness(self, queries: Array, codes: Array, lengths: Array) -> Array:
        """Each code's squared distance from the nearest of the vectors `queries`."""
        projected = self.project(queries)
        cross_weights = (-2 * projected * self.steps).T
        return np.asarray(_least(codes, cross_weights, np.vecdot(projected, projected)) + lengths)


def regressed(codes: Array, known_codes: Array, known_distances: Array) -> Array:
    """Each code's distance from the nearest query, by ridge regression on some known (codes, queries) distances."""
    centre = known_codes.mean(axis=0)
    centred = known_codes - centre
    penalised = centred.T @ centred + len(centred) * np.eye(len(centre))
    weights = np.linalg.solve(penalised, centred.T @ known_distances)
    return _least(codes, weights, known_distances.mean(axis=0) - centre @ weights)


def _least(codes: Array, weights: Array, offsets: Array) -> Array:
    """The least of `codes` @ `weights` + `offsets` in each row."""
    weights = weights.astype(np.float32)
    offsets = offsets.astype(np.float32)
    least = np.empty(len(codes), np.float32)

    def fill(run: slice) -> None:
        for tile in batches(len(codes[run]), TILE):
            each_query = weights.T @ codes[run][tile].astype(np.float32).T + offsets[:, None]
            least[run][tile] = each_query.min(axis=0)

    in_threads(fill, batches(len(codes), 256 * TILE))
    return least
