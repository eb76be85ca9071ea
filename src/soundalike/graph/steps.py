"""The running form of the five verbs: the only code that knows that audio arrives in blocks."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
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

WHOLE = Fraction(19, 20)
"""A last stretch with this share of its rows counts as whole: recorders and codecs often stop a moment early."""

Recorded = Callable[[int, Block], Array]
"""Which of some input rows, the first of which has the given number, lie outside a recording's gaps."""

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
        self.compute = compute
        self.step = step
        self.tile = tile
        self.trim = trim
        self.pad = pad
        self.stride = step * tile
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
        start = self.given * self.step - self.before
        if last:
            return self._finish(earlier, block, start)
        held = np.concatenate([earlier, block])
        count = max(0, (self.seen - start - self.length) // self.stride + 1)
        output = self._compute(held[start - self.held_from :], count)
        self.given += count * self.tile
        keep_from = min(start + count * self.stride, self.seen - 1)  # the newest row may yet pad the end
        self.held = held[keep_from - self.held_from :]
        self.held_from = keep_from
        return output

    def _finish(self, earlier: Block, block: Block, start: int) -> list[Array]:
        """The rows that are still due, from windows that begin at input row `start` and may reach past the end."""
        last_centre = self.seen if self.closed else self.seen - 1
        due = last_centre // self.step + 1 - self.given
        count = max(0, math.ceil(due / self.tile))
        trimmed = (count * self.tile - due) * self.step if self.trim and count else 0
        last_window = (count - 1) * self.stride
        missing = start + last_window + self.length - trimmed - self.seen
        newest = block[-1:] if len(block) else earlier[-1:]
        padded = np.concatenate([earlier, block, self._padding(newest, max(0, missing))])
        rows = padded[start - self.held_from :]
        output = self._compute(rows, count - 1 if trimmed else count)
        if trimmed:
            output.append(self.compute(rows[None, last_window : last_window + self.length - trimmed]))
        return [join(output)[:due]] if output and self.tile > 1 else output

    def skip(self, row: int) -> tuple[int, int]:
        row -= row % self.tile
        if row * self.step <= self.before:
            return 0, 0
        self.given = row
        self.seen = self.held_from = row * self.step - self.before
        return row, self.seen

    def _padding(self, edge: Block, rows: int) -> Block:
        return edge.repeat(rows, axis=0) if self.pad == "edge" else np.zeros((rows, edge.shape[1]), edge.dtype)

    def _compute(self, rows: Block, count: int) -> list[Array]:
        if not count:
            return []
        width = rows.shape[1]
        windows = framed(rows.ravel(), 0, count, self.length * width, self.stride * width).reshape(count, -1, width)
        batches = min(count, round(windows.size / WINDOW_BATCH)) or 1
        cuts = [count * batch // batches for batch in range(batches + 1)]
        return [self.compute(windows[first:stop]) for first, stop in pairwise(cuts)]


class Pool:
    """Segments of `length` input rows, `hop` apart, each of which gives `rows` rows or, with None, one for each."""

    def __init__(
        self, compute: Callable[[Block], Array], length: Fraction | None, hop: Fraction, rows: int | None
    ) -> None:
        self.length = length
        self.hop = hop
        self.rows = rows
        self.compute: Together = lambda segments: map(compute, segments)
        self.batch = 0
        """Values that the segments hold before they are computed."""
        self.width = 0
        self.recorded: Recorded | None = None
        """Set, with the `width` of the output, where the recording has gaps."""
        self.notices: list[str] = []
        self.held: list[Block] = []
        self.waiting: list[tuple[int, Block]] = []
        self.held_from = self.seen = self.segment = 0

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        self.waiting += self._segments(blocks[0], last)
        if not last and sum(segment.size for _, segment in self.waiting) <= self.batch:
            return []
        waiting = self.waiting
        self.waiting = []
        if self.recorded:
            return [self._pooled_around_gaps(segment, self.recorded(first, segment)) for first, segment in waiting]
        return self._pooled([segment for _, segment in waiting])

    def _pooled(self, segments: list[Block]) -> list[Array]:
        computed = zip(segments, self.compute(segments), strict=True)
        return [np.reshape(rows, (self.rows or len(segment), -1)) for segment, rows in computed]

    def _pooled_around_gaps(self, segment: Block, kept: Array) -> Array:
        if self.rows is None:
            rows = np.zeros((len(segment), self.width), np.float32)
            if kept.any():
                rows[kept] = self._pooled([segment[kept]])[0]
            return rows
        if not kept.any():
            return np.full((self.rows, self.width), np.nan)
        if self.length and kept.sum() < _least_rows(self.length):
            self.notices.append("has gaps, so some rows cover only the part of their stretch that was recorded")
        return self._pooled([segment[kept]])[0]

    def skip(self, row: int) -> tuple[int, int]:
        if self.length is None:
            return 0, 0
        # From one segment earlier, which takes a last row for itself if the recording ends there.
        self.segment = max(0, row // (self.rows or self.hop) - 1)
        self.seen = self.held_from = math.ceil(self.segment * self.hop)
        return self.segment * self.rows if self.rows else self.seen, self.seen

    def _segments(self, block: Block, last: bool) -> list[tuple[int, Block]]:
        """The number of the first row, and the rows, of each segment that `block` completes."""
        if len(block):
            self.held.append(block)
        self.seen += len(block)
        require(
            (self.seen - self.held_from) * block.shape[1] <= POOL_LIMIT,
            f"too long to pool at once (over {POOL_LIMIT:,} values); pool shorter stretches with `seconds`",
        )
        segments = []
        while self.length is not None:
            end = math.ceil(self.segment * self.hop + self.length)
            if self.seen <= end + 1:  # one row left over joins this segment: a 10 s clip has a frame centred on 10 s
                break
            held = join(self.held)
            segments.append((self.held_from, held[: end - self.held_from]))
            self.segment += 1
            start = math.ceil(self.segment * self.hop)
            self.held = [held[start - self.held_from :]]
            self.held_from = start
        if last and self.held:
            if self._keeps_remainder():
                segments.append((self.held_from, join(self.held)))
            self.held = []
        return segments

    def _keeps_remainder(self) -> bool:
        """A row for a scrap would look like one for a whole stretch.

        It gets one only in a clip that is all scrap, or among the scraps that gaps leave.
        """
        if self.length is None or self.rows is None or self.recorded:
            return True
        remainder = self.seen - self.held_from
        if self.segment == 0 and remainder < self.length // 2:
            self.notices.append("is less than half as long as the stretch that its row stands for")
        return self.segment == 0 or remainder >= _least_rows(self.length)


def _least_rows(length: Fraction) -> int:
    """That a whole segment of `length` rows has."""
    return min(math.ceil(WHOLE * length), math.floor(length))


class WithoutGaps:
    """A step that pools a whole clip, and sees only the rows that were recorded."""

    def __init__(self, step: Step, recorded: Recorded) -> None:
        self.step = step
        self.recorded = recorded
        self.seen = 0

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        block = blocks[0]
        kept = self.recorded(self.seen, block)
        self.seen += len(block)
        return self.step([block[kept]], last)

    def skip(self, row: int) -> tuple[int, int]:
        return 0, 0


class Stack:
    def __init__(self, branches: int) -> None:
        self.held: list[list[Block]] = [[] for _ in range(branches)]
        self.counts = [0] * branches

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        for position, block in enumerate(blocks):
            if len(block):
                self.held[position].append(block)
                self.counts[position] += len(block)
        ready = min(self.counts)
        if not ready:
            return []
        self.counts = [count - ready for count in self.counts]
        branches = [join(held) for held in self.held]
        self.held = [[branch[ready:]] if len(branch) > ready else [] for branch in branches]
        return [np.concatenate([branch[:ready] for branch in branches], axis=1)]

    def skip(self, row: int) -> tuple[int, int]:
        return row, row
