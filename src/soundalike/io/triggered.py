"""The silence that a triggered AudioMoth leaves out of a WAV file.

In its place stands a block of 512 bytes, at a multiple of 512 in the file. Its first 32 samples are the bits, as -1
and 1 with the lowest first, of the number of such blocks that it stands for. Its other samples are 0.
"""

import os
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from soundalike.arrays import Array
from soundalike.io.stamps import Stamp

BLOCK_BYTES = 512
BLOCK_SAMPLES = 256
BITS = 32

BUFFER_BLOCKS = 64
"""The recorder writes so many blocks at a time, and fills its first and last buffer with zeros if it was quiet."""

LONGEST = 7 * 86400
"""Seconds that a file lasts at most. The recorder starts a new one every day, so more is a sign of damage."""


class Gaps(NamedTuple):
    """Each block that stands for silence, in samples from the start of the audio."""

    stored: Array
    """Where it is in the file."""
    starts: Array
    ends: Array

    def true_sample(self, stored: float) -> float:
        """When the file's sample number `stored` was recorded."""
        passed = int(np.searchsorted(self.stored, stored)) - 1
        if passed < 0:
            return stored
        return float(self.ends[passed] + stored - self.stored[passed] - BLOCK_SAMPLES)

    def stored_sample(self, sample: int) -> int:
        """Where in the file the sample is that was recorded at `sample`, which must not lie in a gap."""
        passed = int(np.searchsorted(self.ends, sample, side="right")) - 1
        if passed < 0:
            return sample
        return int(self.stored[passed] + BLOCK_SAMPLES + sample - self.ends[passed])


def find_gaps(path: str, offset: int, size: int) -> Gaps:
    """The gaps in `size` bytes of 16-bit mono audio. That takes a pass through the file, so it is remembered."""
    return _scan(os.path.abspath(path), offset, size, Stamp.of(path))


@lru_cache(64)
def _scan(path: str, offset: int, size: int, _: Stamp) -> Gaps:
    skipped = -offset % BLOCK_BYTES
    total = max(0, size - skipped) // BLOCK_BYTES
    counts = np.zeros(total, np.uint32)
    for first in range(0, total, 2**13):
        wanted = min(2**13, total - first) * BLOCK_SAMPLES
        samples = np.fromfile(path, "<i2", wanted, offset=offset + skipped + first * BLOCK_BYTES)
        blocks = samples[: len(samples) // BLOCK_SAMPLES * BLOCK_SAMPLES].reshape(-1, BLOCK_SAMPLES)
        numbers = np.flatnonzero(blocks[:, -1] == 0)
        numbers = numbers[~blocks[numbers, BITS:].any(axis=1)]
        bits = blocks[numbers, :BITS]
        is_count = (np.abs(bits) == 1).all(axis=1)
        is_at_an_end = (first + numbers < BUFFER_BLOCKS) | (first + numbers >= total - BUFFER_BLOCKS)
        is_filling = is_at_an_end & ~bits.any(axis=1)
        counts[first + numbers] = np.where(is_count, (bits == 1) @ 2 ** np.arange(BITS, dtype=np.int64), is_filling)
    numbers = np.flatnonzero(counts)
    stored = skipped // 2 + numbers * BLOCK_SAMPLES
    lengths = counts[numbers].astype(np.int64) * BLOCK_SAMPLES
    ends = stored + BLOCK_SAMPLES + np.cumsum(lengths - BLOCK_SAMPLES)
    return Gaps(stored, ends - lengths, ends)
