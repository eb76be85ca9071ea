"""Exact updates of one atom or one row of activations at a time, for the Euclidean cost (HALS)."""

from collections.abc import Iterator

from soundalike.dsp.devices import Tensor, namespace
from soundalike.dsp.nmf.cost import FLOOR, Cost


def coordinate_updates(
    frames: Tensor, activations: Tensor, patches: Tensor, cost: Cost, *, fixed: int = 0, unit: bool = False
) -> Iterator[None]:
    """As `multiplicative_updates`, for beta 2 and patches of one frame, where it converges far sooner.

    It is quickest when each atom's activations lie side by side in memory.
    """
    atoms, weights = patches[..., 0, :], activations.mT
    learns = atoms.shape[-2] > fixed
    over_weights, over_atoms = _Sweep(weights, 0, unit=False), _Sweep(atoms, fixed, unit=unit)
    matches = None
    while True:
        if learns or matches is None:
            matches = atoms @ frames.mT
            over_weights.weigh(atoms @ atoms.mT)
        slope = cost.slope(activations)
        over_weights(matches, slope.mT if cost.group_sparsity else slope)
        if learns:
            over_atoms.weigh(weights @ weights.mT)
            over_atoms(weights @ frames, cost.atom_sparsity)
        yield


class _Sweep:
    """Sets each of `rows` from `first` on to its best value, given the others. Its views are made only once."""

    def __init__(self, rows: Tensor, first: int, *, unit: bool) -> None:
        xp = self.xp = namespace(rows)
        self.rows, self.unit = rows, unit
        self.identity = xp.eye(rows.shape[-2], dtype=rows.dtype, device=rows.device)
        self.targets, self.overlaps = xp.empty_like(rows), rows[..., :1] * self.identity
        self.floor = xp.full_like(rows[..., :1, :], FLOOR)
        by_row = (xp.moveaxis(each[..., first:, None, :], -3, 0) for each in (rows, self.targets, self.overlaps))
        self.views = list(zip(*by_row, strict=True))

    def weigh(self, gram: Tensor) -> None:
        """Take in the products of the other factor with itself."""
        self.scale = 1 / ((gram * self.identity).sum(axis=-1)[..., None] + FLOOR)
        self.xp.multiply(gram * self.scale, 1 - self.identity, out=self.overlaps)

    def __call__(self, matches: Tensor, slope: Tensor) -> None:
        xp, rows, floor = self.xp, self.rows, self.floor
        xp.subtract(matches, slope, out=self.targets)
        self.targets *= self.scale
        for row, best, overlaps in self.views:
            best -= overlaps @ rows
            xp.maximum(best, floor, out=row)
            if self.unit:
                row /= xp.sqrt(xp.linalg.vecdot(row, row))[..., None]
