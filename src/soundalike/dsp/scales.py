"""Perceptual frequency scales."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from soundalike.arrays import Array

MelScale = Literal["slaney", "htk", "fant"]

# Mels per natural-log unit, and the corner in Hz, of mel = a ln(1 + f / corner).
_LOGARITHMIC = {"htk": (2595 / np.log(10), 700.0), "fant": (1000 / np.log(2), 1000.0)}

# Slaney's scale is linear up to 15 mels at 1 kHz, then rises 27 mels for each factor of 6.4.
_SLANEY_SLOPE = 27 / np.log(6.4)

_ERB_CORNER = 1000 / 4.37


def hz_to_mel(hz: ArrayLike, scale: MelScale = "slaney") -> Array:
    khz = np.asarray(hz, dtype=np.float64) / 1000
    if scale == "slaney":
        return np.asarray(15 * np.minimum(khz, 1) + _SLANEY_SLOPE * np.log(np.maximum(khz, 1)))
    slope, corner = _LOGARITHMIC[scale]
    return np.asarray(slope * np.log1p(1000 * khz / corner))


def mel_to_hz(mel: ArrayLike, scale: MelScale = "slaney") -> Array:
    mel = np.asarray(mel, dtype=np.float64)
    if scale == "slaney":
        linear_hz = 1000 * np.minimum(mel / 15, 1)
        mels_above = np.maximum(mel - 15, 0)
        return np.asarray(linear_hz * np.exp(mels_above / _SLANEY_SLOPE))
    slope, corner = _LOGARITHMIC[scale]
    return np.asarray(corner * np.expm1(mel / slope))


def hz_to_bark(hz: ArrayLike) -> Array:
    """Critical-band rate by Traunmüller's (1990) formula."""
    hz = np.asarray(hz, dtype=np.float64)
    return np.asarray(26.81 * hz / (1960 + hz) - 0.53)


def bark_to_hz(bark: ArrayLike) -> Array:
    bark = np.asarray(bark, dtype=np.float64)
    return np.asarray(1960 * (bark + 0.53) / (26.28 - bark))


def erb_width(hz: ArrayLike) -> Array:
    """Equivalent rectangular bandwidth in Hz of the auditory filter at `hz` (Serizel et al. 2017, eq. 4)."""
    return np.asarray(24.7 * (1 + np.asarray(hz) / _ERB_CORNER))


def hz_to_erb(hz: ArrayLike) -> Array:
    """How many of those bandwidths lie below `hz`."""
    return np.asarray(_ERB_CORNER / 24.7 * np.log1p(np.asarray(hz) / _ERB_CORNER))


def erb_to_hz(erb: ArrayLike) -> Array:
    return np.asarray(_ERB_CORNER * np.expm1(np.asarray(erb) * 24.7 / _ERB_CORNER))
