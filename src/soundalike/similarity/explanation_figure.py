"""The picture of an explanation."""

import os
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from soundalike.analysis.segments import Heard
from soundalike.dsp.stft import stft
from soundalike.io.audio import Clip
from soundalike.similarity.components import Component

if TYPE_CHECKING:
    from soundalike.similarity.explanation import Explanation

COLOURS = ("#d55e00", "#0072b2", "#009e73")
DEPTH = 60


def draw(explanation: "Explanation") -> Figure:
    figure = Figure((11, 5.5), layout="constrained")
    panels = figure.subplot_mosaic([["query", "aspects"], ["hit", "aspects"]], width_ratios=[3.2, 1])
    shift = explanation.heard[0].shift
    highest = [1.1 * side.high for match in explanation.matches for side in (match.query, match.hit)]
    top = min(max([8000 * shift, *highest]), max(each.rate for each in explanation.heard) * shift / 2)
    for side, clip, heard in zip(
        ("query", "hit"), (explanation.query, explanation.hit), explanation.heard, strict=True
    ):
        _spectrogram(panels[side], clip, heard, top)
        name = os.fsencode(os.path.basename(clip.path)).decode(errors="replace")
        panels[side].set_title(f"{side.capitalize()}: {name}", loc="left", fontsize="medium", parse_math=False)
        for (letter, match), colour in zip(explanation.lettered.items(), COLOURS, strict=False):
            _outline(panels[side], getattr(match, side), letter, colour, top)
    bars = panels["aspects"]
    bars.barh(
        [each.name for each in explanation.aspects], [each.agreement for each in explanation.aspects], 0.55, color="0.4"
    )
    bars.set(
        xlim=(0, 1),
        ylim=(max(len(explanation.aspects), 5) - 0.5, -0.5),
        xlabel="share of the collection\nthat is no nearer",
    )
    bars.set_title("Agreement", loc="left", fontsize="medium")
    bars.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _spectrogram(axes: Axes, clip: Clip, heard: Heard, top: float) -> None:
    size = 2 ** round(np.log2(heard.rate / 40))
    levels = 20 * np.log10(
        np.abs(stft(heard.samples, size=size, hop=max(size // 4, len(heard.samples) // 2000))) + 1e-9
    )
    rate = heard.rate * heard.shift
    extent = (clip.start, clip.start + len(heard.samples) / rate, 0, rate / 2000)
    axes.imshow(levels.T, "gray_r", origin="lower", aspect="auto", extent=extent, vmin=levels.max() - DEPTH)
    axes.set(ylim=(0, top / 1000), xlabel="time (s)", ylabel="frequency (kHz)")


def _outline(axes: Axes, component: Component, letter: str, colour: str, top: float) -> None:
    low, high = max(0, component.low - top / 100) / 1000, min(component.high + top / 100, 0.99 * top) / 1000
    for start, end in component.spans:
        axes.add_patch(Rectangle((start, low), end - start, high - low, fill=False, edgecolor=colour, linewidth=1.8))
    label = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
    axes.text(component.spans[0][0], high, letter, color="white", weight="bold", va="top", bbox=label)
