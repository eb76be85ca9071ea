"""Non-negative matrix factorisation: frames (time, bins) ~ activations (time, rank) @ atoms (rank, bins).

In convolutive NMF an atom is a patch (lags, bins) that an activation starts. Any leading axes are a batch of segments.
"""

from soundalike.dsp.nmf.cost import FLOOR, Cost, hoyer_sparseness
from soundalike.dsp.nmf.lags import reconstruct
from soundalike.dsp.nmf.multiplicative import sparse_kl_updates
from soundalike.dsp.nmf.solver import Factorisation, activations_of, factorise
from soundalike.dsp.nmf.starts import random_start

__all__ = [
    "FLOOR",
    "Cost",
    "Factorisation",
    "activations_of",
    "factorise",
    "hoyer_sparseness",
    "random_start",
    "reconstruct",
    "sparse_kl_updates",
]
