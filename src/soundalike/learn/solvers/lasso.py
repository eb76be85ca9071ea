"""Sparsity by proximal gradient steps with momentum (Beck and Teboulle 2009).

scikit-learn solves the lasso a row at a time. On spectral frames that takes ten times as long, and learning atoms
twenty times, which would turn the seconds that a cross-validation takes into most of a minute.
"""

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
        previous = current
        current = step(ahead)
        momentum = iteration / (iteration + 3)
        ahead = current + momentum * (current - previous)
        yield current


def lasso(rows: Array, atoms: Array, sparsity: float, iterations: int = 100) -> Array:
    """For each row, the activations that lower |row - activations @ atoms|^2 / 2 + `sparsity` x sum |activations|."""
    gram = atoms @ atoms.T
    lipschitz = float(np.linalg.eigvalsh(gram)[-1]) or 1
    threshold = sparsity / lipschitz
    descent = np.eye(len(atoms), dtype=atoms.dtype) - gram / lipschitz

    def solve(batch: Array) -> Array:
        correlations = batch @ atoms.T / lipschitz

        def proximal_step(activations: Array) -> Array:
            moved = activations @ descent + correlations
            return np.asarray(moved - moved.clip(-threshold, threshold))

        iterates = accelerated(proximal_step, np.zeros_like(correlations))
        return next(islice(iterates, iterations - 1, None))

    return np.concatenate([solve(rows[some]) for some in batches(len(rows), 2**15 // len(atoms))])


def learn_atoms(rows: Array, rank: int, sparsity: float, epochs: int, seed: int) -> Array:
    """Atoms of at most unit length that suit the lasso, learnt from a batch of rows at a time (Mairal et al. 2010)."""
    random = np.random.default_rng(seed)
    examples = random.choice(rows, rank)
    atoms: Array = (examples + 0.1 * random.standard_normal(examples.shape)).astype(rows.dtype)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    gram = np.zeros((rank, rank), rows.dtype)
    correlations = np.zeros_like(atoms)
    seen = 0
    for _ in range(epochs):
        order = random.permutation(len(rows))
        for some in batches(len(rows), BATCH):
            batch = rows[order[some]]
            activations = lasso(batch, atoms, sparsity, iterations=30)  # rough ones serve for learning
            seen += len(batch)
            kept = (1 - len(batch) / seen) ** FORGETTING
            gram = kept * gram + activations.T @ activations
            correlations = kept * correlations + activations.T @ batch
            for number, atom in enumerate(atoms):
                use = gram[number, number]
                if use > 1e-6:
                    atom += (correlations[number] - gram[number] @ atoms) / use
                else:  # an unused atom starts again
                    atom[:] = random.choice(batch) + 0.01 * random.standard_normal(len(atom))
                atom /= max(1, np.sqrt(atom @ atom))
    return atoms
