"""Building blocks for describing a spectrogram's texture. Images are (frames, bands)."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.filterbanks import mel_edges, overlaps
from soundalike.dsp.fourier import fast_size, power_spectra


def smooth(rows: Array, stride: int = 1) -> Array:
    """Average each row with those `stride` before and after it, as 1, 2, 1. The ends repeat."""
    stride = min(stride, len(rows))
    smoothed = rows + rows
    smoothed[stride:] += rows[: len(rows) - stride]
    smoothed[:stride] += rows[0]
    smoothed[: len(rows) - stride] += rows[stride:]
    smoothed[len(rows) - stride :] += rows[-1]
    smoothed *= 0.25
    return np.asarray(smoothed)


def blur(rows: Array, octaves: int) -> Array:
    """Smooth over about 2^`octaves` rows, at a cost that grows only with `octaves`."""
    for octave in range(octaves):
        rows = smooth(rows, 2**octave)
    return rows


def octaves_of_change(rows: Array, count: int, mean: Array) -> Iterator[Array]:
    """`count` parts, fastest first and each an octave slower than the last, that add up to `rows` - `mean`."""
    for octave in range(count - 1):
        slower = smooth(rows, 2**octave)
        yield rows - slower
        rows = slower
    yield rows - mean


@lru_cache(maxsize=64)
def band_smoother(size: int, spread: float) -> Array:
    """A matrix that blurs across bands, by a Gaussian of `spread` bands."""
    apart = np.subtract.outer(np.arange(size), np.arange(size))
    weights = np.exp(-0.5 * (apart / spread) ** 2)
    weights[weights < 1e-3] = 0
    return np.asarray(weights / weights.sum(axis=0), dtype=np.float32)


def zones(centres: Array, edges: Array) -> Array:
    """A matrix that averages evenly spaced `centres` between `edges`. No zone is empty, however narrow."""
    half = (centres[1] - centres[0]) / 2 if len(centres) > 1 else np.inf
    overlap = overlaps(centres - half, centres + half, edges)
    return np.asarray(overlap / overlap.sum(axis=0).clip(1e-12), dtype=np.float32)


@lru_cache(maxsize=64)
def equal_zones(size: int, count: int) -> Array:
    """A matrix that averages `size` columns in `count` equal runs."""
    return zones(np.arange(size) + 0.5, np.linspace(0, size, count + 1))


def mel_zones(hz: Array, low: float, high: float, count: int) -> Array:
    """A matrix that averages the bins at `hz` in `count` runs of equal width in mels."""
    return zones(hz, mel_edges(count - 1, low, high))


def octave_power(rows: Array, rate: float, lowest: float, count: int) -> Array:
    """(count, columns): mean square of `rows` in overlapping octaves from `lowest` Hz. The outer two are open."""
    size = fast_size(len(rows) + round(2 * rate / lowest))
    power = power_spectra(np.ascontiguousarray(rows.T), size)
    return np.asarray(_octave_weights(size, rate / lowest, count) @ power.T * (2 / (size * len(rows))))


@lru_cache(maxsize=32)
def _octave_weights(size: int, period: float, count: int) -> Array:
    multiples_of_lowest = np.fft.rfftfreq(size, 1 / period)
    octave = np.log2(multiples_of_lowest.clip(1, 2 ** (count - 1)))
    apart = np.abs(octave - np.arange(count)[:, None])
    return np.asarray(np.maximum(0, 1 - apart), dtype=np.float32)
