"""Morlet wavelets, applied to the few bins of a long spectrum that each one covers.

Frequencies and widths are in cycles per sample.
"""

import math
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array

REACH = 4
"""Deviations from its centre beyond which a wavelet's gain, 70 dB down, is taken as 0."""


@dataclass(frozen=True)
class Morlet:
    """A Gaussian around `centre`, less as much of one around 0 as removes its mean. Its L1 norm in time is 1."""

    centre: float
    width: float

    @property
    def offset(self) -> float:
        return float(np.exp(-0.5 * (self.centre / self.width) ** 2))

    @property
    def low(self) -> float:
        low = self.centre - REACH * self.width
        return min(low, -3 * self.width) if self.offset > 1e-3 else low

    @property
    def high(self) -> float:
        return self.centre + REACH * self.width

    def gains(self, length: int) -> tuple[int, Array]:
        """The first bin that it covers in a spectrum of `length` samples, and its gain from there on."""
        first = int(np.ceil(self.low * length))
        last = int(self.high * length)
        # Frequencies and times are in deviations of the Gaussian.
        frequencies = np.arange(first, last + 1) / (length * self.width)
        centre = self.centre / self.width
        gains = _gaussian(frequencies - centre) - self.offset * _gaussian(frequencies)
        times = np.linspace(-5, 5, 401)
        carrier = np.exp(1j * centre * times) - self.offset
        norm = np.average(np.abs(carrier), weights=_gaussian(times))
        return first, gains / norm


def _gaussian(deviations: Array) -> Array:
    return np.asarray(np.exp(-0.5 * deviations**2))


def signed_bins(spectra: Array, length: int, first: int, count: int) -> Array:
    """`count` bins from `first` of the whole transform of real signals, given their `rfft`."""
    half = length // 2 + 1
    stop = first + count
    if first >= 0 and stop <= half:
        return spectra[..., first:stop]
    negative = spectra[..., max(0, -first) : 0 : -1].conj()
    beyond = spectra[..., length - half : length - max(stop, half) : -1].conj()
    return np.concatenate([negative, spectra[..., max(0, first) : min(stop, half)], beyond], axis=-1)


def band_signals(spectra: Array, length: int, filters: list[tuple[int, Array]], samples: int) -> Array:
    """Each filter's output at `samples` even times, times `length`, but for its phase: (..., filters, samples)."""
    bands: Array = np.zeros((*spectra.shape[:-1], len(filters), samples), np.complex64)
    for row, (first, gains) in enumerate(filters):
        bins = signed_bins(spectra, length, first, len(gains))
        np.multiply(bins[..., :samples], gains[:samples], out=bands[..., row, : len(gains)])
        for start in range(samples, len(gains), samples):  # a band wider than the rate folds onto itself
            rest = bins[..., start : start + samples] * gains[start : start + samples]
            bands[..., row, : rest.shape[-1]] += rest
    np.fft.ifft(bands, out=bands)  # without its scaling, NumPy would compute in float64
    bands.view(np.float32)[:] *= samples
    return bands


def padded_length(samples: int, unit: int = 1) -> int:
    """The least `unit` x (4 to 7) x a power of two that holds `samples`. Few lengths need few plans."""
    count = math.ceil(samples / unit)
    grain = 1 << max(0, count.bit_length() - 3)
    return unit * grain * math.ceil(count / grain)
