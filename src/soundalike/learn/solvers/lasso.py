"""Sparsity by proximal gradient steps with momentum (Beck and Teboulle 2009)."""

from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

BATCH = 256

FORGETTING = 4
"""A batch counts as its place in the sequence to this power, since early ones meet poor atoms."""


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


def learn_atoms(rows: Array, rank: int, sparsity: float, epochs: int, seed: int) -> Array:
    """Atoms of at most unit length that suit the lasso, learnt from a batch of rows at a time (Mairal et al. 2010)."""
    random = np.random.default_rng(seed)
    atoms: Array = (random.choice(rows, rank) + 0.1 * random.standard_normal((rank, rows.shape[1]))).astype(rows.dtype)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    gram, matches, seen = np.zeros((rank, rank), rows.dtype), np.zeros_like(atoms), 0
    for _ in range(epochs):
        order = random.permutation(len(rows))
        for some in batches(len(rows), BATCH):
            batch = rows[order[some]]
            activations = lasso(batch, atoms, sparsity, iterations=30)  # rough ones serve for learning
            seen += len(batch)
            kept = (1 - len(batch) / seen) ** FORGETTING
            gram, matches = kept * gram + activations.T @ activations, kept * matches + activations.T @ batch
            for atom, overlaps, match, use in zip(atoms, gram, matches, gram.diagonal().tolist(), strict=True):
                if use > 1e-6:
                    atom += (match - overlaps @ atoms) / use
                else:
                    atom[:] = random.choice(batch) + 0.01 * random.standard_normal(len(atom))
                atom /= max(1, np.sqrt(atom @ atom))
    return atoms
