"""Cepstra (Serizel et al. 2017, 3.3)."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.filterbanks import cosines
from soundalike.errors import require
from soundalike.features.bands import decibels, mel
from soundalike.features.constant_q import cqt
from soundalike.features.filtering import gammatone
from soundalike.features.framing import numbered
from soundalike.graph import Node, declare_input, feature


@feature
def cepstrum(values: Node, *, count: int = 13, first: int = 0) -> Node:
    """`count` coefficients, from `first`, of the orthonormal DCT of band levels (Serizel et al. 2017, eq. 10).

    `c[n] = sqrt(2 / M) sum(L[m] cos(pi n (m + 1/2) / M))` over M bands, and `c[0]` is divided by `sqrt(2)`.
    Energies and magnitudes go through `decibels` first.
    """
    return _cepstrum(values, count, first, "cepstrum")


@feature
def mfcc(spectrum: Node, *, count: int = 13, first: int = 0, bands: int = 40) -> Node:
    """Mel-frequency cepstral coefficients (Serizel et al. 2017, eq. 10).

    The `cepstrum` of `bands` mel bands: `count` coefficients from `first`. Only coefficient 0 depends on the
    recording's level. For other mel bands, write `cepstrum(mel(...))`.
    """
    return _cepstrum(mel(spectrum, bands=bands), count, first, "mfcc")


@feature
def gfcc(audio: Node, *, count: int = 13, first: int = 0, bands: int = 64, size: int = 1024, hop: int = 512) -> Node:
    """Gammatone cepstral coefficients (Serizel et al. 2017, 3.3).

    The `cepstrum` of `bands` bands of `gammatone` over `size` samples, every `hop`, each no lower than -140 dB:
    `count` coefficients from `first`.
    """
    levels = decibels(gammatone(audio, bands=bands, size=size, hop=hop), floor=-140)
    return _cepstrum(levels, count, first, "gfcc")


@feature
def cqcc(
    audio: Node, *, count: int = 13, first: int = 0, bins: int = 84, hop: int = 512, uniform: bool = False
) -> Node:
    """Constant-Q cepstral coefficients (Serizel et al. 2017, 3.3).

    The `cepstrum` of `bins` bins of `cqt`, every `hop` samples: `count` coefficients from `first`. With `uniform`,
    the levels are first interpolated to an even grid of frequencies with 16 points in the lowest octave, as in
    work on spoofed speech. For other bins, write `cepstrum(cqt(...))`.
    """
    magnitudes = cqt(audio, bins=bins, hop=hop)
    hz = magnitudes.frequencies
    warp = None
    if uniform:
        grid = np.arange(hz[0], hz[-1], hz[0] / 16)
        warp = np.array([np.interp(grid, hz, one) for one in np.eye(bins)], dtype=np.float32)
    return _cepstrum(magnitudes, count, first, "cqcc", warp)


def _cepstrum(values: Node, count: int, first: int, prefix: str, warp: Array | None = None) -> Node:
    levels = values if values.kind == "levels" else decibels(values)
    bands = len(levels.columns) if warp is None else warp.shape[1]
    require(count >= 1 and 0 <= first <= bands - count, f"{bands} bands have only coefficients 0 to {bands - 1}")
    basis = cosines(bands, first + count)[:, first:].copy()
    basis = basis if warp is None else warp @ basis
    unit = "dB" if levels.unit.startswith("dB") else ""
    return levels.map(lambda block: block @ basis, columns=numbered(prefix, count, first), unit=unit)


declare_input("frames", mfcc)
