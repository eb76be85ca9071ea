"""Sample and scale the frames that a learner is fitted to."""

import math
from collections.abc import Sequence

import numpy as np

from soundalike.arrays import Array


def sample_frames(clips: Sequence[Array], limit: int, seed: int) -> tuple[Array, Array]:
    """At most `limit` frames, drawn evenly from all, and the clip that each came from."""
    lengths = np.array([len(clip) for clip in clips])
    ends = np.cumsum(lengths)
    chosen = np.random.default_rng(seed).choice(ends[-1], min(limit, ends[-1]), replace=False)
    chosen.sort()
    owners = np.searchsorted(ends, chosen, side="right")
    within_clip = chosen - (ends - lengths)[owners]
    by_clip = np.split(within_clip, np.searchsorted(chosen, ends[:-1]))
    frames = [clip[positions] for clip, positions in zip(clips, by_clip, strict=True)]
    return np.concatenate(frames), owners


def sample_stretches(clips: Sequence[Array], limit: int, seed: int) -> list[Array]:
    """A run of consecutive frames from each clip: the same share of each, and about `limit` frames in all."""
    random = np.random.default_rng(seed)
    share = min(1, limit / sum(map(len, clips)))
    return [random_stretch(clip, math.ceil(share * len(clip)), random) for clip in clips]


def random_stretch(clip: Array, length: int, random: np.random.Generator) -> Array:
    """`length` consecutive frames, or all of a shorter clip."""
    start = random.integers(max(0, len(clip) - length) + 1)
    return clip[start : start + length]


def scaling(rows: Array) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread counts as 1."""
    offsets = np.subtract(rows, rows[0], dtype=np.float64)  # exactly 0 in a constant column
    mean = rows[0] + offsets.mean(axis=0)
    spread = offsets.std(axis=0)
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1)


def standardised(rows: Array, mean: Array, spread: Array) -> Array:
    """`rows` about `mean`, in units of `spread` and in their own precision."""
    return np.asarray((rows - mean.astype(rows.dtype)) / spread.astype(rows.dtype))


def mean_level(frames: Array) -> float:
    """What frames are divided by, so that a penalty means the same at any gain."""
    return float(frames.mean(dtype=np.float64)) or 1.0
