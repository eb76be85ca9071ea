"""Where times lie in a file whose format does not say."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class SeekTable:
    """What one pass through a file's packets showed: its length, and its seek points.

    A seek point is one of `samples`, with the byte among `offsets` at which its packet begins.
    """

    length: int
    samples: tuple[int, ...] = ()
    offsets: tuple[int, ...] = ()
    is_seekable: bool = True

    def to_bytes(self) -> bytes:
        return np.array([self.length, self.is_seekable, *self.samples, *self.offsets], "<i8").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        length, is_seekable, *points = np.frombuffer(stored, "<i8").tolist()
        count = len(points) // 2
        return cls(length, tuple(points[:count]), tuple(points[count:]), bool(is_seekable))
