"""What the networks share. PyTorch is imported only when one of them runs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, torch_device
from soundalike.errors import require
from soundalike.extras import import_extra


@contextmanager
def seeded_torch(seed: int, device: str) -> Iterator[Any]:
    """PyTorch with its generators seeded, and put back afterwards."""
    place, torch = torch_device(device), import_extra("torch", "torch")
    with torch.random.fork_rng([] if place.type == "cpu" else [place], device_type=place.type), torch.enable_grad():
        (torch.default_generator if place.type == "cpu" else torch).manual_seed(seed)
        yield torch


def descend(
    network: Any,
    parameters: Iterable[Tensor],
    learn: Callable[[Tensor], Tensor],
    count: int,
    decay: float = 0.0,
) -> Array:
    """Run AdamW over shuffled batches of `count` examples, by the `epochs`, `batch_size` and `rate` of `network`.

    `learn` takes a batch's positions, sets each parameter's `grad` and gives a cost. Returns each epoch's mean cost.
    """
    network._require_counts("epochs", "batch_size")
    require(0 < network.rate <= 1, f"{type(network).__name__}: rate must be above 0 and at most 1, not {network.rate}")
    torch = import_extra("torch", "torch")
    optimiser = torch.optim.AdamW(parameters, lr=network.rate, weight_decay=decay, fused=True)
    costs = np.zeros(network.epochs)
    for epoch in range(network.epochs):
        optimiser.param_groups[0]["lr"] = network.rate * min(1, 2 * (1 - epoch / network.epochs))
        for batch in torch.randperm(count).split(network.batch_size):
            costs[epoch] += learn(batch).item() * len(batch) / count
            optimiser.step()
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
