"""The part of the spectrum that a similarity method listens to."""

from typing import TypeAlias

import numpy as np

from soundalike.errors import require
from soundalike.features.bands import band_limits, mel
from soundalike.features.representations import audio, spectrum
from soundalike.graph import Node, feature

Band: TypeAlias = tuple[float, float]
"""The lowest and highest frequency, in Hz."""

HIGHEST = 24_000
NARROWEST = 100

PASSBAND = 0.475
"""The highest frequency, as a share of the sample rate, that comes through resampling nearly whole."""


@feature
def crop(spectrum: Node, *, low: float = 0.0, high: float | None = None) -> Node:
    """The bins of a spectrum from `low` to `high` Hz."""
    low, high = band_limits(spectrum, low, high)
    inside = np.flatnonzero((spectrum.frequencies >= low) & (spectrum.frequencies <= high))
    require(len(inside), f"the spectrum has no bin between {low:g} and {high:g} Hz")
    bins = slice(inside[0], inside[-1] + 1)
    hz = spectrum.frequencies[bins]
    columns = spectrum.columns[bins]
    return spectrum.map(lambda magnitude: magnitude[:, bins], columns=columns, frequencies=hz, kind="magnitudes")


def band_mel(spectrum: Node, band: Band | None, bands: int) -> Node:
    """Mel energies that span `band`: `bands` of them, or as many as a narrow spectrum can fill."""
    low, high = band or (0, None)
    return mel(spectrum, bands=min(bands, 2 * len(spectrum.columns) // 3), low=low, high=high)


def band_spectrum(
    band: Band | None, *, rate: int = 22050, size: int = 1024, hop: int = 512, window: str = "hann", bins: int = 64
) -> Node:
    """A spectrum of `band` alone, whose frames last as long as these options make them at `rate`.

    The rate rises to reach a high band, and the window grows until a narrow one has `bins` bins.
    """
    if band is None:
        return spectrum(audio(rate=rate), size=size, hop=hop, window=window)
    low, high = band
    require(low >= 0 and high <= HIGHEST, f"a band must lie between 0 and {HIGHEST:,} Hz")
    require(high - low >= NARROWEST, f"a band must be at least {NARROWEST} Hz wide, and run from low to high")
    factor = next(each for each in (1, 2, 3) if high <= PASSBAND * each * rate or each * rate >= 2 * HIGHEST)
    while (high - low) * size / rate < bins:
        size *= 2
    whole = spectrum(audio(rate=factor * rate), size=factor * size, hop=factor * hop, window=window)
    return crop(whole, low=low, high=high)
