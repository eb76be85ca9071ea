"""Matching pursuit (Mallat and Zhang 1993) over Gabor atoms, after Chu et al. 2009."""

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

POSITIONS = 4
BATCH = 64
"""Windows whose correlations with every atom stay in cache."""


def gabor_atoms(size: int, frequencies: int) -> tuple[Array, Array, Array]:
    """Atoms of unit length, shaped (atoms, `size`), with each one's cycles per sample and scale in samples."""
    all_scales = 2.0 ** np.arange(1, size.bit_length())
    all_positions = np.arange(POSITIONS) * (size // POSITIONS)
    all_cycles = 0.5 * (np.arange(1, frequencies + 1) / frequencies) ** 2.6
    grids = np.meshgrid(all_scales, all_positions, all_cycles, indexing="ij")
    scale, position, cycles = np.reshape(grids, (3, -1, 1))
    offset = np.arange(size) - position
    envelopes = np.exp(-np.pi * (offset / scale) ** 2)
    atoms = envelopes * np.cos(2 * np.pi * cycles * offset)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    atoms[np.abs(atoms) < 1e-12] = 0  # their products would be subnormal, which is slow
    return atoms.astype(np.float32), cycles.ravel(), scale.ravel()


def pursue(windows: Array, atoms: Array, overlaps: Array, count: int) -> tuple[Array, Array]:
    """The first `count` atoms chosen for each window and their coefficients, both shaped (windows, count).

    `overlaps` is `atoms @ atoms.T`, through which the residual's correlations are updated without a product.
    """
    chosen = np.empty((len(windows), count), np.intp)
    coefficients = np.empty((len(windows), count), np.float32)
    for batch in batches(len(windows), BATCH):
        correlations = windows[batch] @ atoms.T
        scratch = np.empty_like(correlations)
        rows = np.arange(len(correlations))
        for step in range(count):
            best = chosen[batch, step] = np.abs(correlations, out=scratch).argmax(axis=1)
            coefficients[batch, step] = correlations[rows, best]
            if step + 1 < count:
                np.take(overlaps, best, axis=0, out=scratch, mode="clip")
                scratch *= coefficients[batch, step, None]
                correlations -= scratch
    return chosen, coefficients
