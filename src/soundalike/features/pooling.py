"""Temporal integration (Serizel et al. 2017, 6)."""

from typing import Literal

import numpy as np

from soundalike.errors import require
from soundalike.graph import Block, Node, feature


@feature
def statistics(
    frames: Node,
    *,
    measures: tuple[Literal["mean", "std"], ...] = ("mean", "std"),
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Statistics of each column over stretches of `seconds`, or the whole clip (Serizel et al. 2017, 6.1)."""
    require(measures, "measures must name at least one statistic")

    def compute(segment: Block) -> Block:
        return np.concatenate([getattr(segment, measure)(axis=0, dtype=np.float64) for measure in measures])

    columns = [f"{column}_{measure}" for measure in measures for column in frames.columns]
    return frames.pool(compute, seconds=seconds, hop=hop, columns=columns, unit=frames.unit)
