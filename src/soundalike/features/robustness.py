"""Ways to make features depend less on noise and on the recording channel (Serizel et al. 2017, 2.5 and 3.6)."""

from typing import Any, Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.summaries import Moments, quantiles, ratio
from soundalike.dsp.suppression import log_spectral_table, suppress
from soundalike.errors import require
from soundalike.features.bands import exponent_of_energy
from soundalike.features.framing import in_tiles, smoothed
from soundalike.graph import Block, Node, feature
from soundalike.graph.node import Axis

WINDOW_LIMIT = 2**26
"""Values in the stretch that a row is compared with."""


def _rows_in(frames: Node, seconds: float) -> int:
    rows = round(seconds * frames.rate)
    require(rows >= 4, f"seconds must cover at least 4 rows of its input, which has {frames.clock}")
    require(rows * len(frames.columns) <= WINDOW_LIMIT, f"seconds may cover at most {WINDOW_LIMIT:,} values")
    return rows


@feature
def denoise(
    spectrum: Node,
    *,
    method: Literal["wiener", "lsa"] = "wiener",
    seconds: float = 10.0,
    quantile: float = 0.3,
    smoothing: float = 0.98,
    depth: float = 25.0,
) -> Node:
    """The spectrum with steady noise turned down, by Wiener's or the log-spectral gain (Serizel et al. 2017, 2.5).

    Each bin's noise energy N is its `quantile` over about `seconds` around the frame, digital silence aside, scaled
    to the mean of Gaussian noise; so whatever lasts through most of that time is noise. With `g = X ** 2 / N` and the
    previous result P, the signal-to-noise ratio is `s = smoothing P ** 2 / N + (1 - smoothing) max(g - 1, 0)`. The
    `method` "wiener" multiplies X by `w = s / (1 + s)`, and "lsa" by `w exp(E1(w g) / 2)`, the log-spectral
    amplitude estimator of Ephraim and Malah. Gains stay between `-depth` dB and 1. The result is a spectrum, as in
    `mfcc(denoise())`.
    """
    require(0 < quantile < 1, "quantile must be above 0 and below 1")
    require(0 <= smoothing < 1, "smoothing must be at least 0 and below 1")
    require(depth >= 0, "depth must be at least 0 dB")
    quarter = _rows_in(spectrum, seconds) // 4
    bins = len(spectrum.columns)

    def estimate(rows: Block, count: int) -> Array:
        sounding = rows[rows.max(axis=1) > 0]
        level = quantiles(sounding, [quantile]) if len(sounding) else np.zeros(bins)
        return np.broadcast_to((level**2 / -np.log1p(-quantile)).astype(np.float32), (count, bins))

    def compute(rows: Block, previous: Any, last: bool) -> tuple[Array, Any]:
        previous = np.zeros(bins) if previous is None else previous
        table = log_spectral_table() if method == "lsa" else np.empty(0, np.float32)
        return suppress(np.ascontiguousarray(rows), previous, smoothing, 10 ** (-depth / 20), table), previous

    noise = in_tiles(spectrum, estimate, margin=quarter, hop=1, tile=2 * quarter)
    return spectrum.stack(noise).scan(
        compute, columns=spectrum.columns, frequencies=spectrum.centres, kind="magnitudes"
    )


@feature
def pcen(
    values: Node,
    *,
    seconds: float = 0.4,
    gain: float = 0.98,
    bias: float = 2.0,
    power: float = 0.5,
    floor: float = 1e-10,
    start: float | None = None,
) -> Node:
    """Per-channel energy normalisation: each band relative to its recent past, then compressed (Wang et al. 2017).

    `(E / (floor + M) ** gain + bias) ** power - bias ** power`, where E is the input's energies or magnitudes and M
    is E smoothed with a time constant of `seconds`. M begins at `start`, by default at the mean of the first
    `seconds`, so that a recording's opening does not look like an onset.
    """
    exponent_of_energy(values)
    require(0 < seconds <= 3600, "seconds must be above 0 and at most 3,600")
    require(0 <= gain <= 1 and 0 < power <= 1, "gain must be between 0 and 1, and power above 0 and at most 1")
    require(bias >= 0 and floor >= 1e-30, "bias must be at least 0, and floor at least 1e-30")
    require(start is None or start >= 0, "start must not be negative")
    bands = len(values.columns)
    weight = 2 / (1 + np.hypot(1, 2 * seconds * values.rate))

    def compute(rows: Block) -> Block:
        recent = rows[:, bands:] + floor
        relative = rows[:, :bands] * np.exp(np.log(recent) * -gain)
        if not bias:
            return np.asarray(relative**power)
        return np.asarray(bias**power * np.expm1(power * np.log1p(relative / bias)))  # keeps the digits of faint bands

    columns = [f"{column}_pcen" for column in values.columns]
    both = values.stack(smoothed(values, weight, start))
    return both.map(compute, columns=columns, frequencies=values.centres, kind="levels")


@feature
def cmvn(frames: Node, *, variance: bool = True, seconds: float | None = None) -> Node:
    """Cepstral mean and variance normalisation, of any feature (Serizel et al. 2017, 3.6).

    `(x - mean) / std` for each column, over the whole clip or over the `seconds` centred on each row; only the
    latter streams. Taking the mean from cepstra or levels removes a fixed filter, such as a microphone's. Without
    `variance`, that is all that is done. A column that does not vary gives zeros.
    """
    noise = 1e-3 if frames.unit.startswith("dB") else 0.0  # a cepstrum's rounding scales with its largest term

    def normalised(rows: Array, mean: Array, deviation: Array) -> Array:
        if not variance:
            return np.asarray(rows - mean)
        return ratio(rows - mean, deviation * (deviation > noise + 1e-6 * np.abs(mean)))

    def over_clip(rows: Block) -> Array:
        moments = Moments.of(rows, shape=False, extremes=False)
        return normalised(rows, moments.mean.astype(np.float32), moments.std.astype(np.float32))

    axis: Axis = {
        "columns": frames.columns,
        "frequencies": frames.centres,
        "unit": "" if variance else frames.unit,
        "kind": "levels" if frames.kind == "levels" else "values",
    }
    if seconds is None:
        return frames.pool(over_clip, rows="same", **axis)
    reach = _rows_in(frames, seconds) // 2

    def over_windows(marked: Block, count: int) -> Array:
        real = marked[:, -1:]
        rows = (marked[:, :-1].astype(np.float64) - marked[reach, :-1]) * real

        def sums(values: Array) -> Array:
            running = np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
            return np.asarray(running[2 * reach + 1 :] - running[:count])

        mean, square = np.array([sums(rows), sums(rows * rows)]) / sums(real)
        deviation = np.sqrt(np.maximum(square - mean * mean, 0))
        return normalised(marked[reach:-reach, :-1], mean + marked[reach, :-1], deviation)

    # A column of ones tells the recording's rows from the padding beyond its ends.
    marked = frames.stack(frames.map(lambda rows: np.ones(len(rows)), columns=["real"]))
    return in_tiles(marked, over_windows, margin=reach, hop=1, tile=max(256, 4 * reach), **axis)
