"""Telling an edited recording from another of the same name, by the first seconds of its sound."""

import os
from collections.abc import Iterator
from itertools import dropwhile

import numpy as np

from soundalike.arrays import Array
from soundalike.io.audio import Decoder, UnreadableAudioError

FRAMES = 60
FRAME_SECONDS = 0.1

EDGES = np.linspace(200, 3400, 17)
"""Of bands that every recorder and every codec keeps, in Hz."""

SAME = 0.35
"""Unrelated recordings correlate at 0, give or take 0.05; copies with another gain, filter or codec at 0.6 or more."""


def fingerprint(path: str | os.PathLike[str]) -> bytes:
    """The signs of the changes of level from band to band and frame to frame (Haitsma and Kalker 2002).

    It is empty for a file with no sound.
    """
    try:
        with Decoder(path) as decoder:
            size = round(FRAME_SECONDS * decoder.rate)
            blocks = []
            for block in dropwhile(lambda block: not block.any(), _recorded_blocks(decoder)):
                blocks.append(block)
                if sum(map(len, blocks[1:])) >= FRAMES * size:  # the first may begin with silence
                    break
    except UnreadableAudioError:
        return b""
    samples = np.trim_zeros(np.concatenate([np.zeros(0), *blocks]), "f")
    count = min(FRAMES, len(samples) // size)
    frames = samples[: count * size].reshape(count, size)
    bins = np.round(EDGES * FRAME_SECONDS).astype(int)
    power = np.zeros((count, max(size, bins[-1]) + 1))
    power[:, : size // 2 + 1] = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2
    levels = np.log(np.add.reduceat(power, bins, axis=1)[:, :-1] + 1e-20)
    changes = np.diff(np.diff(levels, axis=1), axis=0)
    return bytes(np.sign(changes).astype(np.int8))


def _recorded_blocks(decoder: Decoder) -> Iterator[Array]:
    """The audio without a triggered recorder's gaps, which are alike in all files."""
    start = 0.0
    for gap_start, gap_end in decoder.gaps.tolist():
        if gap_start > start:
            yield from decoder.blocks(start, gap_start)
        start = gap_end
    if not start or start < decoder.expected_seconds:
        yield from decoder.blocks(start)


def are_alike(one: bytes, other: bytes) -> bool:
    """Whether two fingerprints are of one recording, as far as the shorter goes."""
    length = min(len(one), len(other))
    first = np.frombuffer(one[:length], np.int8).astype(float)
    second = np.frombuffer(other[:length], np.int8).astype(float)
    signs = np.sqrt((first @ first) * (second @ second))
    # A few signs can agree by chance.
    return one == other or bool(first @ second > max(SAME * signs, 5 * np.sqrt(signs)))
