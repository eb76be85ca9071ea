"""The running form of the five verbs: the only code that knows that audio arrives in blocks."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal, Protocol

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.dsp.shapes import framed
from soundalike.errors import require

Padding = Literal["constant", "edge"]

POOL_LIMIT = 2**28
"""Values that `pool` holds at most (1 GiB): 3.4 hours of audio, or 43 hours of 40 bands."""

WINDOW_BATCH = 2**18
"""Values in the windows that `slide` hands over at once, so that they stay in cache."""

SEGMENT_BATCH = 2**24
"""Values in the segments that a device gets at once: 12 minutes of spectra."""

Together = Callable[[Sequence[Block]], Iterable[Array]]
"""Computes the rows of many segments in one go."""


class Step(Protocol):
    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        """Take the next rows of each input, and return the pieces of output that they complete."""

    def skip(self, row: int) -> tuple[int, int]:
        """Get ready to begin at output `row` or before. Returns that row, and the input row that must come first."""


def join(pieces: Sequence[Array]) -> Array:
    """`np.concatenate`, without the copy where there is one piece."""
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Map:
    def __init__(self, compute: Callable[[Block], Array]) -> None:
        self.compute = compute

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        return [self.compute(blocks[0])] if len(blocks[0]) else []

    def skip(self, row: int) -> tuple[int, int]:
        return row, row


class Scan:
    def __init__(self, compute: Callable[[Block, Any, bool], tuple[Array, Any]]) -> None:
        self.compute = compute
        self.state: Any = None

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        if not len(blocks[0]) and not (last and self.state is not None):
            return []
        rows, self.state = self.compute(blocks[0], self.state, last)
        return [rows]

    def skip(self, row: int) -> tuple[int, int]:
        return 0, 0  # its state may remember everything


class Slide:
    def __init__(
        self, compute: Callable[[Block], Array], size: int, step: int, tile: int, trim: bool, pad: Padding, closed: bool
    ) -> None:
        self.compute, self.step, self.tile, self.trim, self.pad = compute, step, tile, trim, pad
        self.before = size // 2
        self.length = size + (tile - 1) * step
        self.closed = closed  # a row may be centred just past the end, as in the usual STFT
        self.held: Block | None = None
        self.held_from = -self.before
        self.seen = self.given = 0

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        block = blocks[0]
        self.seen += len(block)
        if not self.seen:
            return []
        earlier = self._padding(block[:1], max(0, -self.held_from)) if self.held is None else self.held
        pieces = [earlier, block]
        stride = self.step * self.tile
        start = self.given * self.step - self.before
        due = (self.seen - (not self.closed)) // self.step + 1 - self.given
        if last:
            count = max(0, math.ceil(due / self.tile))
            spare = (count * self.tile - due) * self.step if self.trim and count else 0
            missing = start + (count - 1) * stride + self.length - spare - self.seen
            pieces.append(self._padding((block if len(block) else earlier)[-1:], max(0, missing)))
        else:
            count, spare = max(0, (self.seen - start - self.length) // stride + 1), 0
        held = np.concatenate(pieces)
        rows = held[start - self.held_from :]
        output = self._compute(rows, count - bool(spare), stride)
        if spare:
            output.append(self.compute(rows[None, (count - 1) * stride :][:, : self.length - spare]))
        if last:
            return [join(output)[:due]] if output and self.tile > 1 else output
        self.given += count * self.tile
        keep_from = min(start + count * stride, self.seen - 1)  # the newest row may yet pad the end
        self.held, self.held_from = held[keep_from - self.held_from :], keep_from
        return output

    def skip(self, row: int) -> tuple[int, int]:
        row -= row % self.tile
        if row * self.step <= self.before:
            return 0, 0
        self.given = row
        self.seen = self.held_from = row * self.step - self.before
        return row, self.seen

    def _padding(self, edge: Block, rows: int) -> Block:
        return edge.repeat(rows, axis=0) if self.pad == "edge" else np.zeros((rows, edge.shape[1]), edge.dtype)

    def _compute(self, rows: Block, count: int, stride: int) -> list[Array]:
        if not count:
            return []
        width = rows.shape[1]
        windows = framed(rows.ravel(), 0, count, self.length * width, stride * width).reshape(count, -1, width)
        batches = min(count, round(windows.size / WINDOW_BATCH)) or 1
        return [self.compute(windows[count * i // batches : count * (i + 1) // batches]) for i in range(batches)]


class Pool:
    def __init__(
        self, compute: Callable[[Block], Array], length: Fraction | None, hop: Fraction, rows: int | None
    ) -> None:
        self.length, self.hop, self.rows = length, hop, rows
        self.compute: Together = lambda segments: map(compute, segments)
        self.batch = 0
        """Values that the segments hold before they are computed."""
        self.held: list[Block] = []
        self.waiting: list[Block] = []
        self.held_from = self.seen = self.segment = 0

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        self.waiting += self._segments(blocks[0], last)
        if not last and sum(segment.size for segment in self.waiting) <= self.batch:
            return []
        segments, self.waiting = self.waiting, []
        computed = zip(segments, self.compute(segments), strict=True)
        return [np.reshape(rows, (self.rows or len(segment), -1)) for segment, rows in computed]

    def skip(self, row: int) -> tuple[int, int]:
        if self.length is None:
            return 0, 0
        # From one segment earlier, which takes a last row for itself if the recording ends there.
        self.segment = max(0, row // (self.rows or self.hop) - 1)
        self.seen = self.held_from = math.ceil(self.segment * self.hop)
        return self.segment * self.rows if self.rows else self.seen, self.seen

    def _segments(self, block: Block, last: bool) -> list[Block]:
        if len(block):
            self.held.append(block)
        self.seen += len(block)
        require(
            (self.seen - self.held_from) * block.shape[1] <= POOL_LIMIT,
            f"too long to pool at once (over {POOL_LIMIT:,} values); pool shorter stretches with `seconds`",
        )
        output = []
        # One row left over joins the segment before it: a 10 s clip has a frame centred on 10 s.
        while self.length is not None and (end := math.ceil(self.segment * self.hop + self.length)) + 1 < self.seen:
            held = join(self.held)
            output.append(held[: end - self.held_from])
            self.segment += 1
            start = math.ceil(self.segment * self.hop)
            self.held, self.held_from = [held[start - self.held_from :]], start
        if last and self.seen:
            output.append(join(self.held))
            self.held = []
        return output


class Stack:
    def __init__(self, branches: int) -> None:
        self.held: list[list[Block]] = [[] for _ in range(branches)]
        self.counts = [0] * branches

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        for position, block in enumerate(blocks):
            if len(block):
                self.held[position].append(block)
                self.counts[position] += len(block)
        if not (ready := min(self.counts)):
            return []
        self.counts = [count - ready for count in self.counts]
        branches = [join(held) for held in self.held]
        self.held = [[branch[ready:]] if len(branch) > ready else [] for branch in branches]
        return [np.concatenate([branch[:ready] for branch in branches], axis=1)]

    def skip(self, row: int) -> tuple[int, int]:
        return row, row
