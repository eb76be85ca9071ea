"""Where a factorisation starts."""

from functools import lru_cache

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.nmf.cost import FLOOR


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
