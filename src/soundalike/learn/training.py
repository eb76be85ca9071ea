"""What the networks share: an optimiser for NumPy arrays or PyTorch tensors, and the check of their layers."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, like, namespace
from soundalike.errors import require
from soundalike.parallel import batches


class Adam:
    """AdamW with its usual constants (Loshchilov and Hutter 2019). PyTorch's own takes a second to import."""

    def __init__(self, parameters: Sequence[Tensor], decay: float) -> None:
        self.parameters, self.decay, self.steps = parameters, decay, 0
        ends = [0, *accumulate(prod(each.shape) for each in parameters)]
        self.parts = [slice(*pair) for pair in pairwise(ends)]
        self.mean, self.square = like(np.zeros((2, ends[-1])), parameters[0])

    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        """Move the parameters in place."""
        xp = namespace(self.mean)
        slope = xp.concatenate([each.reshape(-1) for each in gradients])
        self.steps += 1
        self.mean += 0.1 * (slope - self.mean)
        self.square += 0.001 * (slope * slope - self.square)
        correction = (1 - 0.999**self.steps) ** 0.5
        moves = self.mean / (xp.sqrt(self.square) + 1e-8 * correction)
        moves *= rate * correction / (1 - 0.9**self.steps)
        for parameter, part in zip(self.parameters, self.parts, strict=True):
            if self.decay:
                parameter *= 1 - rate * self.decay
            parameter -= moves[part].reshape(parameter.shape)


def descend(
    network: Any,
    optimiser: Adam,
    learn: Callable[[Array], tuple[Tensor, Sequence[Tensor]]],
    count: int,
    random: np.random.Generator,
) -> Array:
    """Step through shuffled batches of `count` examples, by the `epochs`, `batch_size` and `rate` of `network`.

    `learn` takes a batch's positions, and gives a cost and each parameter's gradient. Returns each epoch's mean cost.
    """
    network._require_counts("epochs", "batch_size")
    require(0 < network.rate <= 1, f"{type(network).__name__}: rate must be above 0 and at most 1, not {network.rate}")
    costs = np.zeros(network.epochs)
    for epoch in range(network.epochs):
        order, total = random.permutation(count), 0.0
        for some in batches(count, network.batch_size):
            cost, gradients = learn(order[some])
            optimiser.step(gradients, network.rate * min(1, 2 * (1 - epoch / network.epochs)))
            total += cost * (some.stop - some.start)
        costs[epoch] = float(total) / count  # reading it at each step would stall a GPU
        require(np.isfinite(costs[epoch]), f"{type(network).__name__}: training diverged; lower its rate")
    return costs


def layer_sizes(network: Any) -> list[int]:
    """The widths in `network.layers`, checked."""
    sizes = np.atleast_1d(network.layers)
    require(
        sizes.size and sizes.dtype.kind in "iu" and sizes.min() >= 1,
        f"{type(network).__name__}: layers must list one or more widths, such as (128, 32), not {network.layers!r}",
    )
    return [int(size) for size in sizes]
