"""Sparsity by proximal gradient steps with momentum (Beck and Teboulle 2009)."""

from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches


def accelerated(step: Callable[[Array], Array], start: Array) -> Iterator[Array]:
    """The iterates of a proximal gradient `step`, each taken from a point beyond the last."""
    current = ahead = start
    for iteration in count():
        current, earlier = step(ahead), current
        ahead = current - earlier
        ahead *= iteration / (iteration + 3)
        ahead += current
        yield current


def lasso(rows: Array, atoms: Array, sparsity: float, iterations: int = 100) -> Array:
    """For each row, the activations that lower |row - activations @ atoms|^2 / 2 + `sparsity` x sum |activations|."""
    gram = atoms @ atoms.T
    rate = 1 / (float(np.linalg.eigvalsh(gram)[-1]) or 1)
    keep = np.eye(len(atoms), dtype=atoms.dtype) - rate * gram

    def solve(matches: Array) -> Array:
        def step(activations: Array) -> Array:
            moved: Array = activations @ keep
            moved += matches
            moved -= moved.clip(-rate * sparsity, rate * sparsity)
            return moved

        return next(islice(accelerated(step, np.zeros_like(matches)), iterations - 1, None))

    return np.concatenate([solve(rate * rows[some] @ atoms.T) for some in batches(len(rows), 2**15 // len(atoms))])
