"""Energy in frequency bands, and its level (Serizel et al. 2017, 2.3)."""

import numpy as np

from soundalike.dsp.filterbanks import mel_edges, triangles
from soundalike.dsp.scales import MelScale
from soundalike.errors import require
from soundalike.graph import Block, Node, declare_input, feature


def band_limits(spectrum: Node, low: float, high: float | None) -> tuple[float, float]:
    """`low` and `high` in Hz, checked against what the audio can hold; `high` defaults to all of it."""
    nyquist = spectrum.source.rate / 2
    high = nyquist if high is None else high
    require(high <= nyquist, f"{high:g} Hz is above the Nyquist frequency, {nyquist:g} Hz; raise audio's rate")
    require(0 <= low < high, f"low must be at least 0 Hz and below {high:g} Hz")
    return low, high


@feature
def mel(
    spectrum: Node,
    *,
    bands: int = 40,
    low: float = 0.0,
    high: float | None = None,
    scale: MelScale = "slaney",
) -> Node:
    """Energy under triangles of unit area, evenly spaced in mels (Serizel et al. 2017, 2.3)."""
    require(1 <= bands <= len(spectrum.columns), f"bands must be between 1 and {len(spectrum.columns)}")
    edges = mel_edges(bands, *band_limits(spectrum, low, high), scale)
    weights = triangles(spectrum.frequencies, edges)
    require(weights.any(axis=0).all(), "some bands hold no bin of the spectrum; use fewer bands or a larger size")

    def compute(magnitude: Block) -> Block:
        return np.square(magnitude) @ weights

    return spectrum.map(compute, columns=[f"mel_{i}" for i in range(bands)], frequencies=edges[1:-1], kind="energies")


@feature
def decibels(values: Node, *, floor: float = -100.0) -> Node:
    """Level of energies or magnitudes in dB relative to 1, and no lower than `floor`."""
    require(values.kind in ("energies", "magnitudes"), f"needs energies or magnitudes, not {values.name}")
    require(-300 <= floor <= 300, "floor must be between -300 and 300 dB")
    factor = 10 if values.kind == "energies" else 20
    least = 10 ** (floor / factor)

    def compute(block: Block) -> Block:
        return np.log(np.maximum(block, least)) * np.float32(factor / np.log(10))

    return values.map(compute, unit="dB", kind="levels")


@feature
def dynamic_range(levels: Node, *, depth: float = 80.0, seconds: float | None = None) -> Node:
    """Levels raised to within `depth` dB of the highest in each stretch of `seconds`, or in the whole clip."""
    require(depth > 0, "depth must be above 0 dB")
    return levels.pool(lambda segment: np.maximum(segment, segment.max() - depth), seconds=seconds, rows="same")


declare_input("values", mel)
declare_input("energies", mel, "energies")
declare_input("levels", decibels, "levels")
