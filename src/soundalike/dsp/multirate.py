"""Filtering with a change of rate, as matrix products."""

import math

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.shapes import framed

_SPAN = 32
"""Samples that one row of a product advances by."""


class Resampler:
    """`y[m] = sum(taps[j] u[down m + j - centre])`, where u is the input with `up` - 1 zeros after each sample."""

    def __init__(self, taps: Array, centre: int, *, up: int = 1, down: int = 1) -> None:
        self.up = up
        self.down = down
        self.before = centre // up
        inputs = np.arange(-self.before, _SPAN + (len(taps) - centre) // up + 1)
        outputs = np.arange(_SPAN * up // down)
        tap = up * inputs[:, None] - down * outputs + centre
        exists = (tap >= 0) & (tap < len(taps))
        matrix = np.where(exists, taps[tap % len(taps)], 0)
        last_used = np.flatnonzero(matrix.any(axis=1))[-1]
        self.matrix = matrix[: last_used + 1].astype(np.float32)

    def __call__(self, samples: Array) -> Array:
        rows = math.ceil(len(samples) / _SPAN)
        width = len(self.matrix)
        padded = np.zeros(self.before + rows * _SPAN + width, np.float32)
        padded[self.before : self.before + len(samples)] = samples
        output = np.ascontiguousarray(framed(padded, 0, rows, width, _SPAN)) @ self.matrix
        length = math.ceil(len(samples) * self.up / self.down)
        return np.asarray(output.ravel()[:length])
