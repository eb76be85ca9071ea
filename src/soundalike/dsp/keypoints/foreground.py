"""The spectrogram in which keypoints are sought, as power over its own background."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from soundalike.arrays import Array
from soundalike.dsp.fourier import mean_spectra
from soundalike.dsp.windows import periodic_window

RATE = 48_000
FRAME = 768
HOP = 240
FRAME_RATE = RATE // HOP

BANDS = 144
LOWEST = 100.0
HIGHEST = 21_400.0
KNEE = 1500.0
"""Bands are even in log(1 + Hz / KNEE): nearly linear below it, and nearly logarithmic above."""

BAND_STEP = float(np.log((KNEE + HIGHEST) / (KNEE + LOWEST))) / (BANDS - 1)

BACKGROUND_QUANTILE = 0.35

DYNAMIC_RANGE = 1e-8
"""The background is at least this share of the greatest power, so that rounding noise is never salient."""

WIDEST_RIDGE = 49
"""Bands that a steady sound may span. Anything wider is the colour of the background."""

STEEPEST_FALL = 0.6
FIRST_CLIFF = 50
"""dB for each band, from this band (2.6 kHz) up. A steeper fall is an encoder's cut-off, whose flicker is no sound."""

EDGE = 2
"""Frames at each end that would hear the cut as a click."""

ENOUGH_SOUND = 150
"""Moments of 20 ms. With so many, digital silence is a gap in the recording and not its background."""

FRAMES_AT_ONCE = 256


class Foreground(NamedTuple):
    """What stands out in a stretch of audio. It does not depend on the gain."""

    excess: Array
    """(frames, bands): power as a multiple of its band's background."""
    ridges: Array
    """For each band, the dB by which its background stands above that of the bands around: the steady sounds."""

    @classmethod
    def of(cls, power: Array) -> Self:
        """From the (frames, bands) of `band_power`."""
        if len(power) > 2 * EDGE:
            power = np.pad(power[EDGE:-EDGE], ((EDGE, EDGE), (0, 0)), mode="edge")
        floor = max(DYNAMIC_RANGE * float(power.max()), 1e-30)
        levels = decibels(np.maximum(quiet_power(power), floor))
        colour = _without_cliffs(_opened(levels))
        background = np.maximum(levels, colour)
        return cls(power / 10 ** (background / 10), background - colour)

    def without_ridges(self) -> Self:
        """For a clip so short that a call may fill it, and be taken for its background."""
        return type(self)(self.excess * 10 ** (self.ridges / 10), np.zeros_like(self.ridges))


def band_of(hz: Array | float) -> Array:
    """The number, with its fraction, of the band at a frequency."""
    return np.asarray(np.log((KNEE + hz) / (KNEE + LOWEST)) / BAND_STEP)


def frequency_of(band: Array | float) -> Array:
    return np.asarray((KNEE + LOWEST) * np.exp(band * BAND_STEP) - KNEE)


def decibels(power: Array) -> Array:
    return np.asarray(np.float32(10 / np.log(10)) * np.log(power))


def band_power(samples: Array) -> Array:
    """(frames, bands) of float32 samples at `RATE`. Frame i is centred on sample i x `HOP`."""
    padded = np.pad(samples, FRAME // 2)
    frames = sliding_window_view(padded, FRAME)[::HOP]
    window, filters = _analysis()
    power = np.empty((len(frames), BANDS), np.float32)
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        some = slice(first, first + FRAMES_AT_ONCE)
        magnitudes = np.abs(mean_spectra(frames[some] * window))
        np.matmul(np.square(magnitudes), filters, out=power[some])
    return power


def quiet_power(power: Array) -> Array:
    """Each band's power in its quieter moments, of 20 ms each."""
    length = min(4, len(power))
    whole = len(power) // length * length
    moments = power[:whole].reshape(-1, length, power.shape[1]).mean(axis=1)
    is_sound = moments.max(axis=1) > 1e-12 * moments.max()
    if np.count_nonzero(is_sound) >= ENOUGH_SOUND:
        moments = moments[is_sound]
    ordered = np.sort(np.ascontiguousarray(moments.T))
    return ordered[:, int(BACKGROUND_QUANTILE * len(moments))]


def _opened(levels: Array) -> Array:
    """A spectrum without its peaks: a morphological opening (Serra 1982). A rise towards 0 Hz is no peak."""
    reach = WIDEST_RIDGE - 1
    extended = np.pad(levels, (reach, 0), mode="edge")
    eroded = sliding_window_view(extended, WIDEST_RIDGE).min(axis=1)
    eroded = np.pad(eroded, (0, reach), constant_values=-np.inf)
    return np.asarray(sliding_window_view(eroded, WIDEST_RIDGE).max(axis=1))


def _without_cliffs(levels: Array) -> Array:
    """A spectrum that falls no faster than `STEEPEST_FALL` in its upper bands."""
    ramp = STEEPEST_FALL * np.arange(BANDS - FIRST_CLIFF, dtype=np.float32)
    upper = np.maximum.accumulate(levels[FIRST_CLIFF:] + ramp) - ramp
    return np.concatenate([levels[:FIRST_CLIFF], upper])


@cache
def _analysis() -> tuple[Array, Array]:
    """The window, and (bins, bands) triangles that are never narrower than a bin."""
    bins = np.fft.rfftfreq(FRAME, 1 / RATE)
    centres = frequency_of(np.arange(BANDS))
    widths = np.maximum(1.5 * BAND_STEP * (KNEE + centres), 1.2 * RATE / FRAME)
    triangles = np.maximum(1 - np.abs(bins[:, None] - centres) / widths, 0)
    filters = triangles / triangles.sum(axis=0)
    return periodic_window("hann", FRAME), filters.astype(np.float32)
