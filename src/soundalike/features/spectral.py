"""The shape of each frame's spectrum (Serizel et al. 2017, 3.2)."""

import numpy as np

from soundalike.errors import require
from soundalike.graph import Block, Node, feature


@feature
def rolloff(spectrum: Node, *, fraction: float = 0.85) -> Node:
    """Frequency below which `fraction` of a frame's energy lies (Serizel et al. 2017, 3.2)."""
    require(0 < fraction <= 1, "fraction must be above 0 and at most 1")
    hz = spectrum.frequencies

    def compute(magnitude: Block) -> Block:
        energy = np.cumsum(magnitude**2, axis=1)
        return hz[np.argmax(energy >= fraction * energy[:, -1:], axis=1)]

    return spectrum.map(compute, columns=["rolloff"], unit="Hz")
