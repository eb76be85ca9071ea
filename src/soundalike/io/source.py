"""What a reader of one kind of audio file provides."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Protocol, TypeVar

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError

BLOCK = 2**16

REMEMBERED = 2**26
"""Five minutes of one channel at 48 kHz."""

Time = TypeVar("Time", int, float)


class UnreadableAudioError(SoundalikeError):
    """A file that gives no audio at all."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class UnreachableAudioError(UnreadableAudioError):
    """The fault is in the drive or the permissions and not in the file, so it may pass."""


class Source(Protocol):
    rate: int
    channels: int
    expected: int | None
    """The samples that there seem to be, before any is decoded."""
    reached: int
    """How far decoding has come, in samples from the start."""
    problem: str | None
    gaps: Sequence[tuple[int, int]]
    """The first sample of each stretch that the recorder left out, and the one after it. They read as silence."""

    def blocks(self, first: int) -> Iterator[Array]:
        """(channels, `BLOCK`) samples in their stored type, from sample `first` on. Only the last is shorter."""

    def close(self) -> None: ...


class BlockMemory:
    """A source's blocks, of which the first `REMEMBERED` bytes that are read are decoded only once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._kept: dict[int, Array] = {}

    def blocks(self, first: int) -> Iterator[Array]:
        fresh = None
        for at in count(first, BLOCK):
            block = self._kept.get(at)
            if block is None:
                fresh = fresh or self._source.blocks(at)
                block = next(fresh, None)
            else:
                fresh = None
            if block is None:
                return
            if len(self._kept) * block.nbytes < REMEMBERED:
                self._kept[at] = block
            yield block
            if block.shape[1] < BLOCK:
                deque(fresh or (), maxlen=0)  # a source notes some problems only as it ends
                return


def between_gaps(gaps: Sequence[tuple[Time, Time]], first: Time, stop: Time) -> Iterator[tuple[Time, Time]]:
    """The stretches from `first` up to `stop` that were recorded, in the unit of the gaps: samples or seconds."""
    for at in range(bisect_right(gaps, first, key=itemgetter(1)), len(gaps)):
        start, end = gaps[at]
        if start >= stop:
            break
        if first < start:
            yield first, start
        first = end
    if first < stop:
        yield first, stop


def cut_short(samples: int, promised: int, rate: int) -> str:
    return f"ends at {samples / rate:.2f} s, though its header promises {promised / rate:.2f} s; what exists is used"
