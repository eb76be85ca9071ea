"""What a factorisation lowers (Serizel et al. 2017, eq. 15)."""

import math
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, like, namespace, to_numpy
from soundalike.dsp.nmf.lags import reconstruct
from soundalike.errors import require
from soundalike.parallel import batches

FLOOR = 1e-12
"""Least value of a factor, for frames of mean 1. It keeps the model from zero and products from denormals."""

TILE = 2**18
"""Values of the spectrogram that are updated together, so that they and their model stay in cache."""


@dataclass(frozen=True)
class Cost:
    """The beta-divergence of the model from the frames, plus penalties. The frames count as having a mean of 1."""

    beta: float = 1.0
    """0 is Itakura-Saito, 1 is Kullback-Leibler, and 2 is half the squared Euclidean distance."""
    sparsity: float = 0.0
    """Weighs the sum of the activations."""
    group_sparsity: float = 0.0
    """Weighs the root of each group's total activation in each frame, which switches whole groups off."""
    groups: tuple[int, ...] = ()
    """The group of each atom."""
    atom_sparsity: float = 0.0
    """Weighs the sum of the atoms that are learnt."""

    def __post_init__(self) -> None:
        require(0 <= self.beta <= 3, f"beta must be between 0 and 3, not {self.beta}")
        for name in ("sparsity", "group_sparsity", "atom_sparsity"):
            require(0 <= getattr(self, name) < math.inf, f"{name} must be 0 or more, not {getattr(self, name)}")
        require(self.groups or not self.group_sparsity, "group_sparsity needs groups: the group of each atom")

    @property
    def is_penalised(self) -> bool:
        return bool(self.sparsity or self.group_sparsity or self.atom_sparsity)

    def slope(self, activations: Tensor) -> Tensor:
        """The gradient of the penalties on `activations`. They are concave, so their tangent lies above them."""
        if not self.group_sparsity:
            return self.sparsity
        members = self._members(activations)
        return self.sparsity + (self.group_sparsity / 2 / (activations @ members) ** 0.5) @ members.mT

    def total(self, frames: Tensor, activations: Tensor, patches: Tensor, fixed: int = 0) -> Array:
        """The cost of each segment of a batch. `frames` must be above 0."""
        total: Array = np.zeros(frames.shape[:-2])
        for tile in tiles(frames, patches.shape[-2]):
            model = reconstruct(activations[..., tile, :], patches)
            total += _sum(_divergences(frames[..., tile, :], model, self.beta))
        if self.sparsity:
            total += self.sparsity * _sum(activations)
        if self.group_sparsity:
            total += self.group_sparsity * _sum((activations @ self._members(activations)) ** 0.5)
        if self.atom_sparsity:
            total += self.atom_sparsity * _sum(patches[..., fixed:, :, :].sum(axis=-1))
        return total

    def _members(self, activations: Tensor) -> Tensor:
        return like(np.equal.outer(self.groups, sorted(set(self.groups))), activations)


def tiles(frames: Tensor, lags: int) -> list[slice]:
    """Stretches of time that stay in cache. Patches reach across any cut, and PyTorch prefers large calls."""
    count, bins = frames.shape[-2:]
    if lags > 1 or namespace(frames) is not np:
        return [slice(0, count)]
    parts = math.ceil(count * bins / TILE)
    return batches(count, math.ceil(count / parts))


def _divergences(frames: Tensor, model: Tensor, beta: float) -> Tensor:
    xp = namespace(frames)
    if beta == 2:
        model -= frames
        return model * model / 2
    ratio = frames / model
    if beta == 1:
        return frames * xp.log(ratio) + (model - frames)
    if beta == 0:
        return (ratio - 1) - xp.log(ratio)
    power = model**beta
    return (frames**beta - power * (beta * ratio + (1 - beta))) / (beta * (beta - 1))


def _sum(values: Tensor) -> Array:
    return np.asarray(to_numpy(values.sum(axis=-1)).sum(axis=-1, dtype=np.float64))


def hoyer_sparseness(activations: Array) -> Array:
    """For each column: 0 if it is constant, 1 if it has a single non-zero value (Hoyer 2004)."""
    root = np.sqrt(len(activations))
    ratio = activations.sum(axis=0, dtype=np.float64) / np.linalg.norm(activations.astype(np.float64), axis=0)
    return np.asarray(np.clip((root - ratio) / max(root - 1, FLOOR), 0, 1))
