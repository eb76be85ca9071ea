"""Where times lie in a file whose format does not say."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class SeekTable:
    """What one pass through a file's packets showed: its length, and the byte `offsets` of some `samples`."""

    length: int
    samples: tuple[int, ...] = ()
    offsets: tuple[int, ...] = ()
    is_seekable: bool = True

    def to_bytes(self) -> bytes:
        return np.array([self.length, self.is_seekable, *self.samples, *self.offsets], "<i8").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        length, is_seekable, *rest = np.frombuffer(stored, "<i8").tolist()
        return cls(length, tuple(rest[: len(rest) // 2]), tuple(rest[len(rest) // 2 :]), bool(is_seekable))
