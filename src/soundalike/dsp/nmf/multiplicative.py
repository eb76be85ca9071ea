"""Multiplicative updates, for any beta and for patches of any length."""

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


def bold_exponent(beta: float) -> float:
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
    rows, first_free = as_rows(patches), fixed * lags
    free = rows[..., first_free:, :]
    stretches = [(frames[..., tile, :], activations[..., tile, :]) for tile in tiles(frames, lags)]
    fit = Gradient(stretches[0][0], cost.beta)
    ones = xp.ones(max(count, bins), dtype=frames.dtype, device=frames.device)
    every_bin, every_frame = ones[:bins, None], ones[None, :count]
    # Whether each lag of a patch that starts at each frame still meets one.
    within = like(np.add.outer(np.arange(lags), np.arange(count)) < count, frames) if lags > 1 else None
    # NumPy compares with an array several times faster than with a scalar.
    floor, atom_floor = xp.full_like(stretches[0][1], FLOOR), FLOOR * ones[:bins]
    gain, loss = xp.empty_like(free), xp.empty_like(free)
    learns = free.shape[-2] > 0
    while True:
        row_sums = rows @ every_bin
        for position, (target, weights) in enumerate(stretches):
            pull, push = fit(target, delayed(weights, lags), rows)
            factor = correlate(pull, rows, lags)
            if push is not None:
                factor /= correlate(push, rows, lags) + cost.slope(weights)
            elif lags == 1:
                factor /= row_sums.mT + cost.slope(weights)
            else:
                factor /= (row_sums.reshape(patches.shape[:-1]) @ within).mT + cost.slope(weights)
            weights *= _power(factor, exponent)
            xp.maximum(weights, floor[..., : weights.shape[-2], :], out=weights)
            if learns:
                spread = delayed(weights, lags)
                for part, total in zip(fit(target, spread, rows), (gain, loss), strict=True):
                    if part is not None and position:
                        total += spread.mT[..., first_free:, :] @ part
                    elif part is not None:
                        xp.matmul(spread.mT[..., first_free:, :], part, out=total)
        if learns:
            use = loss
            if cost.beta == 1:
                use = (every_frame @ (activations if lags == 1 else spread)).mT[..., first_free:, :]
            if cost.atom_sparsity or lags > count:  # the end of a patch may never meet a frame
                use = use + (cost.atom_sparsity + FLOOR)
            if unit:
                _unit_update(free, gain, use, row_sums[..., first_free:, :], lags, exponent)
            else:
                gain /= use
                free *= _power(gain, exponent)
            xp.maximum(free, atom_floor, out=free)
        yield


def _power(factor: Tensor, exponent: float) -> Tensor:
    if exponent == 1.25:  # roots are far quicker than pow
        factor *= (factor**0.5) ** 0.5
    elif exponent != 1:
        factor **= exponent
    return factor


def _unit_update(rows: Tensor, gain: Tensor, use: Tensor, sums: Tensor, lags: int, exponent: float) -> None:
    # The factor is (gain + atoms <use, atoms>) / (use + atoms <gain, atoms>). Each side is divided
    # by its factor on atoms, which saves a pass and changes only a length that is reset below.
    xp = namespace(rows)
    along_gain = _over_patch(xp.linalg.vecdot(gain, rows)[..., None], lags)
    along_use = _over_patch(use * sums if use.shape[-1] == 1 else xp.linalg.vecdot(use, rows)[..., None], lags)
    gain *= 1 / along_use
    gain += rows
    if exponent == 1:  # in this order it needs no further array, which would not stay in cache
        gain *= rows
        rows += use / along_gain
        xp.divide(gain, rows, out=rows)
    else:
        gain /= rows + use / along_gain
        rows *= _power(gain, exponent)
    rows *= _over_patch(xp.linalg.vecdot(rows, rows)[..., None], lags) ** -0.5


def _over_patch(column: Tensor, lags: int) -> Tensor:
    """For each row of the patches, the sum of `column` over all rows of its patch."""
    if lags == 1:
        return column
    by_patch = column.reshape(*column.shape[:-2], -1, lags)
    return (by_patch.sum(axis=-1, keepdims=True) * namespace(column).ones_like(by_patch)).reshape(column.shape)


class Gradient:
    """The divergence's gradient in the model, as what pulls it up and what pushes it down (None for all ones)."""

    def __init__(self, tile: Tensor, beta: float) -> None:
        self.beta, self.xp = beta, namespace(tile)
        self.model, self.spare = self.xp.empty_like(tile), self.xp.empty_like(tile)

    def __call__(self, frames: Tensor, activations: Tensor, rows: Tensor) -> tuple[Tensor, Tensor | None]:
        xp, count = self.xp, frames.shape[-2]
        model = xp.matmul(activations, rows, out=self.model[..., :count, :])
        if self.beta == 1:
            return xp.divide(frames, model, out=model), None
        if self.beta == 2:
            return frames, model
        pull = xp.divide(frames, model, out=self.spare[..., :count, :])
        if self.beta == 0:
            xp.reciprocal(model, out=model)
        else:  # exp and log are vectorised on more processors than pow is
            xp.log(model, out=model)
            model *= self.beta - 1
            xp.exp(model, out=model)
        pull *= model
        return pull, model
