"""Keypoints in the units of matching."""

from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS, FRAME_RATE, band_of
from soundalike.dsp.keypoints.likeness import likeness
from soundalike.dsp.keypoints.network import SCALE


def frames_of(keypoints: Array, expansion: Array | float) -> Array:
    return np.asarray(np.rint(keypoints["time"] * expansion * FRAME_RATE), np.int64)


def within_reach(times: Array, centres: Array, reach: float) -> Array:
    """The indices of those ascending `times` that are near any of some ascending `centres`."""
    ends = np.searchsorted(times, centres + reach, side="right")
    firsts = np.searchsorted(times, centres - reach)
    firsts[1:] = np.maximum(firsts[1:], ends[:-1])
    counts = ends - firsts
    return np.asarray(np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts))


class Points(NamedTuple):
    frames: Array
    bands: Array
    descriptors: Array
    """Of unit length."""

    @classmethod
    def of(cls, keypoints: Array) -> Self:
        expansions = keypoints["expansion"].astype(np.float32)
        bands = np.rint(band_of(keypoints["frequency"] / expansions)).astype(np.intp).clip(0, BANDS - 1)
        return cls(frames_of(keypoints, expansions), bands, keypoints["descriptor"] * np.float32(1 / SCALE))

    def likeness(self, others: "Points") -> Array:
        """(these, others)."""
        return likeness(self.descriptors, self.bands, others.descriptors, others.bands)
