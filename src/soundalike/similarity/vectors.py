"""Compare vectors by their direction, once each column is scaled across the collection."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.summaries import quantiles

FEW = 5
"""In a collection of about this many segments, a column's own spread is trusted as much as its block's."""


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-12)[..., None])


@dataclass(frozen=True)
class Points:
    """Unit vectors. One that `is_low_passed` lacks its top bands, and is compared by the `low_columns` alone."""

    vectors: Array
    is_low_passed: Array
    low_columns: Array

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Array | list[int]) -> "Points":
        return Points(self.vectors[rows], self.is_low_passed[rows], self.low_columns)

    def only(self, columns: Array) -> "Points":
        return Points(unit(self.vectors[:, columns]), self.is_low_passed, self.low_columns[columns])

    @cached_property
    def low(self) -> Array:
        return unit(self.vectors[:, self.low_columns])

    def similarity(self, others: "Points") -> Array:
        """(these, others) cosines."""
        cosines: Array = self.vectors @ others.vectors.T
        if self.is_low_passed.any():
            cosines[self.is_low_passed] = self.low[self.is_low_passed] @ others.low.T
        if others.is_low_passed.any():
            cosines[:, others.is_low_passed] = self.low @ others.take(others.is_low_passed).low.T
        return cosines


class Scaling:
    """Maps raw vectors to unit vectors whose dot product is their similarity.

    Columns are centred on their median, divided by their spread and compressed, so that no outlier rules.
    Each block counts as its columns' `weights`, however many columns it has.
    """

    def __init__(self, vectors: Array, blocks: Array, weights: Array) -> None:
        _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
        low, self.centre, high = quantiles(vectors, [0.16, 0.5, 0.84]).astype(np.float32)
        own_spread = (high - low) / 2 + 0.1 * vectors.std(axis=0)
        block_spread = (np.bincount(block, own_spread) / sizes)[block]
        spread = (len(vectors) * own_spread + FEW * block_spread) / (len(vectors) + FEW)
        self.spread = np.where(spread > 1e-6, spread, 1).astype(np.float32)
        shares = weights / sizes[block]
        self.weights = np.sqrt(shares / shares.sum()).astype(np.float32)
        self.bias = 1 / len(vectors)

    def __call__(self, vectors: Array) -> Array:
        """The last column is a bias term. It gives a direction to a vector at the centre, as a lone segment is."""
        scaled = np.full((len(vectors), len(self.centre) + 1), self.bias, np.float32)
        scaled[:, :-1] = np.arcsinh((vectors - self.centre) / self.spread) * self.weights
        return unit(scaled)
