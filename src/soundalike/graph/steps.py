"""The running form of the five verbs: the only code that knows that audio arrives in blocks."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Literal, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided

from soundalike.arrays import Array, Block
from soundalike.errors import require

Padding = Literal["constant", "edge"]

POOL_LIMIT = 2**28
"""Values that `pool` holds at most (1 GiB): 3.4 hours of audio, or 43 hours of 40 bands."""

WINDOW_BATCH = 2**18
"""Values in the windows that `slide` hands over at once, so that they stay in cache."""


class Step(Protocol):
    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        """Take the next rows of each input, and return the pieces of output that they complete."""


def join(pieces: Sequence[Array]) -> Array:
    """`np.concatenate`, without the copy where there is one piece."""
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Map:
    def __init__(self, compute: Callable[[Block], Array]) -> None:
        self.compute = compute

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        return [self.compute(blocks[0])] if len(blocks[0]) else []


class Scan:
    def __init__(self, compute: Callable[[Block, Any, bool], tuple[Array, Any]]) -> None:
        self.compute = compute
        self.state: Any = None

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        if not len(blocks[0]) and not (last and self.state is not None):
            return []
        rows, self.state = self.compute(blocks[0], self.state, last)
        return [rows]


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
        earlier = self._padding(block[:1], self.before) if self.held is None else self.held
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

    def _padding(self, edge: Block, rows: int) -> Block:
        return edge.repeat(rows, axis=0) if self.pad == "edge" else np.zeros((rows, edge.shape[1]), edge.dtype)

    def _compute(self, rows: Block, count: int, stride: int) -> list[Array]:
        if not count:
            return []
        shape = (count, self.length, rows.shape[1])
        windows = as_strided(rows, shape, (stride * rows.strides[0], *rows.strides), writeable=False)
        batches = min(count, max(1, round(windows.size / WINDOW_BATCH)))
        return [self.compute(windows[count * i // batches : count * (i + 1) // batches]) for i in range(batches)]


class Pool:
    def __init__(
        self, compute: Callable[[Block], Array], length: Fraction | None, hop: Fraction, rows: int | None
    ) -> None:
        self.compute, self.length, self.hop, self.rows = compute, length, hop, rows
        self.held: list[Block] = []
        self.held_from = self.seen = self.segment = 0

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        block = blocks[0]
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
            output.append(self._compute(held[: end - self.held_from]))
            self.segment += 1
            start = math.ceil(self.segment * self.hop)
            self.held, self.held_from = [held[start - self.held_from :]], start
        if last and self.seen:
            output.append(self._compute(join(self.held)))
        return output

    def _compute(self, segment: Block) -> Array:
        return np.reshape(self.compute(segment), (self.rows or len(segment), -1))


class Stack:
    def __init__(self, branches: int) -> None:
        self.held: list[list[Block]] = [[] for _ in range(branches)]

    def __call__(self, blocks: Sequence[Block], last: bool) -> list[Array]:
        for held, block in zip(self.held, blocks, strict=True):
            held.append(block)
        ready = min(sum(map(len, held)) for held in self.held)
        if not ready:
            return []
        branches = [join(held) for held in self.held]
        self.held = [[branch[ready:]] if len(branch) > ready else [] for branch in branches]
        return [np.concatenate([branch[:ready] for branch in branches], axis=1)]
