"""Which frames matter, and what stands out from the background.

The constants were tuned on the tuning sets of docs/quality.md.
"""

import math
from collections.abc import Callable
from typing import Unpack

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.landmarks import BINS, pick
from soundalike.dsp.textures import band_smoother, blur, smooth
from soundalike.errors import require
from soundalike.features.framing import numbered
from soundalike.graph import Block, Node, declare_input, feature
from soundalike.graph.node import Axis

QUIET_SECONDS = 1.5
"""A clip is judged as if this much silence went with it, so that one which is all event has no background."""

CONTEXT_SECONDS = 0.15
CONTEXT_WEIGHT = 1e-6
TINY = 1e-30


def weighted_pool(
    values: Node, weights: Node, compute: Callable[[Block, Array], Array], seconds: float | None, **axis: Unpack[Axis]
) -> Node:
    """Pool with `compute(rows, shares)`. Frames of weight 0 are left out of that copy, and the shares sum to 1."""

    def pooled(joined: Block) -> Array:
        weight = joined[:, -1] if joined[:, -1].max() > 0 else np.ones(len(joined), np.float32)
        counted = weight > 0
        shares = weight[counted] / weight[counted].sum()
        return compute(joined[counted, :-1], shares)

    return _with_weights(values, weights).pool(pooled, seconds=seconds, **axis)


def _with_weights(values: Node, weights: Node) -> Node:
    require(len(weights.columns) == 1, f"weights must be one column, and {weights.name} has {len(weights.columns)}")
    return values.stack(weights)


def background(rows: Array, rate: float, quantile: float = 0.5) -> Array:
    """The value that each column stays under for the share `quantile` of the time."""
    quiet = round(QUIET_SECONDS * rate)
    rank = int(quantile * (len(rows) + quiet)) - quiet
    if rank < 0:
        return np.zeros(rows.shape[1:], rows.dtype)
    columns = rows.T.copy()
    columns.partition(rank)
    return np.asarray(columns[..., rank])


def emphasis(hz: Array) -> Array:
    """A gain for energies of 2.25 dB an octave: rumble is loud, but seldom what a listener means."""
    return np.asarray((hz.clip(1) / 1000) ** 0.75, dtype=np.float32)


def relative_decibels(energies: Array, weights: Array, depth: float) -> Array:
    """Turn `energies` into levels below the strongest cell that carries weight, fading out at -`depth` dB."""
    peak = (energies.max(axis=1) * np.sqrt((weights + TINY) / (weights.max() + TINY))).max()
    levels = np.divide(energies, max(peak, TINY), out=energies)
    levels += 10 ** (-depth / 10)
    np.log(levels, out=levels)
    levels *= 10 / math.log(10)
    return levels


def _steadied(energies: Array) -> Array:
    """Energies averaged with their neighbours in time and frequency, so that noise looks level."""
    return np.asarray(smooth(energies) @ band_smoother(energies.shape[1], 0.7))


@feature
def sounding(energies: Node, *, depth: float = 70.0, seconds: float | None = None) -> Node:
    """Frame weights that leave out silence.

    1 for a frame whose energy is within `depth` dB of the loudest in its stretch of `seconds`, or in the whole
    clip; otherwise 0.
    """
    require(0 < depth <= 300, "depth must be between 0 and 300 dB")

    def compute(segment: Block) -> Block:
        total = segment.sum(axis=1)
        return np.asarray(total > total.max() * 10 ** (-depth / 10), dtype=np.float32)

    return energies.pool(compute, seconds=seconds, rows="same", columns=["sounding"])


@feature
def salience(energies: Node, *, seconds: float | None = None) -> Node:
    """Frame weights from 0 to 1 that pick out the events in a stretch of `seconds`, or in the whole clip.

    A frame's strength is Σ rise^0.7, where a band's rise is its energy beyond its own 80th percentile, so a band
    that is often loud counts for little. Its weight is the square of the strength beyond a fifth of the greatest.
    Frames within 0.15 s of a weighted one get a trace of weight, which keeps attacks and decays in view.
    """
    rate = energies.rate
    gain = emphasis(energies.frequencies)
    context = np.ones(2 * round(CONTEXT_SECONDS * rate) + 1)

    def compute(segment: Block) -> Block:
        steady = _steadied(segment) * gain
        rise = np.maximum(steady - background(steady, rate, 0.8), 1e-3 * steady)
        strength = blur((rise**0.7).sum(axis=1), 3)
        strength -= background(strength, rate)
        weight = np.maximum(strength / max(strength.max(), TINY) - 0.2, 0) ** 2 / 0.64
        near = np.convolve(weight > 0, context)[len(context) // 2 :][: len(weight)] > 0
        return np.asarray(np.maximum(weight, CONTEXT_WEIGHT * near))

    return energies.pool(compute, seconds=seconds, rows="same", columns=["salience"])


@feature
def prominence(energies: Node, *, seconds: float | None = None) -> Node:
    """Share of each band's energy that lies above the background, from 0 to 1.

    max(0, 1 - background / energy), where the background is the band's median over the stretch of `seconds`, or
    the whole clip. It is taken as if 1.5 s of silence went with the clip, so a short event alone is all foreground.
    """
    rate = energies.rate

    def compute(segment: Block) -> Block:
        steady = _steadied(segment) + TINY
        return np.asarray(np.maximum(1 - background(steady, rate) / steady, 0))

    return energies.pool(compute, seconds=seconds, rows="same", kind="shares")


@feature
def foreground(spectrum: Node, shares: Node) -> Node:
    """The spectrum with its background taken out.

    Each bin's magnitude is multiplied by the root of the `shares` of energy that its band keeps, interpolated
    between bands. `prominence` and `patch_prominence` give such shares.
    """
    hz = spectrum.frequencies
    bins = len(hz)
    spread = np.array([np.interp(hz, shares.frequencies, band) for band in np.eye(len(shares.columns))], np.float32)

    def compute(joined: Block) -> Block:
        return np.asarray(joined[:, :bins] * (np.sqrt(joined[:, bins:]) @ spread))

    return spectrum.stack(shares).map(compute, columns=spectrum.columns, frequencies=hz, kind="magnitudes")


@feature
def relative_levels(energies: Node, weights: Node, *, depth: float = 60.0, seconds: float | None = None) -> Node:
    """Band levels in dB below the strongest, so that a recorder's gain has no effect.

    10 log10(energy / peak + 10^(-`depth` / 10)), after a tilt of 2.25 dB an octave. The peak is the strongest
    cell among the frames that carry weight in the stretch of `seconds`, or in the whole clip.
    """
    require(0 < depth <= 200, "depth must be between 0 and 200 dB")
    gain = emphasis(energies.frequencies)

    def compute(joined: Block) -> Block:
        return relative_decibels(joined[:, :-1] * gain, joined[:, -1], depth)

    axis: Axis = {"columns": energies.columns, "frequencies": energies.frequencies, "unit": "dB", "kind": "levels"}
    return _with_weights(energies, weights).pool(compute, seconds=seconds, rows="same", **axis)


@feature
def landmarks(spectrum: Node, *, count: int = 320, seconds: float | None = None) -> Node:
    """The `count` spectral peaks that stand out most, spread over time: a fingerprint that survives noise.

    Each value is a peak's frame plus its bin / 2048, best first; -1 fills places that are left over. Frames count
    from the start of each stretch of `seconds`, or of the whole clip, up to 520,192. After frame 8,192, a peak that
    float32 cannot hold in that form lies between -1 and 0; `soundalike.dsp.landmarks.unpack` reads both forms.
    """
    require(1 <= count <= 100_000, "count must be between 1 and 100,000")
    require(len(spectrum.columns) <= BINS, f"needs a spectrum of at most {BINS:,} bins")
    gain = np.sqrt(emphasis(spectrum.frequencies))

    def compute(segment: Block) -> Array:
        steady = background(segment[::4], spectrum.rate / 4) * gain + 1e-3 * segment.max() + TINY
        return pick(segment, gain / steady**0.7, count)

    return spectrum.pool(compute, seconds=seconds, columns=numbered("landmark", count))


declare_input("weights", sounding)
declare_input("shares", prominence, "shares")
