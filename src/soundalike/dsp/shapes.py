"""Measures of each row of an array."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from soundalike.arrays import Array
from soundalike.dsp.summaries import ratio


def framed(signal: Array, first: int, count: int, size: int, hop: int) -> Array:
    """A view of `count` frames of the last axis, `hop` apart from index `first`, shaped (..., count, size)."""
    signal = signal[..., first:]
    assert first >= 0 and (count - 1) * hop + size <= signal.shape[-1]
    strides = (*signal.strides[:-1], hop * signal.strides[-1], signal.strides[-1])
    return as_strided(signal, (*signal.shape[:-1], count, size), strides, writeable=False)


def mean_square(frames: Array) -> Array:
    return np.asarray(np.vecdot(frames, frames).real / frames.shape[-1])


def lagged_products(frames: Array, lags: int) -> Array:
    """`sum(x[n] x[n + k])` over each row, for k from 0 to `lags`."""
    size = frames.shape[1]
    if lags <= 128:
        return np.stack([np.vecdot(frames[:, : size - lag], frames[:, lag:]) for lag in range(lags + 1)], axis=1)
    from scipy.fft import irfft, next_fast_len, rfft

    length = next_fast_len(size + lags, real=True)
    spectra = rfft(frames.astype(np.float64, copy=False), length)
    return np.asarray(irfft(spectra * spectra.conj(), length)[:, : lags + 1])


class WeightedMoments:
    """Mean, deviation, skewness and excess kurtosis of `positions` under each row's weights: the first `count`."""

    def __init__(self, positions: Array, count: int) -> None:
        self.count = count
        self.middle, self.reach = (positions[0] + positions[-1]) / 2, (positions[-1] - positions[0]) / 2 or 1.0
        self.positions = (positions - self.middle) / self.reach
        self.powers = self.positions[:, None] ** np.arange(5)

    def __call__(self, weights: Array) -> Array:
        weights = weights.astype(np.float64)
        sums = weights @ self.powers
        total = sums[:, :1]
        mean, second, third, fourth = ratio(sums[:, 1:], total).T
        square = mean * mean
        variance = second - square
        fourth = fourth - 4 * mean * third + square * (6 * second - 3 * square)
        third = third - mean * (3 * second - 2 * square)
        sounding = total[:, 0] > 0
        narrow = np.flatnonzero(sounding & (variance < 1e-4))
        if len(narrow):  # there the differences above lose their digits
            offsets = self.positions - mean[narrow, None]
            spread = weights[narrow] / total[narrow] * offsets * offsets
            variance[narrow], third[narrow] = spread.sum(axis=1), np.vecdot(spread, offsets)
            fourth[narrow] = np.vecdot(spread * offsets, offsets)
        deviation, wide = np.sqrt(variance), variance > 1e-14
        shape = [ratio(third, variance * deviation) * wide, (ratio(fourth, variance * variance) - 3) * wide]
        moments = [(self.middle + self.reach * mean) * sounding, self.reach * deviation, *shape]
        return np.stack(moments[: self.count], axis=1)


def first_reaching(weights: Array, fraction: float) -> Array:
    """The index at which each row's running sum first reaches `fraction` of its total."""
    # A running sum cannot be vectorised, so find the group of columns first and run over that alone.
    count, width = weights.shape
    group, rows = int(np.sqrt(width)), np.arange(count)
    whole = (width - 1) // group
    before = np.zeros((count, whole + 2))
    before[:, 1:-1] = np.einsum("ijk->ij", weights[:, : whole * group].reshape(count, whole, group))
    before[:, -1] = weights[:, whole * group :].sum(axis=1)
    np.cumsum(before, axis=1, out=before)
    target = fraction * before[:, -1:]
    chosen = np.argmax(before[:, 1:] >= target, axis=1)
    inside = weights[rows[:, None], np.minimum(chosen[:, None] * group + np.arange(group), width - 1)]
    running = np.cumsum(inside, axis=1)
    wanted = np.minimum(target - before[rows, chosen, None], running[:, -1:])
    return np.asarray(np.minimum(chosen * group + np.argmax(running >= wanted, axis=1), width - 1))
