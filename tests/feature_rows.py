"""Feed chosen rows, not audio, to a feature."""

from fractions import Fraction

import numpy as np

from soundalike import features as F
from soundalike.graph import Clock
from soundalike.graph.recipe import Definition
from soundalike.graph.run import run_whole

ROW_RATE = 100


def _rows(*, width: int):
    """Each `width` samples as a row. Blocks must end with a row."""
    return F.audio().scan(
        lambda block, state, last: (block.reshape(-1, width), None),
        clock=Clock(Fraction(1, ROW_RATE)),
        columns=[f"x{i}" for i in range(width)],
    )


given_rows = Definition(_rows)


def apply(feature, rows, cuts=(), **options):
    """`feature` of `rows`, which come at `ROW_RATE` in blocks that end at `cuts`."""
    node = feature(given_rows(width=rows.shape[1]), **options)
    blocks = [block.ravel() for block in np.split(rows.astype(np.float32), sorted(cuts))]
    return run_whole([node], blocks, 22050)[0]
