"""A row for every moment of a recording, from which a detector tells whether an event is sounding."""

import math

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.summaries import quantiles
from soundalike.dsp.textures import equal_zones, mel_zones
from soundalike.errors import require
from soundalike.features.bands import mel
from soundalike.features.level_summaries import block_columns
from soundalike.features.listening_band import PASSBAND
from soundalike.features.representations import audio, spectrum
from soundalike.features.saliency import TINY
from soundalike.graph import Block, Node, feature

BACKGROUND_SECONDS = 20
BANDS = 48
ZONES = 12
TONAL_ZONES = 6

REACH = 40
"""Frames of 25 ms that a row sees on each side."""


def _means(*spans: tuple[int, int]) -> Array:
    """Weights that average a window's frames from the first to the last offset of each span."""
    offsets = np.arange(-REACH, REACH + 1)
    inside = np.array([(first <= offsets) & (offsets <= last) for first, last in spans])
    return np.asarray(inside / inside.sum(axis=1, keepdims=True), np.float32)


@feature
def event_frames(*, high: float = 7600.0) -> Node:
    """What stands out from the background around each moment, every 50 ms. Gain has no effect.

    A band's rise is the log of its energy over its 20th percentile in the same 20 s, in 48 mel bands up to `high` Hz.
    `now` and `near` are the rise over 75 ms and 0.4 s. `around` is the rise in 12 zones at three distances before
    and after, up to 1 s. `flux` is how fast those zones change, and `tonal` how uneven the spectrum is in 6 zones,
    each over three lengths of time. `outline` is the spectrum's shape over 2 s, by which a steady sound is known.
    """
    require(1000 <= high <= 250_000, "high must be between 1,000 and 250,000 Hz")
    factor = math.ceil(high / (PASSBAND * 16000) - 1e-9)
    magnitudes = spectrum(audio(rate=16000 * factor), size=768 * factor, hop=400 * factor)
    zones = equal_zones(BANDS, ZONES)
    tonal_zones = mel_zones(magnitudes.frequencies, 100, high, TONAL_ZONES)

    def unevenness(rows: Block) -> Array:
        mean_squares = np.square(rows) @ tonal_zones + TINY
        squared_means = np.square(rows @ tonal_zones) + TINY
        return np.asarray(np.log(mean_squares / squared_means))

    def rise(rows: Block) -> Array:
        energies = rows[:, :BANDS] / max(rows[:, :BANDS].max(), TINY)
        levels = np.log(energies + np.float32(1e-8)) - np.float32(np.log(1e-8))
        risen = np.maximum(levels - quantiles(levels, [0.2]).astype(np.float32), 0)
        coarse = risen @ zones
        outline = levels @ zones
        flux = np.abs(np.diff(levels, axis=0, prepend=levels[:1])) @ zones
        return np.hstack([risen, coarse, flux, rows[:, BANDS:], outline - outline.mean(axis=1, keepdims=True)])

    now_and_near = _means((-1, 1), (-8, 8))
    lengths = _means((-2, 2), (-10, 10), (-REACH, REACH))
    before = (-REACH, -17), (-16, -7), (-6, -2)
    after = (2, 6), (7, 16), (17, REACH)
    around = _means(*before, *after)
    edges = np.cumsum([BANDS, ZONES, ZONES + TONAL_ZONES])

    def gather(windows: Block) -> Array:
        parts = zip((now_and_near, around, lengths, lengths[2:]), np.split(windows, edges, axis=2), strict=True)
        return np.hstack([(weights @ part).reshape(len(windows), -1) for weights, part in parts])

    both = mel(magnitudes, bands=BANDS, low=25, high=high).stack(magnitudes.map(unevenness, columns=[""] * TONAL_ZONES))
    moments = both.pool(rise, seconds=BACKGROUND_SECONDS, rows="same", columns=[""] * (edges[-1] + ZONES))
    widths = {"flux": ZONES, "tonal": TONAL_ZONES}
    columns = [
        *block_columns("frame", now=BANDS, near=BANDS, around=len(around) * ZONES),
        *(name for length in ("short", "medium", "long") for name in block_columns(f"frame_{length}", **widths)),
        *block_columns("frame", outline=ZONES),
    ]
    return moments.slide(gather, size=2 * REACH + 1, step=2, pad="edge", columns=columns)
