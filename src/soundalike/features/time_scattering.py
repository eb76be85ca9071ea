"""The scattering transform (Serizel et al. 2017, 2.4)."""

from typing import Literal

import numpy as np

from soundalike.dsp.morlet import Morlet
from soundalike.dsp.scattering import Scattering
from soundalike.errors import require
from soundalike.features.framing import in_tiles
from soundalike.features.stretches import check_width
from soundalike.graph import Block, Node, feature
from soundalike.parallel import batches

TILE = 2**17
"""Values that one round of transforms takes, margins included."""


@feature
def scattering(
    signal: Node,
    *,
    octaves: int | None = None,
    per_octave: int | None = None,
    orders: tuple[Literal[0, 1, 2], ...] = (0, 1, 2),
    hop: int | None = None,
) -> Node:
    """Averaged wavelet envelopes and their modulations, of audio or of any feature (Serizel et al. 2017, 2.4).

    Order 0 is `x * phi`, order 1 is `|x * psi1| * phi` and order 2 is `||x * psi1| * psi2| * phi`, where `*` is
    convolution. The Gaussian phi averages over `2 ** octaves` rows of the input; there are `per_octave` Morlet
    wavelets psi1 and one psi2 in each octave. These are kymatio's J and Q: 10 and 8 by default for audio, 5 and 1 for
    a feature, each column of which is scattered on its own. Rows are `hop` input rows apart, by default half of
    phi's span. Columns are named for their wavelets' frequencies, and fall in frequency as kymatio's do; order 1 of
    audio, alone, rises like a spectrum. Without order 0, which has a sign, `orders` are magnitudes:
    `decibels(scattering(orders=[1, 2]))` is log-scattering.
    """
    is_audio = signal.kind == "audio"
    width = len(signal.columns)
    octaves = (10 if is_audio else 5) if octaves is None else octaves
    per_octave = (8 if is_audio else 1) if per_octave is None else per_octave
    require(2 <= octaves <= 16, "octaves must be between 2 and 16")
    require(1 <= per_octave <= 32, "per_octave must be between 1 and 32")
    hop = 2 ** (octaves - 1) if hop is None else hop
    require(1 <= hop <= 2**octaves, f"hop must be between 1 and {2**octaves}")
    transform = Scattering(octaves, per_octave, 2 in orders, hop)
    paths = [(), *((first,) for first in transform.first), *transform.pairs]
    chosen = [i for i, path in enumerate(paths) if len(path) in orders]
    require(chosen, "orders must name an order that has paths; order 2 needs 3 octaves or more")
    is_spectrum = is_audio and set(orders) == {1}
    chosen = chosen[::-1] if is_spectrum else chosen
    check_width(width * len(chosen))
    length = max(48 * transform.span, TILE // (2 ** (width - 1).bit_length()))
    require(width * length <= 2**26, "too many octaves for so many columns")

    def compute(rows: Block, count: int) -> Block:
        signals = (np.ascontiguousarray(rows[:, batch].T) for batch in batches(width, TILE // len(rows)))
        parts = [transform(each, count) for each in signals]
        return np.concatenate(parts)[:, chosen].reshape(-1, count).T

    names = [_path_name(paths[i], signal.rate) for i in chosen]
    return in_tiles(
        signal,
        compute,
        margin=transform.margin,
        hop=hop,
        tile=min(2**12, (length - 2 * transform.margin) // hop),
        pad="constant" if is_audio else "edge",
        columns=names if is_audio else [f"{column}_{name}" for column in signal.columns for name in names],
        frequencies=np.array([paths[i][0].centre * signal.rate for i in chosen]) if is_spectrum else None,
        kind="values" if 0 in orders else "magnitudes",
    )


def _path_name(path: tuple[Morlet, ...], rate: float) -> str:
    """The order and each wavelet's frequency, as in `s2_1200Hz_30Hz`."""
    name = f"s{len(path)}"
    for wavelet in path:
        hz = np.format_float_positional(wavelet.centre * rate, 4, fractional=False, trim="-")
        name += f"_{hz}Hz"
    return name
