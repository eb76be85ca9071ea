"""Fixed tiles of a recording, so that its keypoints do not depend on where reading starts or how audio arrives."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from soundalike.arrays import Array

TILE = 10.0

MARGIN = 0.75
"""Seconds on each side of a tile, which hold the patches of its outermost keypoints."""

LEAD = 4.0
"""A last tile that is shorter than this looks so far back, to have enough background."""


class Tile(NamedTuple):
    """Times are in seconds of the audio as it is played."""

    number: int
    samples: Array
    """With the margins that the audio has."""
    start: float
    """The time of the first sample."""


def tiled_span(start: float, end: float) -> tuple[float, float]:
    """The seconds of audio on which the tiles from `start` to `end` depend."""
    first = math.floor(start / TILE)
    return max(0.0, first * TILE - LEAD), float(np.ceil(end / TILE)) * TILE + MARGIN


class Tiler:
    """Cuts audio, as it arrives, into tiles from number `first` on. It begins at sample `position` of its recording."""

    def __init__(self, rate: float, position: int = 0, first: int = 0) -> None:
        self.rate = rate
        self.number = first
        self.held: list[Array] = []
        self.held_from = position
        self.seen = position

    def push(self, block: Array, last: bool) -> Iterator[Tile]:
        """The tiles that a block completes."""
        self.held.append(block)
        self.seen += len(block)
        while self.seen >= self._sample(TILE + MARGIN) or (last and self.seen > max(self._sample(0), self.held_from)):
            yield self._next_tile()

    def _next_tile(self) -> Tile:
        samples = self.held[0] if len(self.held) == 1 else np.concatenate(self.held)
        lead = LEAD if self.seen < self._sample(LEAD) else MARGIN
        first = max(self._sample(-lead), self.held_from)
        own = samples[first - self.held_from : self._sample(TILE + MARGIN) - self.held_from]
        tile = Tile(self.number, own, first / self.rate)
        self.number += 1
        needed_from = min(max(self._sample(-LEAD), self.held_from), self.seen)
        self.held = [samples[needed_from - self.held_from :]]
        self.held_from = needed_from
        return tile

    def _sample(self, seconds: float) -> int:
        """The sample so many seconds into the current tile."""
        return round((self.number * TILE + seconds) * self.rate)
