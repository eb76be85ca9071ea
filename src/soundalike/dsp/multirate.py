"""Filtering with a change of rate, as matrix products."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.shapes import framed

_SPAN = 32
"""Samples that one row of a product advances by."""


class Resampler:
    """`y[m] = sum(taps[j] u[down m + j - centre])`, where u is the input with `up` - 1 zeros after each sample."""

    def __init__(self, taps: Array, centre: int, *, up: int = 1, down: int = 1) -> None:
        self.up, self.down, self.before = up, down, centre // up
        inputs = np.arange(-self.before, _SPAN + (len(taps) - centre) // up + 1)
        place = up * inputs[:, None] - down * np.arange(_SPAN * up // down) + centre
        matrix = np.where((place >= 0) & (place < len(taps)), taps[place % len(taps)], 0)
        self.matrix = matrix[: np.flatnonzero(matrix.any(axis=1))[-1] + 1].astype(np.float32)

    def __call__(self, samples: Array) -> Array:
        rows, width = -(-len(samples) // _SPAN), len(self.matrix)
        padded = np.zeros(self.before + rows * _SPAN + width, np.float32)
        padded[self.before : self.before + len(samples)] = samples
        output = np.ascontiguousarray(framed(padded, 0, rows, width, _SPAN)) @ self.matrix
        return np.asarray(output.ravel()[: -(-len(samples) * self.up // self.down)])
