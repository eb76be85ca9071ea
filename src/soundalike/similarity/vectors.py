"""Compare vectors by their direction, once each column is scaled across the collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.summaries import quantiles

FEW = 5
"""In a collection of about this many segments, a column's own spread is trusted as much as its block's."""


def column_blocks(columns: Sequence[str]) -> Array:
    """The block of each column that is named `block_number`."""
    return np.array([column.rsplit("_", 1)[0] for column in columns])


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-12)[..., None])


@dataclass(frozen=True)
class Points:
    """Unit vectors. One that is `muffled` lacks its top bands, and is compared by the `low_columns` alone."""

    vectors: Array
    muffled: Array
    low_columns: Array

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Array | list[int]) -> "Points":
        return Points(self.vectors[rows], self.muffled[rows], self.low_columns)

    def only(self, columns: Array) -> "Points":
        return Points(unit(self.vectors[:, columns]), self.muffled, self.low_columns[columns])

    @cached_property
    def low(self) -> Array:
        return unit(self.vectors[:, self.low_columns])

    def similarity(self, others: "Points") -> Array:
        """(these, others) cosines."""
        cosines: Array = self.vectors @ others.vectors.T
        if self.muffled.any():
            cosines[self.muffled] = self.low[self.muffled] @ others.low.T
        if others.muffled.any():
            cosines[:, others.muffled] = self.low @ others.take(others.muffled).low.T
        return cosines


class Scaling:
    """Maps raw vectors to unit vectors whose dot product is their similarity.

    Columns are centred on their median, divided by their spread and compressed, so that no outlier rules.
    Each block counts as its columns' `weights`, however many columns it has.
    """

    def __init__(self, vectors: Array, blocks: Array, weights: Array) -> None:
        _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
        low, self.centre, high = quantiles(vectors, [0.16, 0.5, 0.84]).astype(np.float32)
        own = (high - low) / 2 + 0.1 * vectors.std(axis=0)
        shared = (np.bincount(block, own) / sizes)[block]
        spread = (len(vectors) * own + FEW * shared) / (len(vectors) + FEW)
        self.spread = np.where(spread > 1e-6, spread, 1).astype(np.float32)
        self.weights = np.sqrt(weights / sizes[block] / (weights / sizes[block]).sum()).astype(np.float32)
        # One constant column gives a direction to a vector at the centre, as a lone segment is.
        self.lift = 1 / len(vectors)

    def __call__(self, vectors: Array) -> Array:
        scaled = np.full((len(vectors), len(self.centre) + 1), self.lift, np.float32)
        scaled[:, :-1] = np.arcsinh((vectors - self.centre) / self.spread) * self.weights
        return unit(scaled)
