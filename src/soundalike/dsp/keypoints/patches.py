"""The patch of spectrogram around a keypoint: fine at its centre, and coarse towards its edges."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import Foreground, decibels
from soundalike.dsp.keypoints.peaks import Peaks

TIME_CELLS = 48
BAND_CELLS = 32

FRAME_REACH = 120
BAND_REACH = 40
"""Frames and bands that a patch covers on each side of its keypoint."""

CENTRE = np.s_[:, 22:26, 15:17]
"""The cells at the keypoints of some patches."""

LOUDEST = 30.0
"""dB over the background at which the first channel saturates."""

TOP = 20.0
"""dB below the keypoint that the second channel shows."""


def seen(foreground: Foreground, peaks: Peaks) -> Array:
    """The `channels` around some peaks."""
    excess = power_patches(foreground.excess, peaks.frames, peaks.bands)
    return channels(excess, spectrum_patches(foreground.ridges, peaks.bands))


def power_patches(power: Array, frames: Array, bands: Array) -> Array:
    """(keypoints, time cells, band cells): the mean of (frames, bands) `power` in each cell. Outside it is 0."""
    totals = np.zeros((len(power) + 1, power.shape[1] + 2 * BAND_REACH))
    np.cumsum(power, axis=0, dtype=np.float64, out=totals[1:, BAND_REACH:-BAND_REACH])
    edges = _time_edges()
    rows = np.clip(frames[:, None] + edges, 0, len(power))
    at_edges = sliding_window_view(totals, 2 * BAND_REACH + 1, axis=1)[rows, bands[:, None]]
    sums = np.diff(at_edges, axis=1).astype(np.float32)
    return np.asarray(sums @ _band_cells() / np.diff(edges).astype(np.float32)[:, None])


def spectrum_patches(spectrum: Array, bands: Array) -> Array:
    """(keypoints, band cells): the mean in each cell of one value for each band."""
    around = sliding_window_view(np.pad(spectrum, BAND_REACH), 2 * BAND_REACH + 1)[bands]
    return np.asarray(around @ _band_cells())


def channels(excess: Array, ridges: Array) -> Array:
    """What the network sees, (keypoints, time cells, band cells, 3), of patches of a `Foreground`.

    The first channel is the level over the background. The second is the level below the keypoint's own, which is the
    same for a near call and a far one. The third shows steady sounds, however faint.
    """
    levels = decibels(np.maximum(excess, np.float32(0.5)))
    with_steady = levels + ridges[:, None, :]
    own = with_steady[CENTRE].max(axis=(1, 2), keepdims=True)
    over_background = np.clip(levels, 0, LOUDEST) * np.float32(2 / LOUDEST)
    below_keypoint = np.clip((with_steady - own) / np.float32(TOP) + 1, 0, 1.3)
    steady = np.broadcast_to(np.log1p(np.maximum(ridges, 0))[:, None, :] / 2, levels.shape)
    return np.stack([over_background, below_keypoint, steady], axis=-1)


@cache
def _time_edges() -> Array:
    """Whole frames from the keypoint. The middle cells are one frame long."""
    return np.rint(_widening(TIME_CELLS, FRAME_REACH, growth=3.6)).astype(np.intp)


@cache
def _band_cells() -> Array:
    """(bands, cells): each band's share in a cell's mean."""
    edges = _widening(BAND_CELLS, BAND_REACH, growth=2.1)
    bands = np.arange(-BAND_REACH, BAND_REACH + 1)[:, None]
    shared = np.maximum(np.minimum(bands + 0.5, edges[1:]) - np.maximum(bands - 0.5, edges[:-1]), 0)
    return np.asarray(shared / shared.sum(axis=0), np.float32)


def _widening(cells: int, reach: int, growth: float) -> Array:
    return np.asarray(reach * np.sinh(np.linspace(-growth, growth, cells + 1)) / np.sinh(growth))
