"""Spectral peaks as landmarks (Wang 2003), each packed into one float32."""

import numpy as np

from soundalike.arrays import Array

BINS = 2048
UNUSED = -1

MANTISSA = 2**23
"""The float32 values that share one exponent."""

FRAME_LIMIT = 127 * MANTISSA // BINS
"""The frames that a landmark can name."""

SLOT = 16
"""Frames that compete for landmarks. Each such slot gives its best in turn, so a loud stretch cannot take all."""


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
