"""How rows change in time: derivatives, modulation spectra, autoregression and runs."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from soundalike.arrays import Array
from soundalike.dsp import fourier
from soundalike.dsp.summaries import Scatter, ratio

RIDGE = 1e-9
"""Added to each unit variance of a regression, which settles it where columns repeat or rows are too few."""


@lru_cache(maxsize=32)
def derivative_weights(width: int, order: int) -> Array:
    """Weights that give the derivative of the least-squares polynomial of `order` through `width` rows.

    After Savitzky and Golay (1964).
    """
    powers = np.vander(np.arange(width) - width // 2, order + 1).astype(np.float64)
    return np.asarray(math.factorial(order) * np.linalg.pinv(powers)[0], dtype=np.float32)


def covering_windows(rows: Array, size: int, step: int, own: slice = slice(None)) -> Array:
    """A copy of the windows that start every `step` rows within `own`, shaped (windows, size, columns).

    One more window ends at the last row, if that would be missed. Fewer rows than `size` are one window.
    """
    size = min(size, len(rows))
    first, stop, _ = own.indices(len(rows))
    starts = list(range(first, min(stop, len(rows) - size + 1), step))
    if stop == len(rows) and len(rows) - size not in starts:
        starts.append(len(rows) - size)
    return np.asarray(sliding_window_view(rows, size, axis=0).mT[starts])


def periodograms(windows: Array, size: int) -> Array:
    """Variance at each of `size` // 2 + 1 frequencies, summed over `windows` (windows, rows, columns).

    Each window loses its mean, is tapered by a Hann window and is padded to `size` (Welch 1967).
    """
    length = windows.shape[1]
    taper = np.square(np.sin(np.pi * np.arange(length) / length)).astype(windows.dtype)
    centred = windows - windows[:, :1]  # exact for a constant, whose mean would be rounded
    centred -= np.full((1, length), 1 / length, windows.dtype) @ centred
    centred *= taper[:, None]
    power = np.abs(fourier.spectra(centred, size, axis=1)).astype(np.float64)
    total = np.einsum("wfc,wfc->fc", power, power) / (size * float(taper @ taper) or 1)
    total[1 : (size + 1) // 2] *= 2
    return np.asarray(total)


def lagged_scatter(rows: Array, order: int, *, diagonal: bool, own: slice = slice(None)) -> Scatter:
    """Scatter of each row of `own` beside the `order` rows before it: of each column alone if `diagonal`."""
    first, stop, _ = own.indices(len(rows))
    first = max(first, order)
    count = max(0, stop - first)
    lags = [rows[first - lag :][:count] for lag in range(order + 1)]
    if diagonal:
        return Scatter.of(np.stack([lag.T for lag in lags], axis=2))
    return Scatter.of(np.concatenate(lags, axis=1))


def regress(scatter: Scatter, targets: int) -> tuple[Array, Array, Array]:
    """Least squares of the first `targets` columns on the rest: intercepts, (rest, targets) weights, errors' spread."""
    std = scatter.std
    correlation = scatter.correlation
    among = correlation[..., targets:, targets:]
    across = correlation[..., targets:, :targets]
    standard = np.linalg.solve(among + RIDGE * np.eye(among.shape[-1]), across)
    weights = ratio(standard * std[..., None, :targets], std[..., targets:, None])
    predicted_mean = (scatter.mean[..., targets:, None] * weights).sum(axis=-2)
    intercepts = scatter.mean[..., :targets] - predicted_mean
    unexplained = np.maximum(1 - (standard * across).sum(axis=-2), 0)
    return intercepts, weights, std[..., :targets] * np.sqrt(unexplained)


def true_runs(is_on: Array) -> list[list[int]]:
    """The first index of each run of true values, and the one after its last."""
    edges = np.flatnonzero(np.diff(is_on, prepend=False, append=False))
    runs: list[list[int]] = edges.reshape(-1, 2).tolist()
    return runs
