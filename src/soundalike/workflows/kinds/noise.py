"""Rain, fire, wind and surf recur too. This tells their keypoints from those of calls.

The constants were chosen on half of the kinds of NIPS4Bplus, on bats, on real rain and on the demo's weather.
"""

from collections.abc import Iterable

import numpy as np

from soundalike.arrays import Array
from soundalike.finding.points import Points

CLEAR = 17.0
"""dB over the background. Anything fainter must be shaped like a note."""

BRIEF_FRAMES = 12
LONG_FRAMES = 150
STEADY_FRAMES = 200

RUMBLE_BANDS = 12
NOTE_BANDS = 20
PITCHLESS_BANDS = 45
LOW = 500
"""A rumble is wider than so many bands and under so many Hz, as it is played. A note is narrow, and a crack is not."""

SAME_SHAPE = 0.6
CROWD = 20
"""Clicks count together if their descriptors have this cosine, or whatever their shapes if a tile has so many."""

SCATTERED = 0.25
OTHER_PITCH = 16
"""In patter, this share of the clicks lies so many bands from their usual pitch."""


def durations(keypoints: Array) -> Array:
    """In frames."""
    return np.asarray(keypoints["extent"][:, :2].sum(axis=1))


def is_faint(keypoints: Array) -> bool:
    return bool(np.median(keypoints["strength"]) < CLEAR)


def is_noise(members: Array, best: Array, surroundings: Iterable[Array]) -> bool:
    """Of a cluster of keypoints, given its best, and the keypoints around each member."""
    frames = np.median(durations(members))
    bands = np.median(members["extent"][:, 2:].sum(axis=1))
    is_brief = frames <= BRIEF_FRAMES
    is_low = np.median(members["frequency"] / members["expansion"]) < LOW
    if is_faint(best):
        return bool(is_brief or is_low or bands > NOTE_BANDS or frames >= STEADY_FRAMES)
    is_rumble = is_low and bands > RUMBLE_BANDS
    is_crack_or_swell = bands > PITCHLESS_BANDS and (is_brief or frames >= LONG_FRAMES)
    if is_rumble or is_crack_or_swell:
        return True
    return bool(is_brief and np.mean(list(map(_scatter, Points.of(members).descriptors, surroundings))) > SCATTERED)


def _scatter(descriptor: Array, around: Array) -> float:
    """Of the clicks around one, the share that are strongest far from their usual pitch."""
    points = Points.of(around)
    is_together = np.abs(points.frames[:, None] - points.frames) <= BRIEF_FRAMES
    is_overtone = (is_together & (around["strength"] > around["strength"][:, None])).any(axis=1)
    is_click = (durations(around) <= BRIEF_FRAMES) & ~is_overtone
    is_like = (points.descriptors @ descriptor > SAME_SHAPE) & ~is_overtone
    bands = points.bands[is_click if np.count_nonzero(is_click) >= CROWD else is_like]
    return float(np.mean(np.abs(bands - np.median(bands)) > OTHER_PITCH)) if len(bands) else 0.0
