"""Spectral peaks as landmarks, and the vote on offsets that finds one clip's landmarks inside another's (Wang 2003)."""

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

BINS = 2048
UNUSED = -1

MANTISSA = 2**23
"""The float32 values that share one exponent."""

FRAME_LIMIT = 127 * MANTISSA // BINS
"""The frames that a landmark can name."""

SLOT = 16
"""Frames that compete for landmarks. Each such slot gives its best in turn, so a loud stretch cannot take all."""

AROUND = 16
"""Offsets on each side that show how many votes come by chance."""


def pack(frames: Array, bins: Array) -> Array:
    """Each landmark as one float32: its frame, plus its bin as a fraction.

    After 8,192 frames, float32 would round some bins away. Such a landmark is a number between -1 and 0, whose
    exponent and mantissa together count its cell of the spectrogram.
    """
    cells = frames * BINS + bins
    plain = cells / BINS
    exponents, mantissas = np.divmod(cells, MANTISSA)
    late = -np.ldexp(1 + mantissas / MANTISSA, -exponents)
    is_exact = plain.astype(np.float32) == plain
    return np.asarray(np.where(is_exact, plain, late), dtype=np.float32)


def unpack(landmarks: Array) -> tuple[Array, Array]:
    """The frames and the bins of those landmarks that are not `UNUSED`, as flat arrays."""
    values = landmarks[landmarks != UNUSED].astype(np.float64)
    cells = np.rint(values * BINS)
    is_late = values < 0
    fractions, exponents = np.frexp(-values[is_late])
    cells[is_late] = (2 * fractions - exponents) * MANTISSA
    return np.divmod(cells.astype(np.intp), BINS)


def pick(magnitudes: Array, strength: Array, count: int) -> Array:
    """`count` local maxima of `magnitudes` (frames, bins), packed and best first. `strength` weighs each bin."""
    highest_in_time = _highest_around(magnitudes, 3)
    highest = _highest_around(highest_in_time.ravel(), 2).reshape(magnitudes.shape)
    is_peak = (magnitudes == highest) & (magnitudes > 1e-4 * magnitudes.max())
    frames, bins = np.divmod(np.flatnonzero(is_peak[:FRAME_LIMIT]), magnitudes.shape[1])
    strongest_first = np.argsort(-magnitudes[frames, bins] * strength[bins])
    turns = _turns(frames[strongest_first] // SLOT)
    best = strongest_first[np.argsort(turns, kind="stable")[:count]]
    return np.pad(pack(frames[best], bins[best]), (0, count - len(best)), constant_values=UNUSED)


def _turns(slots: Array) -> Array:
    """How many peaks before each are in the same slot. NumPy sorts 16-bit integers in linear time."""
    by_slot = np.argsort(slots.astype(np.uint16), kind="stable")
    turns = np.empty(len(slots), np.uint16)
    turns[by_slot] = np.arange(len(slots)) - np.searchsorted(slots[by_slot], slots[by_slot])
    return turns


def _highest_around(values: Array, reach: int) -> Array:
    """The highest within `reach` rows of each of `values`, which are not negative. Each pass doubles the span."""
    highest = np.zeros((len(values) + 2 * reach, *values.shape[1:]), values.dtype)
    highest[reach:-reach] = values
    span = 1
    while span <= 2 * reach:
        step = min(span, 2 * reach + 1 - span)
        highest = np.maximum(highest[:-step], highest[step:])
        span += step
    return highest


def agreement(query: Array, items: Array) -> tuple[Array, Array]:
    """For each row of `items`: by how many standard deviations its best offset beats chance, and that offset."""
    query_frames, query_bins = unpack(query)
    lead = int(query_frames.max(initial=0)) + AROUND + 1
    # Of the late form, the value nearest to 0 is the latest.
    latest = np.array([items.max(initial=0), items.max(initial=UNUSED, where=items < 0)])
    span = lead + int(unpack(latest)[0].max()) + AROUND + 3
    scores = np.zeros(len(items), np.float32)
    offsets = np.zeros(len(items), int)
    for some in batches(len(items), 2**18 // span):
        owners = np.nonzero(items[some] != UNUSED)[0]
        frames, bins = unpack(items[some])
        theirs, ours = _pairs_in_one_bin(bins, query_bins)
        cells = owners[theirs] * span + lead + frames[theirs] - query_frames[ours]
        ballots = np.bincount(cells, minlength=len(items[some]) * span)
        excess = _excess_over_chance(ballots.reshape(-1, span))
        scores[some] = excess.max(axis=1)
        offsets[some] = excess.argmax(axis=1) + AROUND + 1 - lead
    return scores, offsets


def _pairs_in_one_bin(bins: Array, query_bins: Array) -> tuple[Array, Array]:
    """The positions in `bins` and in `query_bins` of every pair that is equal."""
    by_bin = np.argsort(query_bins)
    firsts = np.searchsorted(query_bins[by_bin], np.arange(BINS + 1))
    counts = np.diff(firsts)[bins]
    theirs = np.repeat(np.arange(len(bins)), counts)
    shifted_firsts = firsts[bins] - np.cumsum(counts) + counts
    return theirs, by_bin[shifted_firsts[theirs] + np.arange(len(theirs))]


def _excess_over_chance(ballots: Array) -> Array:
    """Standard deviations by which the votes for each offset exceed those for the offsets around it."""
    total = np.cumsum(ballots, axis=1, dtype=np.float32)
    # The two clips' frames are out of step, so a match falls on two neighbouring offsets.
    votes = total[:, AROUND + 2 : -AROUND] - total[:, AROUND : -AROUND - 2]
    nearby = total[:, 2 * AROUND + 2 :] - total[:, : -2 * AROUND - 2]
    chance = (nearby - votes) / AROUND
    return np.asarray((votes - chance) / np.sqrt(chance + 1))
