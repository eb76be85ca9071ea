"""A reduced, quantised copy of signatures, from which a large collection is shortlisted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

WIDTH = 128
"""Bytes in a code at most."""

TILE = 2048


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
        steps = np.abs((vectors - centre) @ axes).max(axis=0).clip(1e-9) * 1.3 / 127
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
        weights, products = (-2 * projected * self.steps).T, np.empty((len(codes), len(queries)), np.float32)
        for some in batches(len(codes), TILE):
            np.matmul(codes[some].astype(np.float32), weights, out=products[some])
        products += np.vecdot(projected, projected)
        return np.asarray((products.min(axis=1) if len(queries) > 1 else products[:, 0]) + lengths)
