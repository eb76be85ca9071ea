"""Spectral peaks as landmarks, and the vote that finds one clip's landmarks inside another's.

A landmark is one number: its frame, plus its bin as a fraction. Unused places hold -1.
"""

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

BINS = 2048
SLOT = 16
"""Frames that compete for landmarks. Each such slot gives its best in turn, so a loud stretch cannot take all."""

AROUND = 16
"""Offsets on each side that show how many votes come by chance."""


def pick(magnitudes: Array, strength: Array, count: int) -> Array:
    """`count` local maxima of `magnitudes` (frames, bins), best first. Each bin's count times its `strength`."""
    highest = _highest_around(_highest_around(magnitudes, 3).ravel(), 2).reshape(magnitudes.shape)
    is_peak = (magnitudes == highest) & (magnitudes > 1e-4 * magnitudes.max())
    frames, bins = np.divmod(np.flatnonzero(is_peak), magnitudes.shape[1])
    order = np.argsort(-magnitudes[frames, bins] * strength[bins])
    frames, bins = frames[order], bins[order]
    by_slot = np.argsort((frames // SLOT).astype(np.uint16), kind="stable")
    turn = np.empty_like(by_slot)
    turn[by_slot] = np.arange(len(frames)) - np.searchsorted(frames[by_slot] // SLOT, frames[by_slot] // SLOT)
    best = np.argsort(turn.astype(np.uint16), kind="stable")[:count]
    return np.append(frames[best] + bins[best] / BINS, np.full(count - len(best), -1))


def _highest_around(values: Array, reach: int) -> Array:
    """The highest within `reach` rows of each of `values`, which are not negative. Each pass doubles the span."""
    highest, span = np.zeros((len(values) + 2 * reach, *values.shape[1:]), values.dtype), 1
    highest[reach:-reach] = values
    while step := min(span, 2 * reach + 1 - span):
        highest, span = np.maximum(highest[:-step], highest[step:]), span + step
    return highest


def agreement(query: Array, items: Array) -> tuple[Array, Array]:
    """For each row of `items`: by how many standard deviations its best offset beats chance, and that offset."""
    query_frames, query_bins = _unpack(query[query >= 0])
    order = np.argsort(query_bins)
    query_frames, firsts = query_frames[order], np.searchsorted(query_bins[order], np.arange(BINS + 1))
    lead = int(query_frames.max(initial=0)) + AROUND + 1
    span = lead + int(items.max(initial=0)) + AROUND + 3
    scores, offsets = np.zeros(len(items), np.float32), np.zeros(len(items), int)
    for some in batches(len(items), 2**18 // span):
        item, place = np.nonzero(items[some] >= 0)
        frames, bins = _unpack(items[some][item, place])
        counts = firsts[bins + 1] - firsts[bins]
        partner = np.repeat(firsts[bins] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        cells = np.repeat(item * span + lead + frames, counts) - query_frames[partner]
        ballots = np.bincount(cells, minlength=len(items[some]) * span).reshape(-1, span)
        total = np.cumsum(ballots, axis=1, dtype=np.float32)
        # The two clips' frames are out of step, so a match falls on two neighbouring offsets.
        votes = total[:, AROUND + 2 : -AROUND] - total[:, AROUND : -AROUND - 2]
        chance = (total[:, 2 * AROUND + 2 :] - total[:, : -2 * AROUND - 2] - votes) / AROUND
        excess = (votes - chance) / np.sqrt(chance + 1)
        scores[some], offsets[some] = excess.max(axis=1), excess.argmax(axis=1) + AROUND + 1 - lead
    return scores, offsets


def _unpack(landmarks: Array) -> tuple[Array, Array]:
    return np.divmod(np.rint(landmarks.astype(np.float64) * BINS).astype(np.intp), BINS)
