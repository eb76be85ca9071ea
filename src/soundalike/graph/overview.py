"""A feature's rows, reduced as they arrive to no more than a picture can show."""

import math
from functools import partial

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.graph import steps
from soundalike.graph.node import Node

BINS = 2048
VALUES = 2**22


class Overview:
    """The lowest and highest value of each column in bins of `factor` rows, so that no short event is lost."""

    def __init__(self, node: Node, start: float = 0.0) -> None:
        self.node = node
        self.start = start
        self.rows = 0
        self.factor = 1
        width = len(node.columns)
        bins = int(np.clip(VALUES // width, 2, BINS))
        bins -= bins % 2  # they are merged in pairs
        self._low = np.full((bins, width), np.inf, np.float32)
        self._high = np.full((bins, width), -np.inf, np.float32)

    def add(self, block: Block) -> None:
        if not len(block):
            return
        while self.rows + len(block) > self.factor * len(self._low):
            self._halve()
        first, begun = divmod(self.rows, self.factor)
        for bins, extreme in ((self._low, np.minimum), (self._high, np.maximum)):
            found = in_runs(extreme, block, self.factor, begun)
            touched = bins[first : first + len(found)]
            extreme(touched, found, out=touched)
        self.rows += len(block)

    def _halve(self) -> None:
        half = len(self._low) // 2
        for bins, extreme, unset in ((self._low, np.minimum, np.inf), (self._high, np.maximum, -np.inf)):
            bins[:half] = extreme(bins[::2], bins[1::2])
            bins[half:] = unset
        self.factor *= 2

    @property
    def low(self) -> Array:
        return self._low[: math.ceil(self.rows / self.factor)]

    @property
    def high(self) -> Array:
        return self._high[: len(self.low)]

    @property
    def edges(self) -> Array:
        """Where each bin begins and the last one ends: in seconds, or in rows for a feature of the whole clip."""
        rows = np.minimum(np.arange(len(self.low) + 1) * self.factor, self.rows)
        clock = self.node.clock
        if clock.period is None:
            return np.asarray(rows - 0.5)
        offset = 0 if _is_pooled(self.node) else 0.5
        row_seconds = float(clock.period / clock.rows)
        return np.asarray(self.start + (rows - offset) * row_seconds)


def in_runs(extreme: np.ufunc, rows: Array, length: int, begun: int = 0) -> Array:
    """The `extreme` of each run of `length` rows, the first of which lacks `begun`. `reduceat` is ten times slower."""
    head = min(-begun % length, len(rows))
    tail = len(rows) - (len(rows) - head) % length
    whole_runs = rows[head:tail].reshape(-1, length, rows.shape[1])
    runs = [rows[None, :head], whole_runs, rows[None, tail:]]
    return np.concatenate([extreme.reduce(each, axis=1) for each in runs if each.size])


def _is_pooled(node: Node) -> bool:
    """Whether rows start at their times, as stretches do, or are centred on them, as frames are."""
    pools = isinstance(node.start, partial) and node.start.func is steps.Pool and node.clock != node.inputs[0].clock
    return pools or any(map(_is_pooled, node.inputs))
