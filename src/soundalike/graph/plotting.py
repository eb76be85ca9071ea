"""Draw any feature, with its axes in seconds and hertz."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph.node import Node
from soundalike.graph.overview import Overview, in_runs

PANEL = (9.0, 3.0)
"""Inches that one feature takes."""

LINES = 5
"""Columns that are drawn as lines at most; more make an image."""

DEPTH = 80.0
"""Decibels below the highest level at which an image's colours end."""

# Names of files and columns are the user's text: a $ in one must not start a formula.
PLAIN_TEXT: Any = {"text.parse_math": False}


@matplotlib.rc_context(PLAIN_TEXT)
def draw(overview: Overview, axes: Axes) -> None:
    """Lines for a few columns, an image for many, and a profile for one row of the whole clip."""
    node = overview.node
    require(overview.rows, f"{node.name} has no rows to draw")
    low, high, unit = overview.low.astype(np.float64), overview.high.astype(np.float64), node.unit
    if node.kind in ("energies", "magnitudes") and len(node.columns) > LINES:
        low, high = ((10 if node.kind == "energies" else 20) * np.log10(np.maximum(x, 1e-20)) for x in (low, high))
        unit = "dB"
    title = node.call.brief if node.call else node.name
    axes.set_title(title if len(title) <= 90 else f"{title[:89]}…", loc="left", fontsize="medium")
    if node.clock.period is None and overview.rows == 1:
        _profile(axes, node, high[0], unit)
        return
    is_level = unit.startswith("dB") and node.kind != "values"
    is_image = len(node.columns) > LINES
    if node.centres is None and node.kind == "values" and _unlike(low, high, is_image):
        middle, spread = ((low + high) / 2).mean(axis=0), np.concatenate([low, high]).std(axis=0)
        low, high = ((x - middle) / np.where(spread > 0, spread, 1) for x in (low, high))
        unit = "z-score by column"
    if is_image:
        _image(axes, node, overview.edges, low, high, unit, is_level)
    else:
        _lines(axes, node, overview.edges, low, high, unit)
    _time_axis(axes, overview)


def _unlike(low: Array, high: Array, is_image: bool) -> bool:
    """Whether one scale for all columns would flatten some of them."""
    ranges = high.max(axis=0) - low.min(axis=0)
    return bool(high.max() - low.min() > (5 if is_image else 20) * ranges[ranges > 0].min(initial=np.inf))


def _profile(axes: Axes, node: Node, values: Array, unit: str) -> None:
    order = _frequency_order(node)
    if order is None:
        axes.stairs(values, np.arange(len(values) + 1) - 0.5, fill=True, baseline=min(0, values.min()) * (unit == "dB"))
        _name_columns(axes.xaxis, node, 12)
        for label in axes.get_xticklabels():
            label.set(rotation=30, horizontalalignment="right")
    else:
        axes.plot(node.frequencies[order], values[order])
        _frequency_axis(axes, "x", node.frequencies[order])
    axes.set_ylabel(unit)


def _lines(axes: Axes, node: Node, edges: Array, low: Array, high: Array, unit: str) -> None:
    middles, opacity = (edges[:-1] + edges[1:]) / 2, 1.0 if len(node.columns) == 1 else 0.7
    for index, name in enumerate(node.columns):
        style: dict[str, Any] = {"label": name, "color": f"C{index}", "linewidth": 0.9, "alpha": opacity}
        if not np.array_equal(low, high):
            axes.fill_between(middles, low[:, index], high[:, index], **style)
        elif len(low) < 100:
            axes.stairs(high[:, index], edges, baseline=None, **style)
        else:
            axes.plot(middles, high[:, index], **style)
    if len(node.columns) > 1:
        axes.legend(loc="best", fontsize="x-small")
    axes.set_ylabel(unit or (node.columns[0] if len(node.columns) == 1 else ""))


def _image(axes: Axes, node: Node, edges: Array, low: Array, high: Array, unit: str, is_level: bool) -> None:
    # More bins than pixels would be sampled, not merged, and a short event could fall between two of them.
    merged = -(-len(low) // max(1, int(0.75 * axes.bbox.width)))
    low, high = in_runs(np.minimum, low, merged), in_runs(np.maximum, high, merged)
    values = high if is_level else np.where(high + low >= np.median(high + low, axis=0), high, low)
    finite = values[np.isfinite(values)]
    least, reach = finite.min(initial=np.inf), np.percentile(np.abs(finite), 99.5) if finite.size else 1.0
    colours: dict[str, Any] = {"cmap": "magma"}
    if is_level and finite.size:
        colours["vmin"] = max(least, finite.max() - DEPTH)
    elif least < 0 < finite.max() and reach > 0:
        colours = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
    order = _frequency_order(node)
    if order is None:
        bounds = np.arange(len(node.columns) + 1) - 0.5
    else:
        hz, values = node.frequencies[order], values[:, order]
        bounds = np.concatenate([[1.5 * hz[0] - hz[1] / 2], (hz[:-1] + hz[1:]) / 2, [1.5 * hz[-1] - hz[-2] / 2]])
    mesh = axes.pcolormesh(np.append(edges[:-1:merged], edges[-1]), bounds, values.T, rasterized=True, **colours)
    axes.figure.colorbar(mesh, ax=axes, label=unit, pad=0.01)
    if order is None:
        _name_columns(axes.yaxis, node, 13)
    else:
        _frequency_axis(axes, "y", hz)
        axes.set_ylim(max(0, bounds[0]), bounds[-1])


def _frequency_order(node: Node) -> Array | None:
    """Columns from the lowest frequency to the highest, where each has one of its own."""
    if node.centres is None or not 2 <= len(np.unique(node.centres)) == len(node.centres):
        return None
    return np.argsort(node.centres)


def _frequency_axis(axes: Axes, which: str, hz: Array) -> None:
    """An axis in hertz on which every band takes the same room."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if not np.allclose(np.diff(hz), hz[1] - hz[0], rtol=1e-3):
        far = 100 * len(hz)
        places = np.concatenate([[-far], np.arange(len(hz)), [len(hz) - 1 + far]])
        known = np.concatenate([[hz[0] - far * (hz[1] - hz[0])], hz, [hz[-1] + far * (hz[-1] - hz[-2])]])
        scale = (lambda f: np.interp(f, known, places), lambda place: np.interp(place, places, known))
        (axes.set_xscale if which == "x" else axes.set_yscale)("function", functions=scale)
        ticks: list[float] = []
        for tick in np.outer(10.0 ** np.arange(-2, 6), [1, 2, 5]).ravel():
            if hz[0] <= tick <= hz[-1] and (not ticks or scale[0](tick) - scale[0](ticks[-1]) >= len(hz) / 11):
                ticks.append(tick)
        axis.set_major_locator(ticker.FixedLocator(ticks if len(ticks) > 1 else [hz[0], hz[len(hz) // 2], hz[-1]]))
    axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_label_text("frequency (Hz)")


def _name_columns(axis: Axis, node: Node, most: int) -> None:
    shown = range(0, len(node.columns), -(-len(node.columns) // most))
    axis.set_ticks(list(shown), [node.columns[index] for index in shown], fontsize="small")


def _time_axis(axes: Axes, overview: Overview) -> None:
    edges = overview.edges
    if overview.node.clock.period is None:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.set(xlabel="row", xlim=(edges[0], edges[-1]))
        return
    axes.set(xlabel="time (s)", xlim=(overview.start, edges[-1]))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    if (span := edges[-1] - edges[0]) > 600:
        minutes = next((step for step in (2, 5, 10, 15, 30, 60, 120, 180, 360) if span <= 540 * step), None)
        axes.xaxis.set_major_locator(ticker.MultipleLocator(60 * minutes if minutes else 43200 * (span // 388800 + 1)))
        axes.xaxis.set_major_formatter(lambda seconds, _: f"{seconds // 3600:.0f}:{seconds % 3600 // 60:02.0f}")
        axes.set_xlabel("time (h:mm)")
