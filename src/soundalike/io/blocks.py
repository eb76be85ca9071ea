"""Audio that arrives a block at a time, with what its mono samples do not tell."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array


@dataclass(frozen=True, eq=False)
class Origin:
    """How some audio was recorded."""

    rate: int
    channels: int = 1
    gaps: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """(gaps, 2), in order: the start and end of each stretch that was not recorded, in seconds from the first block."""
    notices: list[str] = field(default_factory=list)
    """Features add here what they could not measure in this audio."""


class Sound(NamedTuple):
    """One block, in float32."""

    mono: Array
    channels: Array
    """(channels, samples): what `mono` was mixed from."""


class Blocks(Iterator[Array]):
    """Mono blocks. Give them to the graph as they are, so that it also gets their `sounds` and `origin`."""

    def __init__(self, sounds: Iterator[Sound], origin: Origin) -> None:
        self.sounds = sounds
        self.origin = origin

    @classmethod
    def of(cls, audio: Iterable[Array], rate: int) -> Self:
        """`audio` itself, or else plain mono blocks as a recording of one channel with no gaps."""
        if isinstance(audio, cls):
            return audio
        return cls((Sound(mono, mono[None]) for mono in audio), Origin(rate))

    def __next__(self) -> Array:
        return next(self.sounds).mono
