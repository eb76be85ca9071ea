"""Matching pursuit over Gabor atoms, after Chu et al. 2009."""

import numpy as np

from soundalike.arrays import Array

POSITIONS = 4
BATCH = 64
"""Windows whose correlations with every atom stay in cache."""


def gabor_atoms(size: int, frequencies: int) -> tuple[Array, Array, Array]:
    """Atoms of unit length, shaped (atoms, `size`), with each one's cycles per sample and scale in samples."""
    scale, position, cycles = (
        grid.reshape(-1, 1)
        for grid in np.meshgrid(
            2.0 ** np.arange(1, size.bit_length()),
            np.arange(POSITIONS) * (size // POSITIONS),
            0.5 * (np.arange(1, frequencies + 1) / frequencies) ** 2.6,
            indexing="ij",
        )
    )
    offset = np.arange(size) - position
    atoms = np.exp(-np.pi * (offset / scale) ** 2) * np.cos(2 * np.pi * cycles * offset)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    atoms[np.abs(atoms) < 1e-12] = 0  # their products would be subnormal, which is slow
    return atoms.astype(np.float32), cycles.ravel(), scale.ravel()


def pursue(windows: Array, atoms: Array, overlaps: Array, count: int) -> tuple[Array, Array]:
    """The first `count` atoms chosen for each window and their coefficients, both shaped (windows, count).

    `overlaps` is `atoms @ atoms.T`, through which the residual's correlations are updated without a product.
    """
    chosen, coefficients = np.empty((len(windows), count), np.intp), np.empty((len(windows), count), np.float32)
    for start in range(0, len(windows), BATCH):
        batch = slice(start, start + BATCH)
        correlations = windows[batch] @ atoms.T
        scratch, rows = np.empty_like(correlations), np.arange(len(correlations))
        for step in range(count):
            best = chosen[batch, step] = np.abs(correlations, out=scratch).argmax(axis=1)
            coefficients[batch, step] = correlations[rows, best]
            if step + 1 < count:
                np.take(overlaps, best, axis=0, out=scratch, mode="clip")
                scratch *= coefficients[batch, step, None]
                correlations -= scratch
    return chosen, coefficients
