"""Keypoints in the units of matching."""

from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS, FRAME_RATE, band_of
from soundalike.dsp.keypoints.likeness import likeness
from soundalike.dsp.keypoints.network import SCALE


class Points(NamedTuple):
    frames: Array
    bands: Array
    descriptors: Array
    """Of unit length, or shorter for the mean of a cluster."""

    @classmethod
    def of(cls, keypoints: Array) -> Self:
        expansions = keypoints["expansion"].astype(np.float32)
        frames = np.rint(keypoints["time"] * expansions * FRAME_RATE).astype(np.int64)
        bands = np.rint(band_of(keypoints["frequency"] / expansions)).astype(np.intp).clip(0, BANDS - 1)
        return cls(frames, bands, keypoints["descriptor"] * np.float32(1 / SCALE))

    def chosen(self, which: Array | slice) -> Self:
        return type(self)(*(values[which] for values in self))

    def likeness(self, others: "Points") -> Array:
        """(these, others)."""
        return likeness(self.descriptors, self.bands, others.descriptors, others.bands)
