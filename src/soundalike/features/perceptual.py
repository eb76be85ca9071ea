"""Loudness, and two measures of how it is spread over frequency (Serizel et al. 2017, 3.4)."""

import numpy as np

from soundalike.dsp.scales import hz_to_bark
from soundalike.dsp.summaries import ratio
from soundalike.features.bands import bark, erb
from soundalike.features.framing import numbered
from soundalike.graph import Block, Node, feature

COMPRESSION = 0.23


@feature
def loudness(spectrum: Node, *, bands: int = 36, specific: bool = False) -> Node:
    """Relative loudness in no unit, or with `specific` that of each ERB band (Serizel et al. 2017, eqs. 11 and 12).

    `L[m] = E[m] ** 0.23` for the energy in each of `bands` bands of `erb`, and the total is `sum(L)`. It grows
    1.7 times for 10 dB. It is not in sones, which double: it has no calibration, masking or threshold of hearing.
    """
    if not specific:
        return loudness(spectrum, bands=bands, specific=True).map(lambda each: each.sum(axis=1), columns=["loudness"])
    energies = erb(spectrum, bands=bands)
    columns = numbered("loudness", bands)
    return energies.map(lambda block: block**COMPRESSION, columns=columns, frequencies=energies.frequencies)


@feature
def sharpness(spectrum: Node, *, bands: int = 24) -> Node:
    """Centroid of specific loudness on the Bark scale, weighted towards high bands (Serizel et al. 2017, 3.4).

    `0.11 sum(z g(z) L) / sum(L)` over `bands` bands of `bark`, where z is a band's centre in Barks,
    `L = E ** 0.23` and `g(z) = max(1, 0.066 exp(0.171 z))`. It is a relative measure in no unit, and not the acum
    of DIN 45692, which needs Zwicker's loudness. A narrow band at 1 kHz gives about 1, and silence 0.
    """
    energies = bark(spectrum, bands=bands)
    barks = np.maximum(hz_to_bark(energies.frequencies), 0)
    weights = (0.11 * barks * np.maximum(1, 0.066 * np.exp(0.171 * barks))).astype(np.float32)

    def compute(block: Block) -> Block:
        specific = block**COMPRESSION
        return ratio(specific @ weights, specific.sum(axis=1))

    return energies.map(compute, columns=["sharpness"])


@feature
def perceptual_spread(spectrum: Node, *, bands: int = 36) -> Node:
    """How much of the loudness lies outside the loudest band (Serizel et al. 2017, eq. 13).

    `((sum(L) - max(L)) / sum(L)) ** 2` for the specific `loudness` in `bands` ERB bands. Silence gives 0.
    """

    def compute(specific: Block) -> Block:
        total = specific.sum(axis=1)
        return ratio(total - specific.max(axis=1), total) ** 2

    return loudness(spectrum, bands=bands, specific=True).map(compute, columns=["perceptual_spread"])
