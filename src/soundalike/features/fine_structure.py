"""Summaries of detail that band levels lose: partials and pitch in frequency, and grain in time.

Their constants were tuned on the tuning sets of docs/quality.md.
"""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.fourier import inverse_spectra
from soundalike.dsp.textures import blur, mel_zones, octave_power, zones
from soundalike.errors import require
from soundalike.features.bands import band_limits
from soundalike.features.level_summaries import NEPER, ColumnBlock, column_names, flat
from soundalike.features.representations import spectrum
from soundalike.features.saliency import TINY, emphasis, relative_decibels, weighted_pool
from soundalike.graph import Block, Node, feature
from soundalike.parallel import batches

PITCHES = np.array([1600, 1000, 630, 400, 250, 160, 100, 55])
"""Edges in Hz of the ranges in which `tonality` looks for evenly spaced partials."""

PITCH_SPAN = 3650
"""Partials are sought in this many Hz from the bottom of the spectrum, which every recorder holds."""

TONALITY = (
    ColumnBlock("tonality_contrast", 6, "pitch and tone", zones=6),
    ColumnBlock("tonality_lasting", 24, "pitch and tone", zones=6),
    ColumnBlock("tonality_lines", 6, "pitch and tone", zones=6),
    ColumnBlock("tonality_pitch", 7, "pitch and tone"),
    ColumnBlock("tonality_harmony", 3, "pitch and tone"),
)
GRAIN = (
    ColumnBlock("grain_roughness", 20, "grain", zones=4),
    ColumnBlock("grain_impulses", 12, "grain", zones=4),
)


@feature
def tonality(spectrum: Node, weights: Node, *, seconds: float | None = None) -> Node:
    """How clear, lasting and evenly spaced a sound's partials are.

    A frame's detail is its log spectrum less the mean over 15 bins. In 6 zones, `contrast` is the detail's log
    mean square, `lasting` its correlation after 25, 50, 100 and 240 ms, and `lines` what is left of it in the mean
    over time. `pitch` is the cepstral peak in 7 ranges from 1,600 to 55 Hz, and `harmony` summarises the highest
    peaks of autocorrelation and cepstrum. Frames count by their `weights` and their loudness, over stretches of
    `seconds` or the whole clip.
    """
    hz = spectrum.frequencies
    spacing = hz[1] - hz[0] if len(hz) > 1 else np.inf
    require(spacing <= 50 and np.allclose(np.diff(hz), spacing), "needs evenly spaced bins at most 50 Hz apart")
    lowest = hz[0] + min(100, (hz[-1] - hz[0]) / 4)
    by_zone = zones(hz, np.geomspace(lowest, hz[-1], 7))
    lags = [max(1, round(lag * spectrum.rate)) for lag in (0.025, 0.05, 0.1, 0.24)]
    span = round(PITCH_SPAN / spacing)
    gain = np.sqrt(emphasis(hz))
    size = 64 * round(16000 / spacing / 64)
    periods = np.rint(size * spacing / PITCHES).astype(int)

    def compute(rows: Block, shares: Array) -> Array:
        rows *= gain / max(rows.max(), TINY)
        loud = shares * (rows @ np.ones(len(hz), np.float32)) + TINY
        loud /= loud.sum()
        detail = relative_decibels(np.square(rows), shares, 60)
        for some in batches(len(detail), 2**16 // len(hz)):  # so that its passes stay in cache
            np.multiply(_less_local_mean(detail[some]), NEPER, out=detail[some])
        contrast = loud @ np.square(detail) @ by_zone + 0.02
        lasting = [loud[lag:] @ (detail[lag:] * detail[:-lag]) @ by_zone / contrast for lag in lags]
        lines = np.square(shares @ detail) @ by_zone + 0.003
        # Windows overlap fourfold by default, so every second frame says nearly all.
        loud = np.add.reduceat(loud, np.arange(0, len(loud), 2))
        cepstra = inverse_spectra(detail[::2, :span], size)
        autocorrelations = inverse_spectra(rows[::2, : size // 2], size)
        return flat(np.log(contrast), lasting, np.log(lines), _periodicity(cepstra, autocorrelations, periods, loud))

    return weighted_pool(spectrum, weights, compute, seconds, columns=column_names(TONALITY))


def _periodicity(cepstra: Array, autocorrelations: Array, periods: Array, shares: Array) -> Array:
    """The blocks `pitch` and `harmony` of `tonality`."""
    peaks = np.maximum.reduceat(cepstra[:, : periods[-1]], periods[:-1], axis=1)
    pitch = np.log(shares @ peaks**2 + 1e-5)
    prominence = np.log(abs(shares @ peaks.max(axis=1)) + 1e-3)
    harmonicity = autocorrelations[:, periods[1] : periods[-1]].max(axis=1) / (autocorrelations[:, 0] + TINY)
    mean = shares @ harmonicity
    spread = np.sqrt(shares @ (harmonicity - mean) ** 2)
    return flat(pitch, [mean, spread, prominence])


def _less_local_mean(rows: Array) -> Array:
    """Each value less the mean of the 15 around it in its row, summed by doubling along one flat array."""
    count, bins = rows.shape
    # The spare row and column feed the last sums.
    padded = np.zeros((count + 1, bins + 15), rows.dtype)
    padded[:-1] = np.pad(rows, ((0, 0), (7, 8)), "symmetric")
    sums = values = padded.ravel()[: count * (bins + 15) + 15]
    for width in (1, 2, 4, 8):
        sums = sums[:-width] + sums[width:]
    detail = values[7:-8] - (sums - values[15:]) * (1 / 15)
    return np.asarray(detail.reshape(count, -1)[:, :bins])


@feature
def grain(audio: Node, *, low: float = 0.0, high: float | None = None, seconds: float | None = None) -> Node:
    """Change too quick for an ordinary spectrogram: buzz, rattle, crackle and drops.

    Energy is followed every 1.5 ms in 4 zones from `low` to `high` Hz. `roughness` is the log modulation power of
    energy^0.3 in 5 octaves from 16 Hz, less the zone's mean. `impulses` is the log variance, skewness and log
    kurtosis of the level about its local mean. Both cover stretches of `seconds`, or the whole clip.
    """
    hop = max(1, round(audio.rate * 0.0015))
    quick = spectrum(audio, size=4 * hop, hop=hop)
    by_zone = mel_zones(quick.frequencies, *band_limits(quick, low, high), 4)

    def compute(energies: Block) -> Array:
        energies = energies / max(energies.max(), TINY)
        is_sounding = energies @ np.ones(4, np.float32) >= 1e-7 * energies.max()
        level = np.log(energies[is_sounding] + np.float32(1e-6))
        envelope = np.exp(0.3 * level)
        envelope *= len(level) / (np.ones(len(level), np.float32) @ envelope)
        power = np.log(octave_power(envelope - 1, quick.rate, 16, 5) + 1e-6)
        shares = envelope @ np.full(4, 0.25 / len(level), np.float32)
        jump = level - blur(level, 4)
        square = jump * jump
        variance = shares @ square + 1e-3
        skewness = shares @ (square * jump) / variance**1.5
        kurtosis = shares @ (square * square) / variance**2
        return flat(power - power.mean(axis=0), np.log(variance), skewness, np.log(kurtosis + 0.1))

    energies = quick.map(lambda magnitude: np.square(magnitude) @ by_zone, columns=["zone"] * 4)
    return energies.pool(compute, seconds=seconds, columns=column_names(GRAIN))
