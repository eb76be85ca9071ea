"""Bring ultrasound down to where the methods listen, by playing it slowly, as a time-expansion bat detector does."""

import numpy as np
import soxr

from soundalike.arrays import Array

SHIFT = 16
"""The same for every sample rate, so that different recorders compare. It brings 120 kHz down to 7.5 kHz."""

HIGHEST = 118_000
"""Sound above this is slowed twice as much."""

AUDIBLE = 8000
"""Where the default methods stop hearing, in Hz."""

FOR_ULTRASOUND = 96_000
"""A recorder is set above this rate for the sake of ultrasound, so there a faint call is enough."""

BAND = 2000
BRIDGE, CALLS = 10_000 // BAND, 18_000 // BAND
"""The first of the bands through which an audible sound would reach ultrasound, and the first in which calls lie."""

CALL_RISE = 12.0
"""How far a call's power rises above its band's quieter moments; noise alone stays below it."""


def band_shift(samples: Array, rate: int) -> int:
    """By how much to slow a segment: 1 unless what matters in it is ultrasound."""
    is_fast = rate > 48_000
    if rate <= 2.2 * AUDIBLE or (not is_fast and not _is_mostly_high(samples, rate)):
        return 1
    power = _band_power(samples, rate)
    if not power.size:
        return 1
    mean, unheard = power.mean(axis=0), AUDIBLE // BAND
    strength = _calls(power, 1e-4 if rate > FOR_ULTRASOUND else 0.1) if is_fast else np.zeros_like(mean)
    is_chorus = is_fast and mean[CALLS:].max() > 4 * mean[:CALLS].max()
    if not strength.any() and (is_chorus or mean[unheard:].max() > 1000 * mean[:unheard].max()):
        strength = mean
    return 1 if not strength.any() else SHIFT if strength.argmax() * BAND < HIGHEST else 2 * SHIFT


def band_name(shift: int) -> str:
    return "audible sound" if shift == 1 else "ultrasound"


def shifted(samples: Array, rate: int, shift: int) -> tuple[Array, int]:
    """The samples without their audible part, and the rate at which they play `shift` times slower."""
    if shift == 1:
        return samples, rate
    faded = samples - samples.mean()
    ramp = np.linspace(0, 1, min(rate // 500, len(samples) // 4) or 1, dtype=np.float32) ** 2
    faded[: len(ramp)] *= ramp  # or else the filter would make a click of each end
    faded[-len(ramp) :] *= ramp[::-1]
    audible = soxr.resample(soxr.resample(faded, rate, 2 * AUDIBLE), 2 * AUDIBLE, rate)[: len(faded)]
    faded[: len(audible)] -= audible
    faded[len(audible) :] = 0
    return faded, round(rate / shift)


def _is_mostly_high(samples: Array, rate: int) -> bool:
    """Whether neighbouring samples are as unlike as in a tone above `AUDIBLE`. It spares most audio a spectrum."""
    steady = float(samples[::7].mean()) ** 2 * len(samples)
    neighbours, power = float(samples[1:] @ samples[:-1]) - steady, float(samples @ samples) - steady
    return bool(neighbours < np.cos(2 * np.pi * AUDIBLE / rate) * power)


def _band_power(samples: Array, rate: int) -> Array:
    """(frames of 4 ms, bands of `BAND` Hz)."""
    bins = 8
    size = round(rate * bins / BAND)
    bands, window = size // 2 // bins, np.hanning(size).astype(np.float32)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    power = np.empty((len(frames), bands))
    for at in range(0, len(frames), 128):
        batch = frames[at : at + 128]
        spectra = np.abs(np.fft.rfft((batch - batch.mean(axis=1, keepdims=True)) * window)[:, : bands * bins])
        power[at : at + 128] = np.square(spectra, dtype=np.float64).reshape(len(batch), bands, bins).sum(axis=2)
    return power


def _calls(power: Array, faintest: float) -> Array:
    """The power of calls in each band: rises that are not the top of an audible click or of its harmonics."""
    rise = power - CALL_RISE * np.quantile(power, 0.25, axis=0)
    below = power[:, BRIDGE : CALLS - 1].max(axis=1, keepdims=True)
    is_call = (rise > 0) & (power > 8 * below) & (power > faintest * power[:, 1 : CALLS - 1].max())
    is_call[:, :CALLS] = False
    strength: Array = (power * is_call).sum(axis=0)
    return strength if is_call.sum() > 1 else 0 * strength
