"""Whether a query's sound lies above the band that the methods usually hear, and in which band it does.

The constants were chosen on the crickets of benchmarks/high_search.py, so that esc10 and jura keep the usual band.
"""

import math

import numpy as np

from soundalike.analysis.cutting import WHOLE
from soundalike.analysis.ultrasound import AUDIBLE, is_ultrasonic
from soundalike.arrays import Array
from soundalike.features.listening_band import HIGHEST, Band
from soundalike.features.signatures import BAND

USUAL_TOP = BAND[1]

LISTENED = 2 * WHOLE
"""Seconds of a long query that decide its band."""

BIN_WIDTH = 250
FRAMES_JOINED = 5
"""Frames of 4 ms give such bins. The mean of so many is steady enough to tell sound from noise."""

STANDS_OUT = 4.0
"""Times the background's power."""

MIDDLE = (3000, 7000)
"""Hz that a click, a splash or a microphone's hiss fills too, and a high sound does not."""

ENOUGH = [(30, 0.8), (300, 0.5)]
"""A high sound has so many times the power of the middle while it lasts, and this share of all that stands out."""

FAINTEST = 0.003
"""A sound with a smaller share of all the power, the background's too, is not what a query is about."""

EDGE = 0.1
"""A sound's band ends where it has this share of its peak's power."""

MARGIN = 0.1
ROUNDED_TO = 500
"""The band is wider than the sound by this share, as its kin sing at other pitches, and ends on so many Hz."""


def band_of_high_sound(samples: Array, rate: int) -> Band | None:
    """None for any other sound, and for ultrasound that was recorded as such."""
    if rate <= 2 * AUDIBLE:
        return None
    power = _spectrogram(samples, rate)
    hz = BIN_WIDTH * np.arange(1, power.shape[1] + 1)
    is_high = hz > USUAL_TOP
    if not len(power):
        return None
    # Backgrounds fall with frequency, so a steady sound stands out too: from the quietest bin below it.
    background = np.minimum.accumulate(np.quantile(power, 0.25, axis=0))
    sound = np.where(power > STANDS_OUT * background, power, 0).mean(axis=0)
    if sound[is_high].sum() <= FAINTEST * power.mean(axis=0).sum():
        return None
    peak = int(np.argmax(sound * is_high))
    spectrum = power[:, peak] @ power
    middle = np.median(spectrum[(hz >= MIDDLE[0]) & (hz <= MIDDLE[1])])
    weighted = sound * hz  # or else wind and voices would outweigh any insect
    high_part = weighted[is_high].sum()
    if not any(spectrum[peak] > times * middle and high_part > share * weighted.sum() for times, share in ENOUGH):
        return None

    outside = hz[spectrum < EDGE * spectrum[peak]]
    low = ROUNDED_TO * math.floor(outside[outside < hz[peak]].max() * (1 - MARGIN) / ROUNDED_TO)
    high = ROUNDED_TO * math.ceil(outside[outside > hz[peak]].min(initial=hz[-1]) * (1 + MARGIN) / ROUNDED_TO)
    if is_recorded_ultrasound((low, high), rate):
        return None
    return float(low), float(min(high, ROUNDED_TO * (rate // 2 // ROUNDED_TO)))


def is_high_band(band: Band, rate: int) -> bool:
    """Whether the usual band misses most of one that is asked for, and it can be heard without slowing."""
    return sum(band) / 2 > USUAL_TOP and band[1] <= HIGHEST and not is_recorded_ultrasound(band, rate)


def is_recorded_ultrasound(band: Band, rate: int) -> bool:
    return rate > 2 * HIGHEST and is_ultrasonic(band)


def _spectrogram(samples: Array, rate: int) -> Array:
    """(moments of 20 ms, bins of power), from the first bin above 0 Hz."""
    size = round(rate / BIN_WIDTH)
    moments = len(samples) // (size * FRAMES_JOINED)
    frames = samples[: moments * FRAMES_JOINED * size].reshape(moments, FRAMES_JOINED, size)
    spectra = np.fft.rfft(frames * np.hanning(size).astype(np.float32))[..., 1:]
    return np.asarray(np.square(np.abs(spectra), dtype=np.float64).mean(axis=1))
