"""Sparse decomposition into Gabor atoms (Serizel et al. 2017, 7)."""

from functools import cache

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.pursuit import gabor_atoms, pursue
from soundalike.dsp.summaries import ratio
from soundalike.errors import require
from soundalike.graph import Block, Node, feature


@feature
def matching_pursuit(audio: Node, *, atoms: int = 5, size: int = 256, hop: int = 512, frequencies: int = 35) -> Node:
    """Frequency and scale of the Gabor atoms that best explain the sound (Serizel et al. 2017, 7, after Chu et al.).

    An atom is exp(-π (n - u)² / s²) cos(2π f (n - u)), at unit length. The scale s is 2, 4, ... `size` samples, the
    position u is each quarter of `size`, and f = 0.5 (i / `frequencies`)^2.6 cycles a sample for i from 1. In each
    window of `size` samples, the atom most correlated with what is left is subtracted, `atoms` times. A row every
    `hop` samples gives the mean and standard deviation of frequency (Hz) and scale (seconds) over the atoms of the
    windows that cover that hop end to end. Silence gives 0. For stretches or a whole clip, pool it with `statistics`.
    """
    require(size in [2**power for power in range(3, 12)], "size must be a power of two from 8 to 2,048 samples")
    require(1 <= atoms <= size, "atoms must be between 1 and size")
    require(hop >= 1, "hop must be at least 1 sample")
    require(1 <= frequencies <= 128, "frequencies must be between 1 and 128")

    @cache
    def dictionary() -> tuple[Array, Array, Array]:
        shapes, cycles, scales = gabor_atoms(size, frequencies)
        return shapes, shapes @ shapes.T, np.array([cycles * audio.rate, scales / audio.rate])

    def compute(frames: Block) -> Block:
        shapes, overlaps, traits = dictionary()
        chosen, coefficients = pursue(np.ascontiguousarray(frames).reshape(-1, size), shapes, overlaps, atoms)
        values = traits[:, chosen.reshape(len(frames), -1)]
        used = coefficients.reshape(len(frames), -1) != 0
        shares = ratio(used, used.sum(axis=1, keepdims=True))
        mean = (values * shares).sum(axis=2)
        std = np.sqrt((np.square(values - mean[:, :, None]) * shares).sum(axis=2))
        return np.column_stack([mean[0], std[0], mean[1], std[1]])

    columns = [f"atom_{trait}_{measure}" for trait in ("frequency", "scale") for measure in ("mean", "std")]
    return audio.slide(compute, size=-(-hop // size) * size, step=hop, columns=columns)
