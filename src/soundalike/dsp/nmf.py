"""Non-negative matrix factorisation: frames (time, bins) ~ activations (time, rank) @ atoms (rank, bins)."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from soundalike.arrays import Array
from soundalike.parallel import batches

FLOOR = 1e-12
"""Least value of a factor, for frames of mean 1. It keeps the model from zero and products from denormals."""

TILE = 2**17
"""Values of the spectrogram that are updated together, so that they and their model stay in cache."""


def random_start(frames: int, bins: int, rank: int, seed: int) -> tuple[Array, Array]:
    """Half-normal activations and unit-length atoms. The atoms do not depend on `frames`."""
    # Every segment starts alike, so the numbers are drawn once, with room for the next power of two of frames.
    atoms, activations = _drawn(1 << frames.bit_length(), bins, rank, seed)
    return activations[:frames].copy(), atoms.copy()


@lru_cache(maxsize=8)
def _drawn(frames: int, bins: int, rank: int, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    atoms = np.abs(random.standard_normal((rank, bins), dtype=np.float32)) + FLOOR
    activations = np.abs(random.standard_normal((frames, rank), dtype=np.float32)) + FLOOR
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True), activations


def sparse_kl_updates(frames: Array, activations: Array, atoms: Array, sparsity: float) -> Iterator[None]:
    """Lower KL(frames | model) + `sparsity` x sum(activations) in place, yielding after each iteration.

    Atoms keep unit Euclidean length; otherwise the penalty would only move scale into them.
    """
    count, bins = frames.shape
    tiles = batches(count, math.ceil(count / math.ceil(frames.size / TILE)))
    scratch = np.empty((tiles[0].stop, bins), frames.dtype)
    gain, part = np.empty_like(atoms), np.empty_like(atoms)
    every_bin, every_frame = np.ones(bins, frames.dtype), np.ones(count, frames.dtype)
    while True:
        atom_sums = atoms @ every_bin
        shrink = 1 / (atom_sums + sparsity)
        for tile in tiles:
            target, weights = frames[tile], activations[tile]
            ratio = scratch[: len(target)]
            np.divide(target, np.matmul(weights, atoms, out=ratio), out=ratio)
            weights *= ratio @ atoms.T
            weights *= shrink
            np.maximum(weights, FLOOR, out=weights)
            np.divide(target, np.matmul(weights, atoms, out=ratio), out=ratio)
            np.matmul(weights.T, ratio, out=part if tile.start else gain)
            if tile.start:
                gain += part
        use = every_frame @ activations
        # The update is (gain + atoms use atom_sums) / (use + atoms along_atoms). Each side is divided
        # by its factor on atoms, which saves a pass and changes only a length that is reset below.
        along_atoms = np.vecdot(gain, atoms)
        gain *= (1 / (use * atom_sums))[:, None]
        gain += atoms
        np.add(atoms, (use / along_atoms)[:, None], out=part)
        gain /= part
        atoms *= gain
        atoms *= (1 / np.sqrt(np.vecdot(atoms, atoms)))[:, None]
        np.maximum(atoms, FLOOR, out=atoms)
        yield


def hoyer_sparseness(activations: Array) -> Array:
    """For each column: 0 if it is constant, 1 if it has a single non-zero value (Hoyer 2004)."""
    root = np.sqrt(len(activations))
    ratio = activations.sum(axis=0, dtype=np.float64) / np.linalg.norm(activations.astype(np.float64), axis=0)
    return np.asarray(np.clip((root - ratio) / max(root - 1, FLOOR), 0, 1))
