"""The shape of each frame's spectrum (Serizel et al. 2017, 3.2)."""

from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.filterbanks import rectangles
from soundalike.dsp.shapes import MOMENTS, WeightedMoments, first_reaching
from soundalike.dsp.summaries import ratio
from soundalike.errors import require
from soundalike.features.bands import band_limits, check_bands
from soundalike.features.framing import numbered
from soundalike.graph import Block, Node, feature


def _shares(spectrum: Node, edges: Array) -> Array:
    shares = rectangles(spectrum.frequencies, edges)
    require(shares.any(axis=0).all(), "a band lies outside the frequencies of its input")
    return shares


def _raised(magnitude: Block, power: float) -> Block:
    return magnitude if power == 1 else np.square(magnitude) if power == 2 else magnitude**power


@feature
def energy(spectrum: Node, *, low: float = 0.0, high: float | None = None) -> Node:
    """Energy of each frame between `low` and `high` Hz, by default all of it (Serizel et al. 2017, 3.2).

    `sum(X[k] ** 2)`; a bin on a border counts in part. The log-energy is `decibels(energy())`.
    """
    shares = _shares(spectrum, np.array(band_limits(spectrum, low, high)))[:, 0]
    return spectrum.map(lambda magnitude: np.vecdot(magnitude * shares, magnitude), columns=["energy"], kind="energies")


@feature
def spectral_moments(spectrum: Node, *, count: int = 4) -> Node:
    """Spectral centroid, width, asymmetry and flatness, or the first `count` of them (Serizel et al. 2017, 3.2).

    These are the mean, standard deviation, skewness and excess kurtosis of frequency, weighted by magnitude.
    The first two are in Hz. Silence gives zeros. For the ratio of means, see `flatness`.
    """
    require(1 <= count <= 4, "count must be between 1 and 4")
    columns = [f"spectral_{name}" for name in MOMENTS[:count]]
    return spectrum.map(WeightedMoments(spectrum.frequencies, count), columns=columns, unit="Hz" if count <= 2 else "")


@feature
def flatness(
    spectrum: Node, *, bands: int = 1, low: float | None = None, high: float | None = None, power: float = 1.0
) -> Node:
    """Geometric over arithmetic mean of the spectrum, overall or in `bands` (Serizel et al. 2017, 3.2).

    `exp(mean(log(Y))) / mean(Y)` with `Y = max(X ** power, 1e-10)`: near 0 for a tone, 0.85 for white noise and
    1 for silence. A `power` of 2 measures energies. Bands have equal widths in octaves from `low` to `high` Hz.
    `low` defaults to 0 Hz for one band and 250 Hz for several, and `high` to the Nyquist frequency.
    """
    check_bands(spectrum, bands)
    require(0 < power <= 4, "power must be above 0 and at most 4")
    low, high = band_limits(spectrum, (0.0 if bands == 1 else 250.0) if low is None else low, high)
    require(bands == 1 or low > 0, "low must be above 0 Hz for several bands")
    edges = np.array([low, high]) if bands == 1 else np.geomspace(low, high, bands + 1)
    shares = _shares(spectrum, edges)
    means = shares / shares.sum(axis=0)

    def compute(magnitude: Block) -> Block:
        values = _raised(magnitude, power).clip(1e-10, 1e35)
        arithmetic = values @ means
        return np.asarray(np.minimum(np.exp(np.log(values, out=values) @ means) / arithmetic, 1))

    if bands == 1:
        return spectrum.map(compute, columns=["flatness"])
    return spectrum.map(compute, columns=numbered("flatness", bands), frequencies=np.sqrt(edges[1:] * edges[:-1]))


@feature
def slope(spectrum: Node) -> Node:
    """How fast the spectrum rises with frequency, whatever its level (Serizel et al. 2017, 3.2).

    The slope of the least-squares line through `X[k] / sum(X)` against frequency in Hz. Silence gives 0.
    """
    offsets = spectrum.frequencies - spectrum.frequencies.mean()
    weights, ones = np.array([ratio(offsets, offsets @ offsets), np.ones(len(offsets))], np.float32)
    return spectrum.map(lambda magnitude: ratio(magnitude @ weights, magnitude @ ones), columns=["slope"], unit="1/Hz")


@feature
def rolloff(spectrum: Node, *, fraction: float = 0.85, power: float = 2.0) -> Node:
    """Frequency below which `fraction` of a frame's energy lies (Serizel et al. 2017, 3.2).

    The first bin at which the running sum of `X ** power` reaches `fraction` of its total. A `power` of 1 sums
    magnitudes.
    """
    require(0 < fraction <= 1, "fraction must be above 0 and at most 1")
    require(0 < power <= 4, "power must be above 0 and at most 4")
    hz = spectrum.frequencies
    return spectrum.map(
        lambda block: hz[first_reaching(_raised(block, power), fraction)], columns=["rolloff"], unit="Hz"
    )


@feature
def flux(
    spectrum: Node, *, definition: Literal["difference", "correlation"] = "difference", rectify: bool = False
) -> Node:
    """How much the spectrum X has changed since the frame before, P (Serizel et al. 2017, 3.2).

    The `definition` "difference" is the Euclidean norm `|X - P|`; with `rectify`, only bins that rise count.
    "correlation" is `1 - X . P / (|X| |P|)`, which ignores level. The first frame gives 0.
    """
    require(not rectify or definition == "difference", "rectify needs the definition 'difference'")

    def difference(pairs: Block) -> Block:
        change = pairs[:, 1] - pairs[:, 0]
        return np.asarray(np.sqrt(np.vecdot(change, np.maximum(change, 0) if rectify else change)))

    def correlation(pairs: Block) -> Block:
        norms = np.sqrt(np.vecdot(pairs, pairs))
        products = np.vecdot(pairs[:, 0], pairs[:, 1])
        likeness = ratio(products, norms[:, 0] * norms[:, 1])
        return np.asarray(np.maximum(1 - likeness, 0) * norms.any(axis=1))

    return spectrum.slide(
        difference if definition == "difference" else correlation, size=2, pad="edge", columns=["flux"]
    )


@feature
def irregularity(spectrum: Node, *, definition: Literal["jensen", "krimphoff"] = "jensen", depth: float = 40.0) -> Node:
    """How much the amplitudes of neighbouring partials differ (Serizel et al. 2017, 3.2).

    The partials `a` are the spectrum's local maxima within `depth` dB of its highest bin. The `definition`
    "jensen" is `sum((a[i] - a[i + 1]) ** 2) / sum(a ** 2)`, and "krimphoff" is
    `sum(|a[i] - mean(a[i - 1], a[i], a[i + 1])|) / sum(a)`. A frame with too few partials gives 0.
    """
    require(0 < depth <= 300, "depth must be above 0 and at most 300 dB")
    least = 10 ** (-depth / 20)
    order = 1 if definition == "jensen" else 2

    def compute(magnitude: Block) -> Block:
        inner = magnitude[:, 1:-1]
        peaks = np.zeros(magnitude.shape, bool)
        peaks[:, 1:-1] = inner > magnitude[:, :-2]
        peaks[:, 1:-1] &= inner >= magnitude[:, 2:]
        peaks &= magnitude >= least * magnitude.max(axis=1, keepdims=True)
        places = np.flatnonzero(peaks)
        bounds = places.searchsorted(np.arange(0, peaks.size + 1, len(spectrum.columns)))
        first = bounds[:-1]
        stop = bounds[1:]
        partials = np.pad(magnitude.ravel()[places], (0, order + 1))  # all frames' partials, end to end
        changes = np.diff(partials, order)
        terms = changes**2 if order == 1 else np.abs(changes) / 3
        whole = partials**2 if order == 1 else partials
        spans = np.column_stack([first, np.maximum(stop - order, first)]).ravel()
        sums = np.add.reduceat(terms, spans)[::2] * (stop - first > order)
        return ratio(sums, np.add.reduceat(whole, first))

    return spectrum.map(compute, columns=["irregularity"])
