"""Sample and scale the frames that a learner is fitted to."""

from collections.abc import Sequence

import numpy as np

from soundalike.arrays import Array


def sample_frames(clips: Sequence[Array], limit: int, seed: int) -> tuple[Array, Array]:
    """At most `limit` frames, drawn evenly from all, and the clip that each came from."""
    lengths = np.array([len(clip) for clip in clips])
    chosen = np.sort(np.random.default_rng(seed).choice(lengths.sum(), min(limit, lengths.sum()), replace=False))
    ends = np.cumsum(lengths)
    parts = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
    frames = np.concatenate(
        [clip[part - start] for clip, part, start in zip(clips, parts, ends - lengths, strict=True)]
    )
    return frames, np.searchsorted(ends, chosen, side="right")


def sample_stretches(clips: Sequence[Array], limit: int, seed: int) -> list[Array]:
    """A run of consecutive frames from each clip: the same share of each, and about `limit` frames in all."""
    share, random = min(1, limit / sum(map(len, clips))), np.random.default_rng(seed)
    lengths = [int(np.ceil(share * len(clip))) for clip in clips]
    starts = [random.integers(len(clip) - length + 1) for clip, length in zip(clips, lengths, strict=True)]
    return [clip[start : start + length] for clip, start, length in zip(clips, starts, lengths, strict=True)]


def scaling(rows: Array) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread counts as 1."""
    offsets = np.subtract(rows, rows[0], dtype=np.float64)  # exactly 0 in a constant column
    shift = np.ones(len(rows)) @ offsets / len(rows)
    spread = np.sqrt(np.maximum(np.einsum("ij,ij->j", offsets, offsets) / len(rows) - shift**2, 0))
    mean = rows[0] + shift
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1)


def standardised(rows: Array, mean: Array, spread: Array) -> Array:
    """`rows` about `mean`, in units of `spread` and in their own precision."""
    centred: Array = rows - mean.astype(rows.dtype)
    centred /= spread.astype(rows.dtype)
    return centred


def mean_level(frames: Array) -> float:
    """What frames are divided by, so that a penalty means the same at any gain."""
    return float(frames.mean(dtype=np.float64)) or 1.0
