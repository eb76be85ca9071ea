"""What a classifier needs to tell short sounds apart, beyond the vectors that searches use."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.filterbanks import cosines
from soundalike.dsp.textures import equal_zones, smooth
from soundalike.errors import require
from soundalike.features.level_summaries import block_columns, flat
from soundalike.features.listening_band import Band, band_mel, band_spectrum
from soundalike.features.saliency import TINY, emphasis
from soundalike.graph import Block, Node, feature
from soundalike.graph.recipe import Definition

WIDE_BAND = (25.0, 15200.0)
"""What a recorder at 32 kHz or an ordinary MP3 holds."""

FLOOR = 1e-7
LAGS = np.array([-0.1, -0.025, -0.012, 0.012, 0.025, 0.05, 0.1, 0.2, 0.4])
"""Seconds from the loudest moment at which the level is read."""


@Definition
def _energies(*, band: Band) -> Node:
    """96 mel bands every 6 ms, tilted and relative to the clip's strongest cell."""
    energies = band_mel(band_spectrum(band, rate=16000, size=384, hop=96), band, 96)
    gain = emphasis(energies.frequencies)
    return energies.pool(lambda rows: rows * gain / max((rows * gain).max(), TINY), rows="same")


def _shares(rows: Block) -> Array:
    loudness = np.sqrt(rows.sum(axis=1) + 1e-12)
    return np.asarray(loudness / loudness.sum())


@feature
def fine_spectrum(*, band: Band = WIDE_BAND) -> Node:
    """A sound's spectrum in enough detail to tell one object from another, in one row. Gain has no effect.

    From 96 mel bands of `band`, `outline` is the log of the mean energy in 24 zones, and `resonances` what each band
    holds beyond the first 10 cosines. `cepstrum` is 30 coefficients of the mean level, weighted by loudness.
    """
    energies = _energies(band=band)
    bands = len(energies.columns)
    basis = cosines(bands, 31)
    zones = equal_zones(bands, 24)
    detail = np.eye(bands) - basis[:, :10] @ basis[:, :10].T

    def compute(rows: Block) -> Array:
        mean = rows.mean(axis=0, dtype=np.float64)
        mean = np.log(mean / (mean.sum() + TINY) + FLOOR)
        typical = _shares(rows) @ np.log(rows + np.float32(FLOOR))
        return flat((mean - mean.mean()) @ zones, mean @ detail, typical @ basis[:, 1:])

    return energies.pool(compute, columns=block_columns("fine", outline=24, resonances=bands, cepstrum=30))


@feature
def time_course(*, band: Band = WIDE_BAND) -> Node:
    """A sound's attack, decay, length and restlessness, in one row. Gain has no effect.

    From 96 mel bands of `band` every 6 ms, `spread` and `change` are the log variance of 20 cepstral coefficients and
    of their changes, weighted by loudness. `decay` is the level of 4 zones from 0.1 s before the peak to 0.4 s after.
    `length` is the log of the time spent within 6 to 40 dB of the peak, and between shares of the energy.
    """
    energies = _energies(band=band)
    bands = len(energies.columns)
    basis = cosines(bands, 21)[:, 1:]
    zones = equal_zones(bands, 4)
    lags = np.rint(LAGS * energies.rate).astype(int)

    def compute(rows: Block) -> Array:
        total = rows.sum(axis=1) + 1e-12
        shares = _shares(rows)
        cepstra = np.log(rows + np.float32(FLOOR)) @ basis
        spread = shares @ (cepstra - shares @ cepstra) ** 2
        steady = smooth(cepstra)
        change = shares @ np.diff(steady, axis=0, prepend=steady[:1]) ** 2
        decay = _decay(rows @ zones, int(total.argmax()), lags)
        return flat(np.log(spread + 0.01), np.log(change + 0.001), decay, _lengths(total, energies.rate))

    columns = block_columns("course", spread=20, change=20, decay=4 * len(lags), length=8)
    return energies.pool(compute, columns=columns)


def _decay(zones: Array, peak: int, lags: Array) -> Array:
    """Levels around the peak, relative to it. Beyond the clip's ends they stay as they were there."""
    steady = smooth(zones) + FLOOR
    rows = (peak + lags).clip(0, len(zones) - 1)
    return np.asarray(np.log(steady[rows] / steady[peak] + 1e-4))


def _lengths(total: Array, rate: float) -> Array:
    depths = np.array([6, 12, 20, 30, 40])
    thresholds = total.max() * 10 ** (-depths / 10)
    rows_above = (total[:, None] >= thresholds).sum(axis=0)
    share_so_far = np.cumsum(total) / total.sum()
    first, early, middle, late, last = np.searchsorted(share_so_far, [0.03, 0.25, 0.5, 0.75, 0.97])
    rows = np.array([*rows_above, middle - first, late - early, last - middle])
    return np.asarray(np.log((rows + 1) / rate))


@feature
def voters(frames: Node, *, count: int = 24) -> Node:
    """`count` frames from evenly across a clip, for a classifier to vote over (Serizel et al. 2017, 6.3).

    A run of equal frames, as in digital silence, counts as one.
    """
    require(1 <= count <= 1000, "count must be between 1 and 1,000")
    require(frames.clock.period is not None, f"{frames.name} has no frames to vote")

    def compute(rows: Block) -> Block:
        distinct = rows[np.append(True, (rows[1:] != rows[:-1]).any(axis=1))]
        return np.asarray(distinct[(2 * np.arange(count) + 1) * len(distinct) // (2 * count)])

    return frames.pool(compute, rows=count)
