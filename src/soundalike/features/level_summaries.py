"""Summaries of how a sound's band levels are spread, and of how they move.

Each weights its frames, so that it can describe a whole scene or only the events in it. Their constants were
tuned on the tuning sets of docs/quality.md.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp import images
from soundalike.dsp.filterbanks import cosines
from soundalike.dsp.fourier import fast_size, inverse_spectra, power_spectra
from soundalike.dsp.summaries import quantiles
from soundalike.dsp.textures import band_smoother, blur, equal_zones, octave_power, octaves_of_change, zones
from soundalike.errors import require
from soundalike.features.saliency import TINY, background, weighted_pool
from soundalike.graph import Block, Node, feature

NEPER = np.float32(np.log(10) / 10)
"""Turns decibels into the natural logarithm of energy."""

FEWEST_BANDS = 20


@dataclass(frozen=True)
class ColumnBlock:
    """Neighbouring columns that hold values of one kind, which a search weights as one."""

    name: str
    width: int
    aspect: str
    """What an explanation calls it."""
    zones: int = 0
    """Its columns run through this many zones of frequency, from low to high, and then again."""
    needs_all_bands: bool = False
    is_of_events: bool = False

    @property
    def survives_cutoff(self) -> Array:
        """Whether each column keeps its value when the top quarter of the bands is missing, as it is at 8 kHz."""
        if not self.zones:
            return np.full(self.width, not self.needs_all_bands)
        return np.arange(self.width) % self.zones + 1 <= 0.75 * self.zones


def column_names(blocks: Iterable[ColumnBlock]) -> list[str]:
    return [f"{block.name}_{i}" for block in blocks for i in range(block.width)]


SPEEDS = 7

TIMBRE = (
    ColumnBlock("timbre_energy", 13, "timbre", needs_all_bands=True),
    ColumnBlock("timbre_typical", 19, "timbre", needs_all_bands=True),
    ColumnBlock("timbre_peaks", 32, "timbre", zones=32),
    ColumnBlock("timbre_range", 24, "timbre", zones=8),
)
RIPPLES = (
    ColumnBlock("ripples_depth", 7 * SPEEDS, "texture"),
    ColumnBlock("ripples_joint", 7 * SPEEDS, "texture"),
    ColumnBlock("ripples_band", 8 * SPEEDS, "texture", zones=8),
)
FLUCTUATION = (
    ColumnBlock("fluctuation_rate", 28, "rhythm", zones=4),
    ColumnBlock("fluctuation_rhythm", 12, "rhythm"),
)
CONTOURS = (ColumnBlock("contours_edges", 32, "spectrogram shapes", zones=4),)


def block_columns(name: str, **widths: int) -> list[str]:
    """Columns named `name_block_number`."""
    return [f"{name}_{block}_{i}" for block, width in widths.items() for i in range(width)]


def flat(*blocks: Array | list[Array]) -> Array:
    return np.concatenate([np.ravel(block) for block in blocks])


def _band_count(levels: Node) -> int:
    require(len(levels.columns) >= FEWEST_BANDS, f"needs at least {FEWEST_BANDS} bands")
    return len(levels.columns)


@feature
def cutoff(energies: Node, *, seconds: float | None = None) -> Node:
    """How far the mean spectrum drops at its very top, in dB. Over 38 dB betrays a low sample rate or a codec.

    It sets the top two bands against the median of those from five eighths to three quarters of the way up, over
    stretches of `seconds` or the whole clip.
    """
    bands = _band_count(energies)

    def compute(segment: Block) -> Array:
        inner = segment[3:-3] if len(segment) > 8 else segment  # a clip's abrupt ends are clicks in every band
        mean = inner.mean(axis=0, dtype=np.float64) + TINY
        below = np.median(mean[bands * 5 // 8 : bands * 3 // 4])
        return np.asarray(10 * np.log10(below / mean[-2:].mean()))

    return energies.pool(compute, seconds=seconds, columns=["cutoff"], unit="dB")


@feature
def timbre(levels: Node, weights: Node, *, seconds: float | None = None) -> Node:
    """The shape of the average spectrum, whatever its level.

    `energy` is 13 cepstral coefficients of the mean energy, and `typical` 19 of the mean level. `peaks` is the
    fourth root of each band's share of the energy, in 32 zones. `range` is the 5th, 50th and 95th percentile of
    the level in 8 zones. Frames count by their `weights`, over stretches of `seconds` or the whole clip.
    """
    bands = _band_count(levels)
    basis = cosines(bands, 20)[:, 1:]
    fine = equal_zones(bands, 32)
    coarse = equal_zones(bands, 8)

    def compute(rows: Block, shares: Array) -> Array:
        energy = np.exp((rows - rows.max()) * NEPER) + 1e-20
        mean = shares @ energy
        spread = quantiles(np.log(energy @ coarse), [0.05, 0.5, 0.95])
        peaks = (mean / mean.sum()) ** 0.25 @ fine
        typical = shares @ rows @ basis * NEPER
        return flat(np.log(mean) @ basis[:, :13], typical, peaks, spread - spread.mean())

    return weighted_pool(levels, weights, compute, seconds, columns=column_names(TIMBRE))


@feature
def ripples(levels: Node, weights: Node, *, seconds: float | None = None) -> Node:
    """Spectro-temporal modulation: how deeply levels vary, by speed and by width in frequency.

    Change over time is split into 7 octaves of speed, and each into 7 widths by a DCT across bands. `depth` is
    the log of each mean square, and `joint` is the same without the mean of its speed and of its width. `band` is
    each speed's log mean square in 8 zones, less the zone's mean. Frames count by their `weights`, over stretches
    of `seconds` or the whole clip.
    """
    bands = _band_count(levels)
    basis = cosines(bands, bands)
    coarse = equal_zones(bands, 8)
    width_edges = np.array([0, 1, 3, 6, 12, 24, 40, 64]) * bands / 64
    widths = zones(np.arange(bands) + 0.5, width_edges)

    def compute(rows: Block, shares: Array) -> Array:
        by_width = []
        by_zone = []
        for change in octaves_of_change(rows, SPEEDS, shares @ rows):
            by_width.append(shares @ np.square(change @ basis) @ widths)
            by_zone.append(shares @ np.square(change) @ coarse)
        depth = np.log(np.array(by_width) + 0.01)
        band = np.log(np.array(by_zone) + 0.01)
        joint = depth - depth.mean(axis=1, keepdims=True)
        return flat(depth, joint - joint.mean(axis=0), band - band.mean(axis=0))

    return weighted_pool(levels, weights, compute, seconds, columns=column_names(RIPPLES))


@feature
def fluctuation(levels: Node, weights: Node, *, seconds: float | None = None) -> Node:
    """How fast loudness rises and falls, and whether it repeats.

    Loudness is energy^0.3 in 4 zones. `rate` is its log modulation power in 7 octaves from 0.5 Hz, less the
    zone's mean. `rhythm` is the highest autocorrelation of its fast and of its slow changes in 6 octaves of lag,
    from 35 ms to 3 s. Frames count by their `weights`, over stretches of `seconds` or the whole clip.
    """
    rate = levels.rate
    coarse = equal_zones(len(levels.columns), 4)
    require(rate >= 20, "needs at least 20 frames a second")
    lags = np.ceil(np.array([0.035, 0.07, 0.14, 0.28, 0.56, 1.12, 3]) * rate).astype(int)

    def compute(rows: Block, shares: Array) -> Array:
        loudness = np.exp((rows - rows.max()) * (0.3 * NEPER)) @ coarse
        if shares.min() == shares.max():  # a whole scene, whose start and end are not events
            envelope = loudness - background(loudness, rate)
        else:
            envelope = loudness * (shares / shares.max())[:, None] ** 0.25
        power = octave_power(envelope, rate, 0.5, 7)
        power = np.log(power / (power.sum(axis=0).mean() + 1e-12) + 1e-4)
        return flat(power - power.mean(axis=0), _rhythm(loudness, lags))

    return weighted_pool(levels, weights, compute, seconds, columns=column_names(FLUCTUATION))


def _rhythm(loudness: Array, lags: Array) -> Array:
    """The highest autocorrelation of the fast and of the slow changes, between each of `lags` and the next."""
    size = fast_size(len(loudness) + int(lags[-1]))
    changes = np.array([(loudness - blur(loudness, octaves)).T for octaves in (3, 5)])
    power = power_spectra(changes, size).sum(axis=1)
    autocorrelation = inverse_spectra(power, size)[:, : lags[-1]]
    highest = np.maximum.reduceat(autocorrelation, lags[:-1], axis=1)
    return np.asarray(highest / (autocorrelation[:, :1] + 1e-12))


@feature
def contours(levels: Node, weights: Node, *, seconds: float | None = None) -> Node:
    """The spectrogram as an image: which way its edges run.

    `edges` is the root of each of 8 directions' share of the gradient in 4 zones of a blurred image, as in `hog`.
    Frames count by their `weights`, over stretches of `seconds` or the whole clip.
    """
    bands = _band_count(levels)
    across = band_smoother(bands, 1.2)
    zone = math.ceil(bands / 4)

    def compute(rows: Block, shares: Array) -> Array:
        blurred = blur(rows, 2) @ across
        edges = images.gradient_histograms(blurred, (len(rows), zone), 4, signed=True, weights=shares)[0] + 1e-3
        return np.sqrt(flat(edges.T / edges.sum(axis=1)))

    return weighted_pool(levels, weights, compute, seconds, columns=column_names(CONTOURS))
