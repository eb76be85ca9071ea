"""Cepstra (Serizel et al. 2017, 3.3)."""

from soundalike.dsp.filterbanks import cosines
from soundalike.errors import require
from soundalike.features.bands import decibels, mel
from soundalike.graph import Node, declare_input, feature


@feature
def cepstrum(values: Node, *, count: int = 13, first: int = 0) -> Node:
    """`count` coefficients, from `first`, of the orthonormal DCT of band levels (Serizel et al. 2017, eq. 10)."""
    return _cepstrum(values, count, first, "cepstrum")


@feature
def mfcc(spectrum: Node, *, count: int = 13, first: int = 0, bands: int = 40) -> Node:
    """Mel-frequency cepstral coefficients (Serizel et al. 2017, eq. 10)."""
    return _cepstrum(mel(spectrum, bands=bands), count, first, "mfcc")


def _cepstrum(values: Node, count: int, first: int, prefix: str) -> Node:
    levels = values if values.kind == "levels" else decibels(values)
    bands = len(levels.columns)
    require(count >= 1 and 0 <= first <= bands - count, f"{bands} bands have only coefficients 0 to {bands - 1}")
    basis = cosines(bands, first + count)[:, first:].copy()
    columns = [f"{prefix}_{i}" for i in range(first, first + count)]
    return levels.map(lambda block: block @ basis, columns=columns, unit="dB")


declare_input("frames", mfcc)
