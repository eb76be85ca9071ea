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
    rows, free, first_free = as_rows(patches), patches[..., fixed:, :, :], fixed * lags
    stretches = tiles(frames, lags)
    fit = Gradient(frames[..., stretches[0], :], cost.beta)
    every_bin, every_frame = like(np.ones(bins), frames), like(np.ones(count), frames)
    floor = xp.full_like(activations[..., stretches[0], :], FLOOR)  # NumPy compares arrays faster than scalars
    gain, loss, scratch, atom_floor = (xp.full_like(rows[..., first_free:, :], FLOOR) for _ in range(4))
    learns = free.shape[-3] > 0
    while True:
        row_sums = (rows @ every_bin)[..., None]
        for tile in stretches:
            target, weights = frames[..., tile, :], activations[..., tile, :]
            pull, push = fit(target, delayed(weights, lags), rows)
            factor = correlate(pull, rows, lags)
            if push is not None:
                factor /= correlate(push, rows, lags) + cost.slope(weights)
            elif lags == 1:
                factor /= row_sums.mT + cost.slope(weights)
            else:
                factor /= correlate(xp.ones_like(target[..., :1]), row_sums, lags) + cost.slope(weights)
            weights *= _power(factor, exponent)
            xp.maximum(weights, floor[..., : tile.stop - tile.start, :], out=weights)
            if learns:
                spread = delayed(weights, lags)
                for part, total in zip(fit(target, spread, rows), (gain, loss), strict=True):
                    if part is not None and tile.start:
                        total += xp.matmul(spread[..., first_free:].mT, part, out=scratch)
                    elif part is not None:
                        xp.matmul(spread[..., first_free:].mT, part, out=total)
        if learns:
            use = loss
            if cost.beta == 1:
                use = (every_frame @ (activations if lags == 1 else spread))[..., first_free:, None]
            if cost.atom_sparsity or lags > count:  # the end of a patch may never meet a frame
                use = use + (cost.atom_sparsity + FLOOR)
            if unit:
                _unit_update(free, gain, use, row_sums[..., first_free:, :], scratch, exponent)
            else:
                gain /= use
                free *= _power(gain, exponent).reshape(free.shape)
            xp.maximum(free, atom_floor.reshape(free.shape), out=free)
        yield


def _power(factor: Tensor, exponent: float) -> Tensor:
    if exponent == 1.25:  # roots are far quicker than pow
        factor *= (factor**0.5) ** 0.5
    elif exponent != 1:
        factor **= exponent
    return factor


def _unit_update(patches: Tensor, gain: Tensor, use: Tensor, sums: Tensor, scratch: Tensor, exponent: float) -> None:
    # The factor is (gain + atoms <use, atoms>) / (use + atoms <gain, atoms>). Each side is divided
    # by its factor on atoms, which saves a pass and changes only a length that is reset below.
    xp = namespace(patches)
    flat = (*patches.shape[:-2], -1)
    atoms, gain, use = patches.reshape(flat), gain.reshape(flat), use.reshape(flat)
    along_gain = xp.linalg.vecdot(gain, atoms)[..., None]
    along_use = xp.linalg.vecdot(use, atoms if use.shape == atoms.shape else sums.reshape(flat))[..., None]
    gain *= 1 / along_use
    gain += atoms
    xp.add(patches, (use / along_gain).reshape(*patches.shape[:-1], -1), out=scratch.reshape(patches.shape))
    gain /= scratch.reshape(flat)
    atoms *= _power(gain, exponent)
    atoms *= 1 / xp.sqrt(xp.linalg.vecdot(atoms, atoms))[..., None]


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
