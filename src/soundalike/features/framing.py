"""Ways through a signal that several features share, each made of the graph's verbs."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph import Block, Node
from soundalike.graph.node import Axis
from soundalike.graph.steps import Padding, join

TILE = 2**17
"""Samples that a multi-rate transform takes at a time."""


def check_frames(size: int, hop: int, least: int = 2) -> None:
    require(least <= size <= 2**20, f"size must be between {least} and 1,048,576 samples")
    require(1 <= hop <= 2**20, "hop must be between 1 and 1,048,576 samples")


def numbered(prefix: str, count: int, first: int = 0) -> list[str]:
    return [f"{prefix}_{i}" for i in range(first, first + count)]


def in_tiles(
    signal: Node,
    compute: Callable[[Block, int], Array],
    *,
    margin: int,
    hop: int,
    tile: int | None = None,
    pad: Padding = "constant",
    **axis: Unpack[Axis],
) -> Node:
    """`compute(rows, count)` makes `count` rows, `hop` apart, from input that reaches `margin` beyond the outer two.

    Tiles start at multiples of `tile` rows however the audio arrives, so streaming changes nothing.
    """
    size = 2 * margin + 1

    def each(windows: Block) -> Array:
        return join([compute(window, (len(window) - size) // hop + 1) for window in windows])

    tile = tile or max(1, max(TILE, 4 * margin) // hop)
    return signal.slide(each, size=size, step=hop, tile=tile, trim=True, pad=pad, **axis)


def smoothed(frames: Node, weight: float, start: float | None = None) -> Node:
    """`m[i] = (1 - weight) m[i - 1] + weight x[i]`, from `start` or else the mean of the first 1 / `weight` rows."""
    span = 64  # the recursion over this many rows is one product
    lags = np.arange(span)[:, None] - np.arange(span)
    response = np.where(lags >= 0, weight * (1 - weight) ** np.abs(lags), 0)
    decay = (1 - weight) ** np.arange(1, span + 1)[:, None]
    settling = round(1 / weight)

    def compute(block: Block, state: Any, last: bool) -> tuple[Array, Any]:
        held, level = state or (block[:0], start)
        rows = np.concatenate([held, block], dtype=np.float64)
        if level is None:
            if len(rows) < settling and not last:
                return block[:0], (rows, None)
            level = rows[:settling].mean(axis=0)
        for first in range(0, len(rows), span):
            part = rows[first : first + span]
            count = len(part)
            part[:] = response[:count, :count] @ part + decay[:count] * level
            level = part[-1]
        return rows, (block[:0], level)

    return frames.scan(compute)
