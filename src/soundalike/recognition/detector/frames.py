"""The rows that a detector judges, for one part of a recording."""

from typing import NamedTuple

import numpy as np

from soundalike.analysis.parts import Part
from soundalike.arrays import Array
from soundalike.features.event_frames import BACKGROUND_SECONDS
from soundalike.graph import Node
from soundalike.graph.run import run_whole
from soundalike.io.audio import Decoder


class Frames(NamedTuple):
    """A part's rows, with some of its neighbours' on each side."""

    rows: Array
    own: slice
    """Which of them are the part's."""
    first: int
    """The number, in the recording, of the part's first."""


def part_frames(node: Node, decoder: Decoder, part: Part) -> Frames:
    """The same rows as a run over the whole recording would give."""
    start = max(0, part.start - BACKGROUND_SECONDS)
    end = None if part.end is None else part.end + BACKGROUND_SECONDS
    first = round(part.start * node.rate)
    gaps = decoder.gaps
    if end is not None and ((gaps[:, 0] <= start) & (end <= gaps[:, 1])).any():
        return Frames(np.zeros((0, len(node.columns)), np.float32), slice(0), first)
    (rows,) = run_whole([node], decoder.blocks(start, end), decoder.rate)
    before = first - round(start * node.rate)
    after = None if part.is_final else before + round(part.seconds * node.rate)
    return Frames(rows, slice(before, after), first)
