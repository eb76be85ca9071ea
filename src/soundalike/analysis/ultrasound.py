"""Bring ultrasound down to where the methods listen, by playing it slowly, as a time-expansion bat detector does."""

import numpy as np
import soxr

from soundalike.arrays import Array
from soundalike.features import listening_band

EXPANSION = 16
"""The same for every sample rate, so that different recorders compare. It brings 120 kHz down to 7.5 kHz."""

HIGHEST = 118_000
"""Sound above this is slowed twice as much."""

AUDIBLE = 8000
"""Where the default methods stop hearing, in Hz."""

FOR_ULTRASOUND = 96_000
"""A recorder is set above this rate for the sake of ultrasound, so there a faint call is a segment's main sound."""

BAND_WIDTH = 2000
FIRST_INAUDIBLE = AUDIBLE // BAND_WIDTH
FIRST_BRIDGE = 10_000 // BAND_WIDTH
"""The first of the bands through which an audible sound would reach ultrasound."""
FIRST_OF_CALLS = 18_000 // BAND_WIDTH

CALL_RISE = 12.0
"""How far a call's power rises above its band's quieter moments; noise alone stays below it."""

FAINT = 1e-4
CLEAR = 0.1
"""The power that makes a call a segment's main sound, as a share of the loudest audible sound's."""

RESIDUE = 1e-6
"""What is 60 dB below a segment's loudest sound may be only its distortion."""


def expansions(samples: Array, rate: int) -> list[int]:
    """The factors by which to slow a segment, so that all of it is heard. That of its main sound comes first.

    Audible sound needs 1. A segment that holds both it and ultrasound gets two.
    """
    is_fast = rate > 48_000
    if rate <= 2.2 * AUDIBLE or not (is_fast or _is_mostly_high(samples, rate)):
        return [1]
    power = _band_power(samples, rate)
    if not power.size:
        return [1]
    main = _ultrasound(power, FAINT if rate > FOR_ULTRASOUND else CLEAR, is_fast)
    if main.any():
        return [_expansion(main), 1] if _has_audible_sound(power) else [_expansion(main)]
    if is_fast and (faint := _faint_calls(power)).any():
        return [1, _expansion(faint)]
    return [1]


def is_ultrasonic(band: listening_band.Band) -> bool:
    """Whether a band asks for ultrasound: it is centred among the calls, or out of reach without slowing."""
    low, high = band
    return high > listening_band.HIGHEST or (low + high) / 2 >= FIRST_OF_CALLS * BAND_WIDTH


def kind_of_sound(expansion: int) -> str:
    return "audible sound" if expansion == 1 else "ultrasound"


def expanded(samples: Array, rate: int, expansion: int) -> tuple[Array, int]:
    """The samples without their audible part, and the rate at which they play `expansion` times slower."""
    if expansion == 1:
        return samples, rate
    faded = samples - samples.mean()
    fade_length = min(rate // 500, len(samples) // 4) or 1
    ramp = np.linspace(0, 1, fade_length, dtype=np.float32) ** 2
    faded[:fade_length] *= ramp  # or else the filter would make a click of each end
    faded[-fade_length:] *= ramp[::-1]
    low_passed = soxr.resample(faded, rate, 2 * AUDIBLE)
    audible = soxr.resample(low_passed, 2 * AUDIBLE, rate)[: len(faded)]
    faded[: len(audible)] -= audible
    faded[len(audible) :] = 0
    return faded, round(rate / expansion)


def _expansion(strength: Array) -> int:
    return EXPANSION if strength.argmax() * BAND_WIDTH < HIGHEST else 2 * EXPANSION


def _is_mostly_high(samples: Array, rate: int) -> bool:
    """Whether neighbouring samples are as unlike as in a tone above `AUDIBLE`. It spares most audio a spectrum."""
    offset = float(samples[::7].mean()) ** 2 * len(samples)
    at_lag_one = float(samples[1:] @ samples[:-1]) - offset
    energy = float(samples @ samples) - offset
    return bool(at_lag_one < np.cos(2 * np.pi * AUDIBLE / rate) * energy)


def _band_power(samples: Array, rate: int) -> Array:
    """(frames of 4 ms, bands of `BAND_WIDTH` Hz)."""
    bins = 8
    size = round(rate * bins / BAND_WIDTH)
    bands = size // 2 // bins
    window = np.hanning(size).astype(np.float32)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    power = np.empty((len(frames), bands))
    for at in range(0, len(frames), 128):
        batch = frames[at : at + 128]
        centred = batch - batch.mean(axis=1, keepdims=True)
        magnitudes = np.abs(np.fft.rfft(centred * window)[:, : bands * bins])
        power[at : at + 128] = np.square(magnitudes, dtype=np.float64).reshape(-1, bands, bins).sum(axis=2)
    return power


def _ultrasound(power: Array, faintest: float, is_fast: bool) -> Array:
    """The strength in each band of calls, or else of steady high sound. It is all zeros if there is neither."""
    mean: Array = power.mean(axis=0)
    if is_fast and (calls := _calls(power, faintest)).any():
        return calls
    is_chorus = is_fast and mean[FIRST_OF_CALLS:].max() > 4 * mean[:FIRST_OF_CALLS].max()
    is_only_high = mean[FIRST_INAUDIBLE:].max() > 1000 * mean[:FIRST_INAUDIBLE].max()
    return mean if is_chorus or is_only_high else np.zeros_like(mean)


def _calls(power: Array, faintest: float) -> Array:
    """The power of calls in each band: rises that are not the top of an audible click or of its harmonics."""
    rises = power > CALL_RISE * np.quantile(power, 0.25, axis=0)
    bridge = power[:, FIRST_BRIDGE : FIRST_OF_CALLS - 1].max(axis=1, keepdims=True)
    loudest_audible = power[:, 1 : FIRST_OF_CALLS - 1].max()
    is_call = rises & (power > 8 * bridge) & (power > faintest * loudest_audible)
    return _strength(power, is_call)


def _faint_calls(power: Array) -> Array:
    """As `_calls`, under audible sound of any loudness: rises with a valley below them, while the bridge is steady."""
    rises = power > CALL_RISE * np.quantile(power, 0.25, axis=0)
    is_apart = rises & ~rises[:, FIRST_BRIDGE:FIRST_OF_CALLS].any(axis=1, keepdims=True)
    valleys = np.minimum.accumulate(power[:, FIRST_BRIDGE:], axis=1)
    is_apart[:, FIRST_BRIDGE:] &= power[:, FIRST_BRIDGE:] > 8 * valleys
    return _strength(power, is_apart & (power > RESIDUE * power.max()))


def _strength(power: Array, is_call: Array) -> Array:
    is_call[:, :FIRST_OF_CALLS] = False
    strength: Array = (power * is_call).sum(axis=0)
    return strength if is_call.sum() > 1 else np.zeros_like(strength)


def _has_audible_sound(power: Array) -> bool:
    """Whether a sound lies under `AUDIBLE`: not just hiss, rumble, or the clicks with which ultrasound begins."""
    audible = power[:, :FIRST_INAUDIBLE]
    background = np.quantile(audible, 0.25, axis=0)
    clicks = power[:, FIRST_INAUDIBLE : FIRST_OF_CALLS - 1].min(axis=1)
    leakage = FAINT * power[:, FIRST_INAUDIBLE]
    rises = (audible > CALL_RISE * background) & (audible > np.maximum(8 * clicks, leakage)[:, None])
    lasts = rises[:-2] & rises[1:-1] & rises[2:]
    hiss = np.quantile(power[:, 1 : 2 * FIRST_OF_CALLS], 0.25, axis=0).min()
    is_steady = background[1:].max() > max(100 * hiss, leakage.max(), RESIDUE * power.max())
    is_more_than_rumble = background[0] > 10 * power[:, FIRST_INAUDIBLE:].max()
    return bool(lasts.any() or is_steady or is_more_than_rumble)
