"""The first step of every graph: from a recording's rate to that of an audio node."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import soxr

from soundalike.arrays import Array, Block
from soundalike.graph.steps import Map, Step

PASSBAND = 0.9
"""The share of the lower Nyquist frequency that resampling leaves as it was. soxr's filter falls from 91%."""

SETTLING = 1024
"""Samples at the lower rate after which the filter has forgotten where it began."""


def resampler(rate: float, target: float) -> Step:
    return Map(lambda block: block) if rate == target else _Resampler(rate, target)


class _Resampler:
    def __init__(self, rate: float, target: float) -> None:
        self.rate = rate
        self.target = target
        self.given = 0
        self.stream = soxr.ResampleStream(rate, target, 1)
        self.has_begun = False

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        self.has_begun |= len(blocks[0]) > 0
        if not self.has_begun:
            return []
        samples = self.stream.resample_chunk(np.ascontiguousarray(blocks[0][:, 0]), last)
        self.given += len(samples)
        # A clip shorter than half a sample at the new rate still has a frame.
        return [samples if self.given or not last else np.zeros(1)]

    def skip(self, row: int) -> tuple[int, int]:
        ratio = Fraction(self.target) / Fraction(self.rate)
        # It begins where samples of both rates coincide.
        meetings = max(0, (row - SETTLING * max(Fraction(1), ratio)) // ratio.numerator)
        self.given = meetings * ratio.numerator
        return self.given, meetings * ratio.denominator
