"""All-pole models `gain / A(z)`, with `A(z) = 1 + a[1] / z + ...`, of many frames at once (Makhoul 1975)."""

import numpy as np

from soundalike.arrays import Array


def levinson(products: Array) -> tuple[Array, Array]:
    """A's coefficients, shaped (order + 1, frames), and the energy left unpredicted, from (frames, order + 1) lags."""
    lags = np.ascontiguousarray(products.T)
    error = lags[0] * (1 + 1e-9) + 1e-30  # a trace of white noise keeps tones and silence solvable
    coefficients = np.zeros_like(lags)
    coefficients[0] = 1
    for order in range(1, len(lags)):
        reflection = -np.einsum("ij,ij->j", coefficients[:order], lags[order:0:-1]) / error
        coefficients[1 : order + 1] += reflection * coefficients[order - 1 :: -1]
        error *= 1 - reflection * reflection
    return coefficients, error


def cepstra(coefficients: Array, error: Array, count: int) -> Array:
    """The first `count` terms of the power series of `log(gain / A(z))`, shaped (frames, count)."""
    order = len(coefficients) - 1
    scaled = np.zeros((count, len(error)))  # term n times n
    for n in range(1, count):
        reach = min(n - 1, order)
        scaled[n] = -np.einsum("ij,ij->j", scaled[n - reach : n], coefficients[reach:0:-1])
        if n <= order:
            scaled[n] -= n * coefficients[n]
    scaled[0] = np.log(np.maximum(error, 1e-10)) / 2
    return np.asarray(scaled.T / np.maximum(np.arange(count), 1))
