"""Analysis windows."""

from typing import Literal

import numpy as np

from soundalike.arrays import Array

Window = Literal["hann", "hamming", "blackman", "blackmanharris", "rectangular"]

# Written out because importing scipy.signal for them takes longer than a search.
_COSINE_TERMS = {
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "blackmanharris": (0.35875, 0.48829, 0.14128, 0.01168),
    "rectangular": (1.0,),
}


def periodic_window(name: Window, size: int) -> Array:
    """A window that peaks at sample `size` / 2."""
    phase = np.linspace(-np.pi, np.pi, size, endpoint=False)
    terms = [weight * np.cos(order * phase) for order, weight in enumerate(_COSINE_TERMS[name])]
    return np.asarray(np.sum(terms, axis=0), dtype=np.float32)
