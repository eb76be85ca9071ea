"""Where a recording is cut into segments."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from soundalike.analysis import parts
from soundalike.arrays import Array
from soundalike.errors import require

SEGMENT = 10.0

LONGEST_SEGMENT = 600.0
"""A segment is analysed whole, in about 1 MB for each second."""

WHOLE = 30.0
"""A query, or a file that is compared or classified, is one item up to this many seconds."""

MOST_SAMPLES = 2**25
"""In a segment: 11 minutes at 48 kHz, and 87 s at 384 kHz."""

CHUNK = 2**22
"""Segments are views of arrays of at least so many samples. Gathering each in its own made indexing a third slower."""


@dataclass(frozen=True)
class Cutting:
    """How recordings become segments: `seconds` each, except that one of up to `whole` seconds stays whole."""

    seconds: float = SEGMENT
    whole: float = 0.0

    @classmethod
    def asked(cls, seconds: float) -> Self:
        """For a length that a user gave."""
        limits = f"0.1 to {LONGEST_SEGMENT:g} s"
        require(0.1 <= seconds <= LONGEST_SEGMENT, f"a segment must last {limits}, not {seconds:g}")
        return cls(seconds)

    @property
    def longest(self) -> float:
        """A scrap at the end of a recording joins the segment before it, up to this length."""
        return 1.25 * self.seconds

    @property
    def per_part(self) -> int:
        """Segments in each part of a long recording."""
        return max(1, round(parts.PART / self.seconds))

    @property
    def part_seconds(self) -> float:
        return self.per_part * self.seconds

    def keeps_whole(self, seconds: float) -> bool:
        return seconds <= max(self.whole, self.longest)

    def agrees_with(self, other: "Cutting", seconds: float) -> bool:
        """Whether both cut a recording of this length alike."""
        if self.keeps_whole(seconds) or other.keeps_whole(seconds):
            return self.keeps_whole(seconds) and other.keeps_whole(seconds)
        return self.seconds == other.seconds

    def fitting(self, rate: int) -> Self:
        """With each segment divided evenly, if it would have too many samples at this rate."""
        return replace(self, seconds=self.seconds / math.ceil(self.seconds * rate / MOST_SAMPLES))

    def boundary(self, segment: int, rate: int) -> int:
        """The first sample of a segment. It is not a sum of rounded lengths, which would drift."""
        return round(segment * self.seconds * rate)

    def cut(self, blocks: Iterable[Array], rate: int, first: int = 0) -> Iterator[tuple[int, Array]]:
        """Each segment's first sample and its samples, for `blocks` that begin at segment number `first`."""
        held = np.empty(0, np.float32)  # the samples from `start` on, and room for more
        count = first
        start = seen = self.boundary(first, rate)
        for block in blocks:
            filled = seen - start
            if filled + len(block) > len(held):
                room = max(CHUNK, math.ceil(max(self.whole, self.longest) * rate) + len(block))
                held = _with_room(held[:filled], room)
            held[filled : filled + len(block)] = block
            seen += len(block)
            while not self._is_last(start, seen, rate):
                count += 1
                end = self.boundary(count, rate)
                samples, held = np.split(held, [end - start])
                yield start, samples
                start = end
        if seen > start:
            yield start, held[: seen - start]

    def bounds(self, length: int, rate: int, first: int = 0) -> Iterator[tuple[int, int]]:
        """Where `cut` would start and end each segment of `length` samples, from number `first` on."""
        while not self._is_last(self.boundary(first, rate), length, rate):
            yield self.boundary(first, rate), self.boundary(first + 1, rate)
            first += 1
        yield self.boundary(first, rate), length

    def _is_last(self, start: int, length: int, rate: int) -> bool:
        return length <= self.whole * rate or length - start <= self.longest * rate


def _with_room(samples: Array, size: int) -> Array:
    chunk = np.empty(size, np.float32)
    chunk[: len(samples)] = samples
    return chunk


ITEMS = Cutting(whole=WHOLE)
