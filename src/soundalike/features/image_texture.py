"""The spectrogram as an image (Serizel et al. 2017, 3.5)."""

import math

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp import images
from soundalike.dsp.summaries import ratio
from soundalike.errors import require
from soundalike.features.bands import decibels, mel
from soundalike.features.stretches import check_width, pool_totals
from soundalike.graph import Block, Node, declare_input, feature


@feature
def hog(
    image: Node,
    *,
    orientations: int = 8,
    cell: tuple[int, int] = (8, 8),
    signed: bool = False,
    normalise: bool = True,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Histograms of oriented gradients, averaged over time (Serizel et al. 2017, 3.5).

    A pixel's gradient is (x[t+1, f] - x[t-1, f], x[t, f+1] - x[t, f-1]). Each `cell` of (frames, bands) takes
    the mean of its magnitude in `orientations` equal ranges of angle, from 0° (a click) through 90° (a steady
    tone) to 180°. `signed` adds as many again up to 360°, which tells rising from falling. With `normalise`, each
    cell's histogram is scaled to unit length. Cells are averaged over stretches of `seconds` that start `hop`
    seconds apart, or over the whole clip. Energies and magnitudes are first turned into decibels.
    """
    require(1 <= orientations <= 90, "orientations must be between 1 and 90")
    require(1 <= min(cell) <= max(cell) <= 2**20, "a cell must span between 1 and 1,048,576 frames and bands")
    widths = np.bincount(np.arange(len(image.columns)) // cell[1])
    angles = [f"{180 * i / orientations:.4g}" for i in range(orientations * (1 + signed))]
    check_width(len(widths) * len(angles))

    def tally(rows: Block, own: slice) -> Array:
        cells = images.gradient_histograms(rows, cell, orientations, signed=signed, own=own)
        frames = own.stop - own.start
        starts = cell[0] * np.arange(len(cells))
        lengths = np.minimum(cell[0], frames - starts)[:, None]
        # A cell counts by its frames, so that a short last one does not count as a whole one.
        norms = np.sqrt(np.einsum("tba,tba->tb", cells, cells) + (1e-5 * lengths * widths) ** 2)
        weights = lengths / norms if normalise else np.broadcast_to(1 / widths, norms.shape)
        return np.append(np.einsum("tba,tb->ba", cells, weights), frames)

    return pool_totals(
        _as_levels(image),
        tally,
        lambda total: total[:-1] / total[-1],
        seconds=seconds,
        hop=hop,
        margin=1,
        multiple=cell[0],
        columns=[f"hog_{zone}_{angle}" for zone in range(len(widths)) for angle in angles],
    )


@feature
def lbp(
    image: Node,
    *,
    patterns: images.Patterns = "uniform",
    radius: int = 1,
    ring: images.Ring = "square",
    threshold: float = 0.0,
    bands: int = 16,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Share of each local binary pattern in each zone of bands (Serizel et al. 2017, 3.5).

    A pixel's pattern is Σ 2^p [neighbour p > pixel + `threshold`] over eight neighbours, anticlockwise from the
    next frame, on a `ring` ("square" or "circle") of `radius` pixels. The `patterns` counted are "all" 256,
    named in hexadecimal; the 58 "uniform" ones, whose ones are adjacent, and "mixed" for the rest; or "invariant",
    which also joins uniform patterns with equally many ones (10 classes). A zone is `bands` bands high and spans
    a stretch of `seconds`, or the whole clip. Stretches start `hop` seconds apart. Energies and magnitudes are
    first turned into decibels.
    """
    require(1 <= radius <= 64, "radius must be between 1 and 64")
    require(1 <= bands <= 2**20, "bands must be between 1 and 1,048,576")
    zones = math.ceil(len(image.columns) / bands)
    _, classes = images.pattern_classes(patterns)
    check_width(zones * len(classes))

    def tally(rows: Block, own: slice) -> Array:
        return images.pattern_histograms(images.binary_patterns(rows, radius, ring, threshold)[own], bands, patterns)

    columns = [f"lbp_{zone}_{name}" for zone in range(zones) for name in classes]
    return pool_totals(_as_levels(image), tally, _shares, seconds=seconds, hop=hop, margin=radius, columns=columns)


@feature
def spd(
    image: Node,
    *,
    bins: int = 20,
    limits: tuple[float, float] | None = None,
    seconds: float | None = None,
    hop: float | None = None,
) -> Node:
    """Subband power distribution: a histogram of each band's levels (Serizel et al. 2017, 3.5).

    SPD[f, b] is the share of frames in which band f falls in bin b, of `bins` equal bins between the two
    `limits`. Values beyond them count in the outer bins. By default the limits are the lowest and highest value
    in the stretch, which makes the result independent of gain but holds the stretch in memory. Stretches of
    `seconds` start `hop` seconds apart. Energies and magnitudes are first turned into decibels.
    """
    require(bins >= 1, "bins must be at least 1")
    require(limits is None or limits[0] < limits[1], "limits must be a lower and then a higher value")
    check_width(bins * len(image.columns))

    def tally(rows: Block, own: slice) -> Array:
        low, high = limits or (float(rows.min()), float(rows.max()))
        return images.level_histograms(rows[own], low, high, bins)

    levels = _as_levels(image)
    columns = [f"{column}_spd_{i}" for column in image.columns for i in range(bins)]
    if limits is None:
        return levels.pool(lambda rows: _shares(tally(rows, images.ALL)), seconds=seconds, hop=hop, columns=columns)
    return pool_totals(levels, tally, _shares, seconds=seconds, hop=hop, columns=columns)


def _as_levels(image: Node) -> Node:
    return decibels(image) if image.kind in ("energies", "magnitudes") else image


def _shares(counts: Array) -> Array:
    return ratio(counts, counts.sum(axis=1, keepdims=True))


declare_input("image", lambda: decibels(mel(bands=64)))
