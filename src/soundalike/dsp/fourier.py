"""NumPy's FFT, kept in float32. SciPy's is no faster, and importing it would take a third of a search's time."""

from functools import lru_cache
from itertools import product

import numpy as np

from soundalike.arrays import Array


@lru_cache(maxsize=1024)
def fast_size(least: int) -> int:
    """The first size from `least` that has no prime factor above 5."""
    threes = [3**power for power in range(least.bit_length())]
    fives = [5**power for power in range(least.bit_length() // 2 + 1)]
    odd_parts: list[int] = [three * five for three, five in product(threes, fives)]
    return min(odd << ((least - 1) // odd).bit_length() for odd in odd_parts)


def mean_spectra(signals: Array, size: int | None = None, axis: int = -1) -> Array:
    """The FFT of real signals, divided by its length. Unscaled, NumPy would compute it in float64."""
    return np.fft.rfft(signals, size, axis, norm="forward")


def spectra(signals: Array, size: int | None = None, axis: int = -1) -> Array:
    """The FFT of real signals."""
    transformed = mean_spectra(signals, size, axis)
    transformed *= size or signals.shape[axis]
    return transformed


def power_spectra(signals: Array, size: int) -> Array:
    """Squared magnitudes of the FFT along the last axis."""
    transformed = spectra(signals, size)
    return np.asarray(transformed.real**2 + transformed.imag**2)


def inverse_spectra(powers: Array, size: int) -> Array:
    """The inverse FFT of each row of real `powers`, which may stop short."""
    # Any other type or length is several times slower.
    whole = np.zeros((len(powers), size // 2 + 1), np.result_type(powers, np.complex64))
    whole.real[:, : powers.shape[1]] = powers[:, : whole.shape[1]]
    return np.fft.irfft(whole, size)
