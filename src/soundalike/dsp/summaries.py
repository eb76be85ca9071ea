"""Statistics of the columns of (rows, columns). Those of two runs of rows add up to those of both."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from soundalike.arrays import Array

ROUNDING = 1e-6
"""A column whose spread is below this share of its mean is constant, as far as float32 can tell."""


@dataclass(frozen=True)
class Moments:
    """Each column's mean, its summed powers about that mean, and its extremes."""

    count: int
    mean: Array
    squares: Array
    cubes: Array
    fourths: Array
    min: Array
    max: Array

    @classmethod
    def of(cls, rows: Array, *, shape: bool = True, extremes: bool = True) -> Self:
        """Without `shape` the third and fourth powers are left at 0, and without `extremes` those are."""
        centred = rows.astype(np.float64)
        mean = np.ones(len(rows)) @ centred / len(rows)
        centred -= mean
        cubes = fourths = least = most = np.zeros_like(mean)
        if shape:
            squared = centred * centred
            cubes = _dots(squared, centred)
            fourths = _dots(squared, squared)
        if extremes:
            least = rows.min(axis=0)
            most = rows.max(axis=0)
        return cls(len(rows), mean, _dots(centred, centred), cubes, fourths, least, most)

    def __add__(self, other: Self) -> Self:
        count = self.count + other.count
        mean = self.mean + (other.mean - self.mean) * (other.count / count)
        squares, cubes, fourths = self._about(mean) + other._about(mean)
        least = np.minimum(self.min, other.min)
        most = np.maximum(self.max, other.max)
        return type(self)(count, mean, squares, cubes, fourths, least, most)

    def _about(self, centre: Array) -> Array:
        """The summed second to fourth powers about another `centre`, by the binomial theorem."""
        shift = self.mean - centre
        squares = self.squares + self.count * shift**2
        cubes = self.cubes + 3 * shift * self.squares + self.count * shift**3
        fourths = self.fourths + 4 * shift * self.cubes + 6 * shift**2 * self.squares
        fourths += self.count * shift**4
        return np.array([squares, cubes, fourths])

    @property
    def variance(self) -> Array:
        return self.squares / self.count

    @property
    def std(self) -> Array:
        return np.sqrt(self.variance)

    @property
    def skewness(self) -> Array:
        return ratio(self.cubes / self.count, self.std**3 * self._varies)

    @property
    def kurtosis(self) -> Array:
        """Excess kurtosis: 0 for a Gaussian, and for a constant."""
        return np.asarray(ratio(self.fourths / self.count, self.variance**2 * self._varies) - 3 * self._varies)

    @property
    def max_abs(self) -> Array:
        return np.asarray(np.maximum(-self.min, self.max))

    @property
    def _varies(self) -> Array:
        return self.std > ROUNDING * np.abs(self.mean)


@dataclass(frozen=True)
class Scatter:
    """Means and summed products about them, of rows shaped (..., rows, columns)."""

    count: int
    mean: Array
    products: Array

    @classmethod
    def of(cls, rows: Array) -> Self:
        count = rows.shape[-2]
        centred = rows.astype(np.float64, order="C")
        mean = np.ones(count) @ centred / max(count, 1)
        centred -= mean[..., None, :]
        return cls(count, mean, centred.mT @ centred)

    def __add__(self, other: Self) -> Self:
        count = self.count + other.count
        shift = other.mean - self.mean
        between = shift[..., :, None] * shift[..., None, :] * (self.count * other.count / count)
        mean = self.mean + shift * (other.count / count)
        return type(self)(count, mean, self.products + other.products + between)

    @property
    def covariance(self) -> Array:
        return self.products / max(self.count, 1)

    @property
    def std(self) -> Array:
        """Each column's standard deviation, or exactly 0 where that is only rounding."""
        std = np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))
        return np.asarray(std * (std > ROUNDING * np.abs(self.mean)))

    @property
    def correlation(self) -> Array:
        """0 wherever a column is constant."""
        std = self.std
        return ratio(self.covariance, std[..., :, None] * std[..., None, :])


def quantiles(rows: Array, fractions: ArrayLike) -> Array:
    """As `np.quantile` down each column, shaped (fractions, columns)."""
    # NumPy's takes five times as long, which would push a cold search of some thousand segments past 0.4 s.
    ordered = np.array(rows.T, order="C")
    ordered.sort()
    below, part = np.divmod(np.asarray(fractions, dtype=np.float64) * (len(rows) - 1), 1)
    lower = ordered[:, below.astype(np.intp)]
    upper = ordered[:, np.minimum(below + 1, len(rows) - 1).astype(np.intp)]
    return np.asarray((lower + part * (upper - lower)).T)


def ratio(above: Array, below: Array) -> Array:
    """`above` / `below`, and 0 wherever `below` is 0."""
    return np.asarray(above / np.where(below == 0, np.inf, below))


def _dots(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", first, second))
