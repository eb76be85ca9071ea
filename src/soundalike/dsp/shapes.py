"""Measures of each row of an array."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from soundalike.arrays import Array
from soundalike.dsp.fourier import fast_size, inverse_spectra, power_spectra
from soundalike.dsp.summaries import ratio

MOMENTS = ("centroid", "width", "skewness", "kurtosis")


def framed(signal: Array, first: int, count: int, size: int, hop: int) -> Array:
    """A view of `count` frames of the last axis, `hop` apart from index `first`, shaped (..., count, size)."""
    assert first >= 0 and first + (count - 1) * hop + size <= signal.shape[-1]
    signal = np.ascontiguousarray(signal)
    shape = (*signal.shape[:-1], count, size)
    strides = (*signal.strides[:-1], hop * signal.itemsize, signal.itemsize)
    return as_strided(signal[..., first:], shape, strides, writeable=False)


def mean_square(frames: Array) -> Array:
    return np.asarray(np.vecdot(frames, frames).real / frames.shape[-1])


def lagged_products(frames: Array, lags: int) -> Array:
    """`sum(x[n] x[n + k])` over each row, for k from 0 to `lags`."""
    size = frames.shape[1]
    if lags <= 128:
        products = [np.vecdot(frames[:, : size - lag], frames[:, lag:]) for lag in range(lags + 1)]
        return np.stack(products, axis=1)
    length = fast_size(size + lags)
    powers = power_spectra(frames.astype(np.float64, copy=False), length)
    return inverse_spectra(powers, length)[:, : lags + 1]


class WeightedMoments:
    """Mean, deviation, skewness and excess kurtosis of `positions` under each row's weights: the first `count`."""

    def __init__(self, positions: Array, count: int) -> None:
        self.count = count
        self.middle = (positions[0] + positions[-1]) / 2
        self.reach = (positions[-1] - positions[0]) / 2 or 1.0
        self.positions = (positions - self.middle) / self.reach
        exponents = np.arange(3 if count <= 2 else 5)
        self.powers = (self.positions ** exponents[:, None]).astype(np.float32)
        # Sums about the middle are quick, but leave too few digits of a variance below this.
        self.narrow = 0.003 if count <= 2 else 0.04

    def __call__(self, weights: Array) -> Array:
        sums = np.array([weights @ power for power in self.powers], np.float64)
        total = sums[0]
        mean, *raw = ratio(sums[1:], total)
        square = mean * mean
        central = np.array(raw)
        central[0] -= square
        if self.count > 2:
            central[1] -= mean * (3 * raw[0] - 2 * square)
            central[2] -= 4 * mean * raw[1] - square * (6 * raw[0] - 3 * square)
        narrow = np.flatnonzero((central[0] < self.narrow) & (total > 0))
        if len(narrow):
            central[:, narrow] = self._about(mean[narrow], weights[narrow], len(raw)) / total[narrow]
        variance = central[0] * (central[0] > 1e-12)
        centroid = (self.middle + self.reach * mean) * (total > 0)
        moments = [centroid, self.reach * np.sqrt(variance)]
        if self.count > 2:
            skewness = ratio(central[1], variance**1.5)
            kurtosis = ratio(central[2], variance**2) - 3 * (variance > 0)
            moments += [skewness, kurtosis]
        return np.array(moments[: self.count]).T

    def _about(self, means: Array, weights: Array, count: int) -> Array:
        """Weighted sums of `count` powers, from the second, of the distance from each row's mean."""
        offsets = self.positions.astype(np.float32) - means.astype(np.float32)[:, None]
        sums = []
        for _ in range(count):
            weights *= offsets
            sums.append(np.vecdot(weights, offsets))
        return np.array(sums)


_GROUP = 32
_RUNNING = np.triu(np.ones((_GROUP, _GROUP), np.float32))  # a product with it is a running sum


def first_reaching(weights: Array, fraction: float) -> Array:
    """The index at which each row's running sum first reaches `fraction` of its total."""
    # A running sum cannot be vectorised, so find the group of columns first and run over that alone.
    count, width = weights.shape
    whole = (width - 1) // _GROUP
    rows = np.arange(count)
    before = np.zeros((whole + 2, count))
    grouped = weights[:, : whole * _GROUP].reshape(count, whole, _GROUP)
    before[1:-1] = (grouped @ _RUNNING[0]).T
    before[-1] = weights[:, whole * _GROUP :].sum(axis=1)
    np.cumsum(before, axis=0, out=before)
    target = fraction * before[-1]
    group = (before[1:] < target).sum(axis=0)
    columns = np.minimum(_GROUP * group[:, None] + np.arange(_GROUP), width - 1)
    running = weights.take(width * rows[:, None] + columns) @ _RUNNING
    wanted = np.minimum(target - before[group, rows], running[:, -1], dtype=np.float32)
    return np.asarray(columns[rows, np.argmax(running >= wanted[:, None], axis=1)])
