"""Temporal integration by derivatives and simple statistics (Serizel et al. 2017, 6.1 and 6.3)."""

from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.sequences import derivative_weights
from soundalike.dsp.summaries import Moments, Scatter, quantiles
from soundalike.errors import require
from soundalike.features.stretches import check_width, pool_totals
from soundalike.graph import Block, Node, feature

Measure = Literal["mean", "std", "variance", "skewness", "kurtosis", "min", "max", "max_abs", "median"]


@feature
def delta(frames: Node, *, order: int = 1, width: int = 9) -> Node:
    """First or second derivative of each column in time (Serizel et al. 2017, 6.3).

    The derivative, per row, of the least-squares polynomial of degree `order` (1 or 2) through the `width`
    rows around each row. For the first, d[t] = Σ n x[t+n] / Σ n², with n from -(width-1)/2 to (width-1)/2.
    The first and last rows repeat beyond the ends. It keeps its input's clock, so the two stack.
    """
    require(order in (1, 2), "order must be 1 or 2")
    require(3 <= width <= 10_001 and width % 2, "width must be an odd number of rows from 3 to 10,001")
    weights = derivative_weights(width, order)
    suffix, per = ("delta", "/row") if order == 1 else ("delta2", "/row²")
    return frames.slide(
        lambda windows: weights @ windows,
        size=width,
        pad="edge",
        columns=[f"{column}_{suffix}" for column in frames.columns],
        frequencies=frames.centres,
        unit=frames.unit and frames.unit + per,
    )


@feature
def statistics(
    frames: Node,
    *,
    measures: tuple[Measure, ...] = ("mean", "std"),
    percentiles: tuple[float, ...] = (),
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Statistics of each column over stretches of `seconds`, or the whole clip (Serizel et al. 2017, 6.1).

    With m_k = mean((x - mean x)^k), the `measures` are mean, variance m_2, std √m_2, skewness m_3 / m_2^1.5,
    excess kurtosis m_4 / m_2² - 3, min, max, max_abs and median. A constant has skewness and kurtosis 0.
    `percentiles`, from 0 to 100, follow them and are interpolated linearly. Stretches start `hop` seconds
    apart, by default end to end. The median and percentiles hold a whole stretch in memory; the rest do not.
    """
    names = [*measures, *(f"p{percentile:g}" for percentile in percentiles)]
    require(names, "measures must name at least one statistic")
    require(len(set(names)) == len(names), "a measure or percentile is named twice")
    require(all(0 <= percentile <= 100 for percentile in percentiles), "percentiles must be between 0 and 100")
    check_width(len(names) * len(frames.columns))
    shape = bool({"skewness", "kurtosis"} & {*measures})
    extremes = bool({"min", "max", "max_abs"} & {*measures})

    def tally(rows: Block, own: slice) -> Moments:
        return Moments.of(rows[own], shape=shape, extremes=extremes)

    def finish(moments: Moments) -> Array:
        return np.array([getattr(moments, measure) for measure in measures])

    def with_ranks(stretch: Block) -> Array:
        median, *ranks = quantiles(stretch, np.array([50, *percentiles]) / 100)
        moments = tally(stretch, slice(None)) if {*measures} - {"median"} else None
        return np.array([*(median if name == "median" else getattr(moments, name) for name in measures), *ranks])

    columns = [f"{column}_{name}" for name in names for column in frames.columns]
    unit = "" if shape or "variance" in measures else frames.unit
    centres = frames.centres if len(names) == 1 else None
    if percentiles or "median" in measures:
        return frames.pool(with_ranks, seconds=seconds, hop=hop, columns=columns, unit=unit, frequencies=centres)
    return pool_totals(frames, tally, finish, seconds=seconds, hop=hop, columns=columns, unit=unit, frequencies=centres)


@feature
def covariance(
    frames: Node, *, correlation: bool = False, seconds: float | None = None, hop: float | None = None
) -> Node:
    """Covariance of every two columns over stretches of `seconds`, or the whole clip (Serizel et al. 2017, 6.1).

    C[i, j] = mean((x_i - mean x_i)(x_j - mean x_j)) for j ≥ i, row by row. With `correlation`, it is
    C[i, j] / √(C[i, i] C[j, j]) for j > i, and 0 for a constant column. Stretches start `hop` seconds apart.
    """
    names = frames.columns
    require(len(names) > correlation, f"a correlation needs two columns, and {frames.name} has one")
    check_width(len(names) * (len(names) + 1) // 2)
    pairs = np.triu_indices(len(names), int(correlation))

    def finish(scatter: Scatter) -> Array:
        return (scatter.correlation if correlation else scatter.covariance)[pairs]

    relation = "corr" if correlation else "cov"
    return pool_totals(
        frames,
        lambda rows, own: Scatter.of(rows[own]),
        finish,
        seconds=seconds,
        hop=hop,
        columns=[f"{names[i]}_{relation}_{names[j]}" for i, j in zip(*pairs, strict=True)],
        unit="" if correlation else squared(frames.unit),
    )


def squared(unit: str) -> str:
    return unit and (f"{unit}²" if unit.isalpha() else f"({unit})²")
