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
    matches = None
    while True:
        if learns or matches is None:
            matches = atoms @ frames.mT
        slope = cost.slope(activations)
        _sweep(weights, atoms @ atoms.mT, matches - (slope.mT if cost.group_sparsity else slope), 0, False)
        if learns:
            _sweep(atoms, weights @ weights.mT, weights @ frames - cost.atom_sparsity, fixed, unit)
        yield


def _sweep(rows: Tensor, gram: Tensor, matches: Tensor, first: int, unit: bool) -> None:
    """Set each of `rows` from `first` on to its best value, given the others."""
    xp = namespace(rows)
    rank = gram.shape[-1]
    identity = xp.eye(rank, dtype=rows.dtype, device=rows.device)
    scale = 1 / ((gram * identity).sum(axis=-1)[..., None] + FLOOR)
    others = gram * scale * (1 - identity)
    matches *= scale
    floor = xp.full_like(rows[..., :1, :], FLOOR)
    by_row = (xp.moveaxis(each[..., first:, None, :], -3, 0) for each in (rows, matches, others))
    for row, best, overlaps in zip(*by_row, strict=True):
        best -= overlaps @ rows
        xp.maximum(best, floor, out=row)
        if unit:
            row /= xp.sqrt(xp.linalg.vecdot(row, row))[..., None]
