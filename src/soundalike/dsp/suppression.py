"""Gains that take steady noise out of a spectrum, by the decision-directed rule of Ephraim and Malah (1984)."""

from functools import cache

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.compiled import compiled

_STEPS = 256
_END = 16


@cache
def log_spectral_table() -> Array:
    """`v (exp(E1(v)) - 1)`, which is smooth where the exponential integral E1 is not, from 0 to where it vanishes."""
    from scipy.special import exp1

    v = np.maximum(np.arange(_STEPS * _END + 2) / _STEPS, 1e-12)
    return np.asarray(v * np.expm1(exp1(v)), dtype=np.float32)


@compiled
def suppress(rows: Array, previous: Array, smoothing: float, least: float, table: Array) -> Array:
    """Clean magnitudes from `rows` of magnitudes beside noise energies. An empty `table` gives Wiener's gain.

    `previous` is the last frame's clean energy, and is updated.
    """
    bins = len(previous)
    clean = np.empty((len(rows), bins), np.float32)
    posterior = np.empty(bins)
    gain = np.empty(bins)
    for t in range(len(rows)):
        magnitude = rows[t, :bins]
        noise = rows[t, bins:]
        for k in range(bins):
            scale = 1 / (noise[k] + 1e-30)
            posterior[k] = scale * magnitude[k] * magnitude[k]
            prior = smoothing * scale * previous[k] + (1 - smoothing) * max(posterior[k] - 1, 0)
            gain[k] = prior / (1 + prior)
        for k in range(bins if len(table) else 0):
            v = gain[k] * posterior[k] + 1e-30
            place = min(v, _END) * _STEPS
            index = np.uint32(place)
            interpolated = table[index] + (place - index) * (table[index + 1] - table[index])
            gain[k] *= np.sqrt(1 + interpolated / v)
        for k in range(bins):
            amplitude = min(max(gain[k], least), 1) * magnitude[k]
            clean[t, k] = amplitude
            previous[k] = amplitude * amplitude
    return clean
