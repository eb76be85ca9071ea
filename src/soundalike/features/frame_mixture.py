"""A scene as a Gaussian mixture over its frames (Cauchi et al. 2013, 2.1)."""

import numpy as np

from soundalike.dsp.clustering import fit_mixture
from soundalike.errors import require
from soundalike.graph import Block, Node, feature

FRAMES_PER_COMPONENT = 4
TOLERANCE = 1e-3


@feature(version=2)
def mixture(
    frames: Node, *, components: int = 10, variance_floor: float = 0.01, seed: int = 0, seconds: float | None = None
) -> Node:
    """Weight, means and variances of each component of a diagonal Gaussian mixture (Cauchi et al. 2013, eq. 1).

    `variance_floor` is added to every variance. A clip with too few distinct frames gets fewer components;
    the rows beyond them have weight 0.
    """
    require(1 <= components <= 1000, "components must be between 1 and 1,000")
    require(variance_floor > 0, "variance_floor must be above 0")
    require(0 <= seed < 2**32, "seed must be between 0 and 4,294,967,295")

    def compute(segment: Block) -> Block:
        count = min(max(1, len(segment) // FRAMES_PER_COMPONENT), components)
        fitted = fit_mixture(segment, count, variance_floor, TOLERANCE, seed)
        rows = np.resize(fitted, (components, len(columns)))
        rows[len(fitted) :, 0] = 0
        return rows

    columns = ["weight", *(f"{column}_{part}" for part in ("mean", "variance") for column in frames.columns)]
    return frames.pool(compute, seconds=seconds, rows=components, columns=columns)
