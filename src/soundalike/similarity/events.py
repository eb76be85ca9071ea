"""The method that compares salient events, whatever lies behind them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from soundalike.analysis.segments import Heard
from soundalike.arrays import Array
from soundalike.dsp.landmarks import agreement, unpack
from soundalike.dsp.sequences import true_runs
from soundalike.features.listening_band import Band
from soundalike.features.signatures import BAND, EVENT_LAYOUT, FRAME_RATE, FrontEnd, event_signature
from soundalike.graph.run import in_blocks, run_whole
from soundalike.regions import Region
from soundalike.similarity.method import Method, method
from soundalike.similarity.scene import VectorSpace

SHORT_QUERY = 3.0
"""A query of up to this many seconds is also sought as it is, by its landmarks."""

QUERY_LANDMARKS = 150

SURE = 5.0
"""Standard deviations of landmark votes that chance gives about once in a thousand segments."""


@method
def events(*, band: Band = BAND, shapes: bool = False, examples: tuple[Path, ...] = (), rerank: bool = True) -> Method:
    """Do the same things happen here, whatever the background? Compares the salient events alone."""
    signature = event_signature(band=band, shapes=shapes, examples=examples)
    return Method(signature, partial(EventSpace, layout=EVENT_LAYOUT, rerank=rerank))


class EventSpace(VectorSpace):
    """Over signatures that go on, after the cutoff, with landmarks."""

    shortlist = 5000

    def search(self, query: Array) -> Array:
        sureness, _ = self.occurrences(query[0])
        return np.asarray(super().search(query) * (SURE / np.maximum(sureness, SURE)) ** 6)

    def occurrences(self, query: Array) -> tuple[Array, Array]:
        """For each segment: how surely a short query itself is heard in it, and how many seconds in it starts."""
        landmarks = self.layout.landmarks(query)
        query_frames, _ = unpack(landmarks)
        if query_frames.max(initial=0) >= SHORT_QUERY * FRAME_RATE:
            return np.zeros(len(self.signatures), np.float32), np.zeros(len(self.signatures))
        sureness, frames = agreement(landmarks[:QUERY_LANDMARKS], self.layout.landmarks(self.signatures))
        return sureness, frames / FRAME_RATE


@dataclass(frozen=True)
class Event(Region):
    """A stretch that stands out. Its `strength` is 1 for the clip's most salient."""

    start: float
    end: float
    strength: float


def find_events(heard: Heard, place: Region, front_end: FrontEnd) -> list[Event]:
    """The salient events, in order of time, in what was `heard` at a `place` in a recording."""
    weights = run_whole([front_end.salience], in_blocks(heard.samples), heard.rate)[0][:, 0]
    offset, _ = place.span
    seconds = len(heard.samples) / heard.rate
    events = []
    for first, stop in true_runs(weights > 0):
        start = offset + first / FRAME_RATE / heard.shift
        end = offset + min(stop / FRAME_RATE, seconds) / heard.shift
        events.append(Event(place.file, start, end, float(weights[first:stop].max())))
    return events
