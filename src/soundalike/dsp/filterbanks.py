"""Matrices that weight one axis of a spectrogram, shaped (inputs, outputs)."""

from collections.abc import Callable

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.scales import MelScale, hz_to_mel, mel_to_hz
from soundalike.errors import require


def mel_edges(bands: int, low: float, high: float, scale: MelScale = "slaney") -> Array:
    """The `bands` + 2 corners in Hz of overlapping triangles that are evenly spaced in mels."""
    return mel_to_hz(np.linspace(hz_to_mel(low, scale), hz_to_mel(high, scale), bands + 2), scale)


def triangles(hz: Array, edges: Array) -> Array:
    """Triangles of unit area over the bins at `hz`; each spans three consecutive `edges`."""
    left = edges[:-2]
    centre = edges[1:-1]
    right = edges[2:]
    rising = (hz[:, None] - left) / (centre - left)
    falling = (right - hz[:, None]) / (right - centre)
    height = np.minimum(rising, falling)
    weights: Array = np.maximum(height, 0) * 2 / (right - left)
    return weights.astype(np.float32)


def cosines(size: int, count: int) -> Array:
    """The first `count` basis vectors of the orthonormal DCT-II."""
    centres = np.arange(size) + 0.5
    phases = np.pi / size * np.outer(centres, np.arange(count))
    basis: Array = np.sqrt(2 / size) * np.cos(phases)
    basis[:, 0] /= np.sqrt(2)
    return basis.astype(np.float32)


def overlaps(lows: Array, highs: Array, edges: Array) -> Array:
    """How much of each interval from `lows` to `highs` lies between consecutive `edges`."""
    return np.diff(np.clip(edges, lows[:, None], highs[:, None]))


def rectangles(hz: Array, edges: Array, top: float | None = None) -> Array:
    """The share of each bin at `hz` that lies between consecutive `edges`. `top` is where the last bin ends."""
    require(len(hz) > 1, "its input must have at least two frequencies")
    midpoints = (hz[1:] + hz[:-1]) / 2
    bounds = np.concatenate([hz[:1], midpoints, [top or hz[-1]]])
    shared = overlaps(bounds[:-1], bounds[1:], edges)
    return np.asarray(shared / np.diff(bounds)[:, None], dtype=np.float32)


def banded_product(weights: Array) -> Callable[[Array], Array]:
    """A function for `rows @ weights` that skips most of a filterbank's zeros."""
    used = weights != 0
    first = used.argmax(axis=0)
    stop = len(used) - used[::-1].argmax(axis=0)
    parts = []
    for start in range(0, weights.shape[1], 8):  # as narrow as a product can be at full speed
        bands = slice(start, start + 8)
        bins = slice(first[bands].min(), stop[bands].max())
        parts.append((bins, bands, weights[bins, bands].copy()))

    def product(rows: Array) -> Array:
        result = np.empty((len(rows), weights.shape[1]), np.float32)
        for bins, bands, part in parts:
            np.matmul(rows[:, bins], part, out=result[:, bands])
        return result

    return product
