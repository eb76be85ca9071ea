"""Matrices that weight one axis of a spectrogram, shaped (inputs, outputs)."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.scales import MelScale, hz_to_mel, mel_to_hz


def mel_edges(bands: int, low: float, high: float, scale: MelScale = "slaney") -> Array:
    """The `bands` + 2 corners in Hz of overlapping triangles that are evenly spaced in mels."""
    return mel_to_hz(np.linspace(hz_to_mel(low, scale), hz_to_mel(high, scale), bands + 2), scale)


def triangles(hz: Array, edges: Array) -> Array:
    """Triangles of unit area over the bins at `hz`; each spans three consecutive `edges`."""
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    height = np.minimum((hz[:, None] - left) / (centre - left), (right - hz[:, None]) / (right - centre))
    weights: Array = np.maximum(height, 0) * 2 / (right - left)
    return weights.astype(np.float32)


def cosines(size: int, count: int) -> Array:
    """The first `count` basis vectors of the orthonormal DCT-II."""
    basis: Array = np.sqrt(2 / size) * np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(count)))
    basis[:, 0] /= np.sqrt(2)
    return basis.astype(np.float32)
