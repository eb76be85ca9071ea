"""Computed rows of a feature, with their axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.graph.node import Node


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`values` is (time, columns) in float32, starting at row `first` of the whole recording."""

    node: Node
    values: Block
    first: int = 0

    @property
    def times(self) -> Array:
        """Each row's time in seconds: a frame's centre, or a pooled stretch's start."""
        return self.node.clock.times(self.first, len(self.values))

    @property
    def columns(self) -> list[str]:
        return list(self.node.columns)

    @property
    def frequencies(self) -> Array | None:
        """Each column's frequency in Hz, where columns are frequencies."""
        return self.node.centres

    @property
    def unit(self) -> str:
        return self.node.unit

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<{self.node.name}: {len(self.values)} rows x {len(self.node.columns)} columns>"
