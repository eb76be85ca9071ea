"""Exact updates of one atom or one row of activations at a time, for the Euclidean cost.

This is hierarchical alternating least squares (Cichocki and Phan 2009).
"""

from collections.abc import Iterator

from soundalike.dsp.devices import Tensor, namespace
from soundalike.dsp.nmf.cost import FLOOR, Cost


def coordinate_updates(
    frames: Tensor, activations: Tensor, patches: Tensor, cost: Cost, *, fixed: int = 0, unit: bool = False
) -> Iterator[None]:
    """As `multiplicative_updates`, for beta 2 and patches of one frame, where it converges far sooner.

    It is quickest when each atom's activations lie side by side in memory.
    """
    atoms = patches[..., 0, :]
    weights = activations.mT
    learns = atoms.shape[-2] > fixed
    over_weights = _Sweep(weights, 0, unit=False)
    over_atoms = _Sweep(atoms, fixed, unit=unit)
    correlations = None
    while True:
        if learns or correlations is None:
            correlations = atoms @ frames.mT
            over_weights.set_gram(atoms @ atoms.mT)
        slope = cost.slope(activations)
        over_weights(correlations, slope.mT if cost.group_sparsity else slope)
        if learns:
            over_atoms.set_gram(weights @ weights.mT)
            over_atoms(weights @ frames, cost.atom_sparsity)
        yield


class _Sweep:
    """Sets each of `rows` from `first` on to its best value, given the others. Its views are made only once."""

    def __init__(self, rows: Tensor, first: int, *, unit: bool) -> None:
        xp = self.xp = namespace(rows)
        self.rows = rows
        self.unit = unit
        self.identity = xp.eye(rows.shape[-2], dtype=rows.dtype, device=rows.device)
        self.targets = xp.empty_like(rows)
        self.overlaps = rows[..., :1] * self.identity
        self.floor = xp.full_like(rows[..., :1, :], FLOOR)
        arrays = rows, self.targets, self.overlaps
        by_row = (xp.moveaxis(each[..., first:, None, :], -3, 0) for each in arrays)
        self.views = list(zip(*by_row, strict=True))

    def set_gram(self, gram: Tensor) -> None:
        """Take in the products of the other factor with itself."""
        diagonal = (gram * self.identity).sum(axis=-1)
        self.scale = 1 / (diagonal[..., None] + FLOOR)
        self.xp.multiply(gram * self.scale, 1 - self.identity, out=self.overlaps)

    def __call__(self, correlations: Tensor, slope: Tensor) -> None:
        xp = self.xp
        rows = self.rows
        floor = self.floor
        xp.subtract(correlations, slope, out=self.targets)
        self.targets *= self.scale
        for row, best, overlaps in self.views:
            best -= overlaps @ rows
            xp.maximum(best, floor, out=row)
            if self.unit:
                row /= xp.sqrt(xp.linalg.vecdot(row, row))[..., None]
