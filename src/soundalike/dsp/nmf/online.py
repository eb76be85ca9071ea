"""Learn atoms from one batch of frames at a time (Lefevre et al. 2011)."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.nmf.cost import FLOOR, Cost
from soundalike.dsp.nmf.multiplicative import Gradient
from soundalike.dsp.nmf.solver import activations_of, scaled

ITERATIONS = 10
LEAST = 1e-4
"""No value of an atom falls below this, so that a sound which first comes late can still be learnt."""


def online_update(frames: Array, atoms: Array, memory: Array, share: float, level: float, cost: Cost) -> None:
    """Update unit `atoms` in place, and `memory` (2, rank, bins), in which this batch takes `share` of all weight."""
    frames, _ = scaled(frames, level)
    activations = activations_of(frames, atoms, level=1, cost=cost, iterations=ITERATIONS)
    negative, positive = Gradient(frames, cost.beta)(frames, activations, atoms)
    memory *= 1 - share
    numerator, denominator = memory
    numerator += share * atoms * (activations.T @ negative)
    denominator += share * (activations.sum(axis=0)[:, None] if positive is None else activations.T @ positive)
    best = (numerator + FLOOR * atoms) / (denominator + FLOOR)
    lengths = np.linalg.norm(best, axis=1, keepdims=True)
    atoms[:] = np.maximum(best / lengths, LEAST / np.sqrt(atoms.shape[1]))
    denominator *= lengths
