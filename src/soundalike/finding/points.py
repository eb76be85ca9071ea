"""Keypoints in the units of matching."""

from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS, FRAME_RATE, band_of
from soundalike.dsp.keypoints.likeness import likeness
from soundalike.dsp.keypoints.network import SCALE


def frames_of(keypoints: Array, expansion: Array | float) -> Array:
    return np.asarray(np.rint(keypoints["time"] * expansion * FRAME_RATE), np.int64)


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
