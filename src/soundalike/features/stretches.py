"""Pooling by totals that add up, which lets a whole clip of any length go through in flat memory."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.errors import require
from soundalike.graph import Clock, Node
from soundalike.graph.node import Axis

Total = TypeVar("Total")

CHUNK = 2**17
"""Values that are tallied at a time."""

WIDTH_LIMIT = 2**20


def check_width(columns: int) -> None:
    """Refuse a row too wide to be of use, before its columns are named."""
    require(columns <= WIDTH_LIMIT, f"would give {columns:,} columns, and the limit is {WIDTH_LIMIT:,}")


def pool_totals(
    frames: Node,
    tally: Callable[[Block, slice], Total],
    finish: Callable[[Total], Array],
    *,
    seconds: float | None,
    hop: float | None,
    margin: int = 0,
    multiple: int = 1,
    **axis: Unpack[Axis],
) -> Node:
    """A row, `finish(total)`, for each stretch of `seconds` or for the whole clip.

    `tally(rows, own)` totals `rows[own]`, and totals add with `+`. It may look `margin` rows to each side
    of `own`, where the stretch has them. `own` starts a whole number of `multiple` rows into the stretch.
    """
    least_size = max(CHUNK // len(frames.columns), 4 * margin, 256)
    size = math.ceil(least_size / multiple) * multiple
    width = len(axis["columns"])

    def advance(block: Block, state: Any, last: bool) -> tuple[Array, Any]:
        # Chunks are cut at fixed rows, so the result does not depend on how the audio arrives.
        held, count, start, total = state or (list[Block](), 0, 0, None)
        held.append(block)
        count += len(block)
        if last or count > start + size + margin:
            rows = held[0] if len(held) == 1 else np.concatenate(held)
            while len(rows) > start + size + margin:
                part: Any = tally(rows[: start + size + margin], slice(start, start + size))
                total = part if total is None else total + part
                rows = rows[start + size - margin :]
                start = margin
            if last:
                part = tally(rows, slice(start, len(rows)))
                return np.reshape(finish(part if total is None else total + part), (1, width)), None
            held = [rows]
            count = len(rows)
        return np.empty((0, width), np.float32), (held, count, start, total)

    if seconds is None and hop is None:
        return frames.scan(advance, clock=Clock(None), **axis)
    return frames.pool(lambda stretch: advance(stretch, None, True)[0], seconds=seconds, hop=hop, **axis)
