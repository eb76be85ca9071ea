"""Multiplicative updates, for any beta and for patches of any length (Lee and Seung 2001; Fevotte and Idier 2011).

Each value is multiplied by the negative part of the cost's gradient over its positive part.
"""

from collections.abc import Iterator

import numpy as np

from soundalike.dsp.devices import Tensor, like, namespace
from soundalike.dsp.nmf.cost import FLOOR, Cost, tiles
from soundalike.dsp.nmf.lags import as_rows, correlate, delayed


def sparse_kl_updates(frames: Tensor, activations: Tensor, atoms: Tensor, sparsity: float) -> Iterator[None]:
    """Lower KL(frames | model) + `sparsity` x sum(activations) in place, yielding after each iteration.

    Atoms keep unit Euclidean length; otherwise the penalty would only move scale into them.
    """
    return multiplicative_updates(frames, activations, atoms[..., None, :], Cost(sparsity=sparsity), unit=True)


def update_exponent(beta: float) -> float:
    """The power to which an update's factor is raised.

    1 lowers any divergence of beta 0 to 2 (Fevotte and Idier 2011). KL stays stable a little beyond, and gains by it.
    """
    return 1.25 if beta == 1 else 1 / max(1, beta - 1)


def multiplicative_updates(
    frames: Tensor,
    activations: Tensor,
    patches: Tensor,
    cost: Cost,
    *,
    fixed: int = 0,
    unit: bool = False,
    exponent: float = 1.0,
) -> Iterator[None]:
    """Lower `cost` in place, yielding after each iteration.

    The first `fixed` patches stay as they are. With `unit`, the others keep unit Euclidean length.
    """
    xp = namespace(frames)
    count, bins = frames.shape[-2:]
    lags = patches.shape[-2]
    rows = as_rows(patches)
    first_free = fixed * lags
    free = rows[..., first_free:, :]
    learns = free.shape[-2] > 0
    stretches = tiles(frames, lags)
    gradient = Gradient(frames[..., stretches[0], :], cost.beta)
    ones = xp.ones(max(count, bins), dtype=frames.dtype, device=frames.device)
    # NumPy compares with an array several times faster than with a scalar.
    floor = xp.full_like(activations[..., stretches[0], :], FLOOR)
    atom_floor = FLOOR * ones[:bins]
    numerator = xp.empty_like(free)
    denominator = xp.empty_like(free)
    if lags > 1:  # whether each lag of a patch that starts at each frame still meets one
        within = like(np.add.outer(np.arange(lags), np.arange(count)) < count, frames)

    def update_activations(target: Tensor, weights: Tensor, row_sums: Tensor) -> None:
        negative, positive = gradient(target, delayed(weights, lags), rows)
        if positive is not None:
            below = correlate(positive, rows, lags)
        elif lags == 1:
            below = row_sums.mT
        else:
            below = (row_sums.reshape(patches.shape[:-1]) @ within).mT
        factor = correlate(negative, rows, lags)
        factor /= below + cost.slope(weights)
        weights *= _power(factor, exponent)
        xp.maximum(weights, floor[..., : weights.shape[-2], :], out=weights)

    def gather_for_atoms(target: Tensor, lagged: Tensor, is_first: bool) -> None:
        of_free = lagged.mT[..., first_free:, :]
        for part, total in zip(gradient(target, lagged, rows), (numerator, denominator), strict=True):
            if part is not None and is_first:
                xp.matmul(of_free, part, out=total)
            elif part is not None:
                total += of_free @ part

    def update_atoms(lagged: Tensor, row_sums: Tensor) -> None:
        below = denominator
        if cost.beta == 1:
            below = (ones[None, :count] @ lagged).mT[..., first_free:, :]
        if cost.atom_sparsity or lags > count:  # the end of a patch may never meet a frame
            below = below + (cost.atom_sparsity + FLOOR)
        if unit:
            _unit_update(free, numerator, below, row_sums[..., first_free:, :], lags, exponent)
        else:
            factor = xp.divide(numerator, below, out=numerator)
            xp.multiply(free, _power(factor, exponent), out=free)
        xp.maximum(free, atom_floor, out=free)

    while True:
        row_sums = rows @ ones[:bins, None]
        for stretch in stretches:
            target = frames[..., stretch, :]
            weights = activations[..., stretch, :]
            update_activations(target, weights, row_sums)
            if learns:
                lagged = delayed(weights, lags)
                gather_for_atoms(target, lagged, is_first=stretch.start == 0)
        if learns:
            update_atoms(activations if lags == 1 else lagged, row_sums)  # with lags, there is one stretch
        yield


def _power(factor: Tensor, exponent: float) -> Tensor:
    if exponent == 1.25:  # roots are far quicker than pow
        factor *= (factor**0.5) ** 0.5
    elif exponent != 1:
        factor **= exponent
    return factor


def _unit_update(rows: Tensor, above: Tensor, below: Tensor, sums: Tensor, lags: int, exponent: float) -> None:
    """The update for atoms of unit length (Eggert and Körner 2004). `above` serves as scratch."""
    # The factor is (above + atoms <below, atoms>) / (below + atoms <above, atoms>). Each side is divided
    # by its factor on atoms, which saves a pass and changes only a length that is reset at the end.
    xp = namespace(rows)

    def along_rows(values: Tensor) -> Tensor:
        return _over_patch(xp.linalg.vecdot(values, rows)[..., None], lags)

    along_above = along_rows(above)
    along_below = _over_patch(below * sums, lags) if below.shape[-1] == 1 else along_rows(below)
    above *= 1 / along_below
    above += rows
    if exponent == 1:  # in this order it needs no further array, which would not stay in cache
        above *= rows
        rows += below / along_above
        xp.divide(above, rows, out=rows)
    else:
        above /= rows + below / along_above
        rows *= _power(above, exponent)
    rows *= along_rows(rows) ** -0.5


def _over_patch(column: Tensor, lags: int) -> Tensor:
    """For each row of the patches, the sum of `column` over all rows of its patch."""
    if lags == 1:
        return column
    by_patch = column.reshape(*column.shape[:-2], -1, lags)
    sums = by_patch.sum(axis=-1, keepdims=True)
    return (sums * namespace(column).ones_like(by_patch)).reshape(column.shape)


class Gradient:
    """The divergence's gradient in the model, as its negative part and its positive part (None for all ones)."""

    def __init__(self, tile: Tensor, beta: float) -> None:
        self.beta = beta
        self.xp = namespace(tile)
        self.model = self.xp.empty_like(tile)
        self.spare = self.xp.empty_like(tile)

    def __call__(self, frames: Tensor, activations: Tensor, rows: Tensor) -> tuple[Tensor, Tensor | None]:
        xp = self.xp
        count = frames.shape[-2]
        model = xp.matmul(activations, rows, out=self.model[..., :count, :])
        if self.beta == 1:
            return xp.divide(frames, model, out=model), None
        if self.beta == 2:
            return frames, model
        negative = xp.divide(frames, model, out=self.spare[..., :count, :])
        if self.beta == 0:
            xp.reciprocal(model, out=model)
        else:  # exp and log are vectorised on more processors than pow is
            xp.log(model, out=model)
            model *= self.beta - 1
            xp.exp(model, out=model)
        negative *= model
        return negative, model
