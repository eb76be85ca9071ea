"""What the networks share: the loop over epochs and batches, and the check of their layers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor
from soundalike.errors import require
from soundalike.parallel import batches


def descend(network: Any, step: Callable[[Array, float], Tensor], count: int, random: np.random.Generator) -> Array:
    """Step through shuffled batches of `count` examples, by the `epochs`, `batch_size` and `rate` of `network`.

    `step` learns from a batch's positions at a rate, and gives its cost. Returns each epoch's mean cost.
    """
    network._require_counts("epochs", "batch_size")
    name = type(network).__name__
    require(0 < network.rate <= 1, f"{name}: rate must be above 0 and at most 1, not {network.rate}")
    costs = np.zeros(network.epochs)
    for epoch in range(network.epochs):
        remaining = 1 - epoch / network.epochs
        rate = network.rate * min(1, 2 * remaining)  # steady for the first half, and then falling
        order = random.permutation(count)
        total = 0.0
        for some in batches(count, network.batch_size):
            batch = order[some]
            total += step(batch, rate) * len(batch)
        costs[epoch] = float(total) / count  # reading it at each step would stall a GPU
        require(np.isfinite(costs[epoch]), f"{name}: training diverged; lower its rate")
    return costs


def layer_sizes(network: Any) -> list[int]:
    """The widths in `network.layers`, checked."""
    sizes = np.atleast_1d(network.layers)
    require(
        sizes.size and sizes.dtype.kind in "iu" and sizes.min() >= 1,
        f"{type(network).__name__}: layers must list one or more widths, such as (128, 32), not {network.layers!r}",
    )
    return [int(size) for size in sizes]
