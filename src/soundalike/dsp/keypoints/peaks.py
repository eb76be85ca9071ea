"""Where the keypoints of a foreground lie, and how far the sound around each reaches."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS, FRAME_RATE, Foreground, decibels

# The thresholds were chosen on the sets of benchmarks/finding.py.

STEP = 2
"""Frames in each row of the salience."""

ROW_REACH = 3
BAND_REACH = 8
"""A peak is the highest point within so many rows and bands."""

FAINTEST = 5.0
"""dB of salience that noise alone hardly ever reaches."""

FAINTEST_RIDGE = 1.5
RIDGE_FLANK = 24
"""A steady sound stands so many dB above the lowest background within so many bands, on both sides."""

MOST_RIDGES = 2
RIDGE_ROWS = FRAME_RATE // STEP
"""A steady sound gets one keypoint in so many rows."""

ECHO_FRAMES = 30
ECHO_DROP = 8.0
"""An echo comes within so many frames, and is so many dB weaker."""

CROWDING = 0.5
CROWD_FRAMES = 60
CROWD_BANDS = 16
"""What each stronger peak within so many frames and bands counts against a peak."""

EXTENT_DROP = 12.0
"""A sound ends where it is this many dB under its peak, or has lost half of its salience."""

LONGEST_EXTENT = 60
WIDEST_EXTENT = 48
"""Rows and bands on each side of a peak."""


class Peaks(NamedTuple):
    frames: Array
    bands: Array
    strengths: Array
    """dB over the background."""

    def chosen(self, which: Array) -> Self:
        return type(self)(*(values[which] for values in self))

    def joined(self, others: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, others, strict=True)))


def salience(foreground: Foreground) -> Array:
    """(rows, bands): blurred dB over the background, less half of what all bands share, as they do in a raindrop."""
    power = _blurred(foreground.excess)[::STEP]
    levels = _blurred(decibels(np.maximum(power, np.float32(0.5)))) @ _band_blur()
    medians = np.sort(levels[:, ::4], axis=1)[:, BANDS // 8]
    return np.asarray(levels - np.maximum(medians, 0)[:, None] / 2)


def all_peaks(salience: Array, ridges: Array) -> Peaks:
    return without_echoes(passing_peaks(salience)).joined(steady_peaks(salience, ridges))


def passing_peaks(salience: Array) -> Peaks:
    """The local maxima."""
    highest = _running_maximum(_running_maximum(salience, ROW_REACH).T, BAND_REACH).T
    rows, bands = np.divmod(np.flatnonzero((salience == highest) & (salience >= FAINTEST)), BANDS)
    return Peaks(STEP * rows, bands, salience[rows, bands])


def without_echoes(peaks: Peaks) -> Peaks:
    """Of peaks in order of time, those that do not follow close on a much stronger one in their band."""
    is_echo = np.zeros(len(peaks.frames), bool)
    for gap in range(1, len(peaks.frames)):
        is_soon = peaks.frames[gap:] - peaks.frames[:-gap] <= ECHO_FRAMES
        if not is_soon.any():
            break
        is_in_band = np.abs(peaks.bands[gap:] - peaks.bands[:-gap]) <= BAND_REACH
        is_echo[gap:] |= is_soon & is_in_band & (peaks.strengths[gap:] <= peaks.strengths[:-gap] - ECHO_DROP)
    return peaks.chosen(~is_echo)


def steady_peaks(salience: Array, ridges: Array) -> Peaks:
    """The loudest moment in each second of the highest ridges, which are background and so have no salience."""
    heights = _prominences(_blurred(ridges))
    crests = np.flatnonzero((heights == _running_maximum(heights, 2 * BAND_REACH)) & (heights >= FAINTEST_RIDGE))
    crests = crests[np.argsort(-heights[crests], kind="stable")[:MOST_RIDGES]]
    seconds = max(1, len(salience) // RIDGE_ROWS)
    along = salience[: seconds * RIDGE_ROWS, crests]
    along = along.reshape(seconds, len(along) // seconds, len(crests))
    rows = (along.argmax(axis=1) + RIDGE_ROWS * np.arange(seconds)[:, None]).ravel()
    bands = np.tile(crests, seconds)
    is_new = salience[rows, bands] < FAINTEST
    return Peaks(STEP * rows, bands, FAINTEST + heights[bands]).chosen(is_new)


def strongest(peaks: Peaks, count: int) -> Peaks:
    """At most `count`, in order of time. Stronger neighbours count against a peak, so one loud song leaves room."""
    is_near = np.abs(peaks.frames[:, None] - peaks.frames) <= CROWD_FRAMES
    is_near &= np.abs(peaks.bands[:, None] - peaks.bands) <= CROWD_BANDS
    stronger = np.count_nonzero(is_near & (peaks.strengths > peaks.strengths[:, None]), axis=1)
    kept = peaks.chosen(np.argsort(-peaks.strengths / (1 + CROWDING * stronger), kind="stable")[:count])
    return kept.chosen(np.lexsort((kept.bands, kept.frames)))


def extents(salience: Array, ridges: Array, peaks: Peaks) -> Array:
    """(peaks, 4): the frames before and after each peak, and the bands below and above it, that its sound fills."""
    rows = peaks.frames // STEP
    is_steady = salience[rows, peaks.bands] < FAINTEST
    in_time = _cuts(_running_maximum(salience.T, BAND_REACH // 2), peaks.bands, rows, LONGEST_EXTENT)
    in_bands = _cuts(_running_maximum(salience, ROW_REACH), rows, peaks.bands, WIDEST_EXTENT)
    in_bands[is_steady] = _cuts(ridges[None], 0 * rows, peaks.bands, WIDEST_EXTENT)[is_steady]
    durations = np.where(is_steady[:, None], LONGEST_EXTENT, _reaches(in_time))
    return np.hstack([STEP * durations, _reaches(in_bands)])


def _prominences(ridges: Array) -> Array:
    """Each band's height over the higher of the valleys on its two sides."""
    around = np.pad(ridges, RIDGE_FLANK, constant_values=(np.inf, 0))
    valleys = -_running_maximum(-around, RIDGE_FLANK // 2)
    below = valleys[RIDGE_FLANK // 2 :][:BANDS]
    above = valleys[3 * RIDGE_FLANK // 2 :][:BANDS]
    return np.asarray(ridges - np.maximum(below, above))


def _cuts(image: Array, lines: Array, centres: Array, reach: int) -> Array:
    """The values of some rows of an image within `reach` of a column each. Outside the image they are 0."""
    columns = centres[:, None] + np.arange(-reach, reach + 1)
    inside = np.clip(columns, 0, image.shape[1] - 1)
    return np.asarray(image[lines[:, None], inside] * (inside == columns))


def _reaches(cuts: Array) -> Array:
    """(cuts, 2): the steps back and forth from the middle of each cut to where its sound has ended."""
    middle = cuts.shape[1] // 2
    peak = cuts[:, middle, None]
    has_ended = cuts < np.maximum(peak - EXTENT_DROP, peak / 2)
    has_ended[:, [0, -1]] = True
    return np.column_stack([has_ended[:, middle::-1].argmax(axis=1), has_ended[:, middle:].argmax(axis=1)])


def _blurred(image: Array) -> Array:
    """Each row averaged with its two neighbours, by 1, 2 and 1."""
    padded = np.concatenate([image[:1], image, image[-1:]])
    pairs = padded[1:] + padded[:-1]
    return np.asarray((pairs[1:] + pairs[:-1]) / 4)


def _running_maximum(image: Array, reach: int) -> Array:
    """The maximum within `reach` rows, by doubling the rows that it covers."""
    edge = np.full((reach, *image.shape[1:]), -np.inf, image.dtype)
    highest = np.concatenate([edge, image, edge])
    covered = 1
    while covered < 2 * reach + 1:
        step = min(covered, 2 * reach + 1 - covered)
        highest = np.maximum(highest[step:], highest[:-step])
        covered += step
    return highest


@cache
def _band_blur() -> Array:
    distances = np.arange(BANDS)[:, None] - np.arange(BANDS)
    weights = np.exp(-0.5 * (distances / 1.5) ** 2) * (np.abs(distances) <= 5)
    return np.asarray(weights / weights.sum(axis=0), np.float32)
