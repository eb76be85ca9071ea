"""Draw features of a recording of any length, one above the other."""

import os
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from soundalike.errors import require
from soundalike.features.extraction import Recipes, Source, as_nodes, opened
from soundalike.graph.overview import Overview
from soundalike.graph.plotting import PANEL, PLAIN_TEXT, draw
from soundalike.graph.run import run
from soundalike.io.audio import Clip
from soundalike.io.output import check_destination, replacing

FORMATS = (".png", ".svg", ".pdf")
PANEL_LIMIT = 50


@matplotlib.rc_context(PLAIN_TEXT)
def plot(
    source: Source,
    features: Recipes = "spectrum",
    destination: str | os.PathLike[str] | None = None,
    *,
    rate: int | None = None,
) -> Figure:
    """A panel for each feature, computed in one pass in flat memory, and saved if there is a `destination`."""
    nodes = as_nodes(features)
    require(len(nodes) <= PANEL_LIMIT, f"a figure may have at most {PANEL_LIMIT} features")
    if destination is not None:
        suffix = check_destination(destination).suffix.lower()
        require(suffix in FORMATS, f"{destination}: the name must end in .png, .svg or .pdf")
    overviews = [Overview(node, source.start if isinstance(source, Clip) else 0.0) for node in nodes]
    with opened(source, rate) as (audio, source_rate):
        for blocks in run(nodes, audio, source_rate):
            for overview, block in zip(overviews, blocks, strict=True):
                overview.add(block)
    figure = Figure((PANEL[0], 0.6 + 0.8 * PANEL[1] * len(nodes)), layout="constrained")
    panels = figure.subplots(len(nodes), squeeze=False)[:, 0]
    for overview, axes in zip(overviews, panels, strict=True):
        draw(overview, axes)
    timed = [axes for node, axes in zip(nodes, panels, strict=True) if node.clock.period is not None]
    span = min((axes.get_xlim() for axes in timed), default=None)  # a short last stretch is drawn at full length
    for axes in timed:
        axes.set_xlim(span)
    if destination is not None:
        with replacing(destination) as scratch:
            figure.savefig(scratch, format=Path(destination).suffix[1:].lower(), dpi=120)
    return figure
