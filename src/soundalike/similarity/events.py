"""The method that compares salient events, whatever lies behind them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.landmarks import agreement
from soundalike.dsp.sequences import true_runs
from soundalike.features.listening_band import Band
from soundalike.features.signatures import BAND, FRAME_RATE, Hearing, event_signature
from soundalike.graph.run import in_blocks, run_whole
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
    return Method(signature, partial(EventSpace, columns=signature.columns, rerank=rerank))


class EventSpace(VectorSpace):
    """Over signatures that go on, after the cutoff, with landmarks."""

    shortlist = 5000

    def search(self, query: Array) -> Array:
        sureness, _ = self.occurrences(query[0])
        return np.asarray(super().search(query) * (SURE / np.maximum(sureness, SURE)) ** 6)

    def occurrences(self, query: Array) -> tuple[Array, Array]:
        """For each segment: how surely a short query itself is heard in it, and how many seconds in it starts."""
        landmarks = query[0, self.width + 1 :]
        if landmarks.max() > SHORT_QUERY * FRAME_RATE:
            return np.zeros(len(self.signatures), np.float32), np.zeros(len(self.signatures))
        sureness, frames = agreement(landmarks[:QUERY_LANDMARKS], self.signatures[:, 0, self.width + 1 :])
        return sureness, frames / FRAME_RATE


@dataclass(frozen=True)
class Event:
    """A stretch that stands out, in seconds. Its `strength` is 1 for the clip's most salient."""

    start: float
    end: float
    strength: float


def find_events(samples: Array, rate: int, hearing: Hearing | None = None) -> list[Event]:
    """The salient events in a clip's mono float32 samples, in order of time."""
    weights = run_whole([(hearing or Hearing()).salience], in_blocks(samples), rate)[0][:, 0]
    return [
        Event(first / FRAME_RATE, min(stop / FRAME_RATE, len(samples) / rate), float(weights[first:stop].max()))
        for first, stop in true_runs(weights > 0)
    ]
