"""How alike two keypoints are: the cosine of their descriptors, less a cost for differing in pitch."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS

PITCH_COST = 0.5
PITCH_SPREAD = 10.0
"""The most that pitch costs, and the bands over which the cost grows. Chosen on half of the kinds of NIPS4Bplus."""

UNLIKE = 0.5
REPEAT_WEIGHT = 2.0
"""A keypoint's weight in another's average grows at this rate from that likeness. Averaging more lost faint bats."""

_DISTANCES = np.arange(BANDS)[:, None] - np.arange(BANDS)
_COSTS = (PITCH_COST * (1 - np.exp(-0.5 * (_DISTANCES / PITCH_SPREAD) ** 2))).astype(np.float32)


def likeness(descriptors: Array, bands: Array, others: Array, other_bands: Array) -> Array:
    """(descriptors, others), from 1 down, for unit descriptors and whole band numbers."""
    alike: Array = descriptors @ others.T
    alike -= np.take(_COSTS[bands], other_bands, axis=1)
    return alike


def averaged_with_like(descriptors: Array, bands: Array, strengths: Array) -> Array:
    """Unit descriptors, each averaged with those like it: an animal repeats itself, and the noise on it does not."""
    weights = REPEAT_WEIGHT * np.maximum(likeness(descriptors, bands, descriptors, bands) - UNLIKE, 0)
    weights *= np.minimum(strengths / strengths[:, None], 2)  # a faint keypoint has more to gain from a clear one
    np.fill_diagonal(weights, 1)
    sums = weights @ descriptors
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))
