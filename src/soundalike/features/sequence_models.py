"""Temporal integration by models of how a feature changes (Serizel et al. 2017, 6.2 and 6.3)."""

from itertools import pairwise
from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp import recurrence, sequences
from soundalike.dsp.filterbanks import rectangles
from soundalike.dsp.shapes import MOMENTS, WeightedMoments
from soundalike.dsp.summaries import Scatter
from soundalike.errors import require
from soundalike.features.pooling import squared
from soundalike.features.stretches import check_width, pool_totals
from soundalike.graph import Block, Node, feature


@feature
def autoregression(
    frames: Node,
    *,
    model: Literal["full", "diagonal", "centred"] = "diagonal",
    order: int = 3,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Least-squares model of each row from the rows before it (Serizel et al. 2017, eq. 19 and 20).

    h[t] = w + Σ h[t-p] A_p + e[t], with p from 1 to `order`. The columns are the intercepts w, each A_p row by
    row, and the standard deviation of e. The `model` "full" fits every entry of A_p. "diagonal" predicts each
    column from its own past alone. "centred" is the diagonal model of h less its mean, and gives that mean in
    place of w. Stretches of `seconds` start `hop` seconds apart; one with no more than `order` rows gives its
    mean and zeros.
    """
    names = frames.columns
    full = model == "full"
    require(1 <= order <= 100, "order must be between 1 and 100")
    require(not full or order * len(names) <= 2048, "order x columns may be at most 2,048 for the full model")
    check_width((order * (len(names) if full else 1) + 2) * len(names))

    def tally(rows: Block, own: slice) -> Scatter:
        if len(rows) <= order:
            rows = np.tile(rows.mean(axis=0), (order + 1, 1))
            own = slice(None)
        return sequences.lagged_scatter(rows, order, diagonal=not full, own=own)

    def finish(scatter: Scatter) -> Array:
        intercepts, weights, errors = sequences.regress(scatter, len(names) if full else 1)
        level = scatter.mean[:, 0] if model == "centred" else intercepts
        return np.concatenate([level.ravel(), (weights if full else weights.T).ravel(), errors.ravel()])

    sources = [f"_{name}" for name in names] if full else [""]
    lags = [f"ar{lag}{source}" for lag in range(1, order + 1) for source in sources]
    parts = ["ar_mean" if model == "centred" else "ar_intercept", *lags, "ar_error"]
    columns = [f"{name}_{part}" for part in parts for name in names]
    return pool_totals(frames, tally, finish, seconds=seconds, hop=hop, margin=order, columns=columns)


@feature
def modulation(
    frames: Node,
    *,
    output: Literal["bands", "moments", "spectrum"] = "bands",
    size: int = 128,
    edges: tuple[float, ...] | None = None,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """How much each column varies at each rate: band energies, moments or spectrum (Serizel et al. 2017, 6.2).

    P(f) is Welch's spectrum of the column, from half-overlapping Hann windows of `size` rows that each lose
    their mean, scaled so that Σ P is the variance. The `output` "spectrum" is P at multiples of rate / `size`.
    "bands" sums it between `edges` in Hz, by default the six octaves below half the input's rate (0.34 to
    21.5 Hz for frames). "moments" are its centroid and width in Hz, skewness and excess kurtosis. Stretches
    of `seconds` start `hop` seconds apart.
    """
    require(4 <= size <= 2**20, "size must be between 4 and 1,048,576 rows")
    require(edges is None or output == "bands", "edges go only with output='bands'")
    rate = frames.rate
    hz = np.fft.rfftfreq(size, 1 / rate)
    if edges is None:
        edges = tuple(rate / 2**octave for octave in range(7, 0, -1))
    are_rising = len(edges) >= 2 and np.all(np.diff(edges) > 0)
    require(are_rising and edges[0] >= 0, "edges must be two or more rising Hz")
    require(edges[-1] <= rate / 2, f"{edges[-1]:g} Hz is above its input's Nyquist frequency, {rate / 2:g} Hz")
    bands = rectangles(hz, np.array(edges), top=rate / 2).T
    moments = WeightedMoments(hz, len(MOMENTS))
    if output == "moments":
        parts = list(MOMENTS)
    elif output == "bands":
        parts = [f"{low:.3g}-{high:.3g}Hz" for low, high in pairwise(edges)]
        require(len(set(parts)) == len(parts), "edges must differ within their first three digits")
    else:
        parts = [str(index) for index in range(len(hz))]
    check_width(len(parts) * len(frames.columns))

    def tally(rows: Block, own: slice) -> Array:
        windows = sequences.covering_windows(rows, size, size // 2, own)
        return np.append(sequences.periodograms(windows, size), len(windows))

    def finish(total: Array) -> Array:
        power = total[:-1].reshape(len(hz), -1) / total[-1]
        if output == "moments":
            return moments(power.T).T
        return np.asarray(bands @ power) if output == "bands" else power

    return pool_totals(
        frames,
        tally,
        finish,
        seconds=seconds,
        hop=hop,
        margin=size,
        multiple=size // 2,
        columns=[f"{column}_modulation_{part}" for part in parts for column in frames.columns],
        frequencies=hz if output == "spectrum" and len(frames.columns) == 1 else None,
        unit="" if output == "moments" else squared(frames.unit),
        kind="values" if output == "moments" else "energies",
    )


@feature
def rqa(
    frames: Node,
    *,
    size: int = 128,
    radius: float = 0.7,
    distance: recurrence.Distance = "relative",
    shortest: int = 2,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Recurrence quantification: how often and how long rows repeat (Serizel et al. 2017, 6.3).

    In each run of `size` rows, R[i, j] is 1 where rows i ≠ j are within `radius`. The `distance` is "euclidean",
    "cosine", or "relative": Euclidean, over the root mean square distance in the run. A line is at least
    `shortest` ones in a row. Recurrence is the share of ones; determinism and laminarity are the shares of those
    on diagonal and on vertical lines; each kind of line has its mean length, longest length and the entropy of its
    lengths in nats; ratio is determinism / recurrence; divergence is 1 / the longest diagonal. Each is averaged
    over the runs in a stretch of `seconds`, or in the whole clip. Stretches start `hop` seconds apart.
    """
    require(2 <= size <= 4096, "size must be between 2 and 4,096 rows")
    require(0 < radius <= 1e30, "radius must be above 0 and at most 1e30")
    require(1 <= shortest < size, "shortest must be at least 1 and below size")

    def tally(rows: Block, own: slice) -> Array:
        runs = sequences.covering_windows(rows, size, size, own)
        plots = (recurrence.recurrence_plot(run, radius, distance) for run in runs)
        return np.append(sum(recurrence.quantify(plot, shortest) for plot in plots), len(runs))

    return pool_totals(
        frames,
        tally,
        lambda total: total[:-1] / total[-1],
        seconds=seconds,
        hop=hop,
        margin=size,
        multiple=size,
        columns=[f"rqa_{measure}" for measure in recurrence.MEASURES],
    )
