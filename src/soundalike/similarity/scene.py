"""The methods `scene` and `events`: cosine distance between scaled vectors, re-ranked through the collection."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from soundalike.arrays import Array
from soundalike.features.listening_band import Band
from soundalike.features.signatures import BAND, EVENT_PREFIX, event_vector, scene_vector, survives_cutoff
from soundalike.parallel import in_threads
from soundalike.similarity.diffusion import Graph, clustering
from soundalike.similarity.method import Method, Space, method
from soundalike.similarity.vectors import Points, Scaling, column_blocks

WHOLE_GRAPH = 1000
"""A collection of up to this many segments is one graph. In a larger one, each query gets its own."""

SHORTLIST = 300

MUFFLED = 38
"""A `cutoff` above this many dB is taken for the recorder's doing, not the sound's."""

EVENT_WEIGHT = 0.4
"""How much a block that describes the events counts in a scene, beside one that describes all of it."""

EVENT_GRAPH = 0.3
"""Share of a second graph, of events alone. Without it, like backgrounds drown like events."""

DIRECT = 0.15
"""Exponent of the direct distance in the re-ranked one. It keeps a near copy first."""


@method
def scene(*, band: Band = BAND, rerank: bool = True) -> Method:
    """Does this place sound like that one? Compares texture, modulation, spectrogram image and salient events."""
    signature = scene_vector(band=band)
    return Method(signature, partial(VectorSpace, columns=signature.columns, rerank=rerank))


@method
def events(*, band: Band = BAND, shapes: bool = False, examples: tuple[Path, ...] = (), rerank: bool = True) -> Method:
    """Do the same things happen here, whatever the background? Compares the salient events alone."""
    signature = event_vector(band=band, shapes=shapes, examples=examples)
    return Method(signature, partial(VectorSpace, columns=signature.columns, rerank=rerank))


class VectorSpace(Space):
    def __init__(self, signatures: Array, recordings: Array, columns: Sequence[str], rerank: bool = True) -> None:
        super().__init__(signatures, recordings)
        self.rerank = rerank
        self.blocks = column_blocks(columns[:-1])  # the last column is the cutoff
        is_event = np.char.startswith(self.blocks, EVENT_PREFIX)
        self.scaling = Scaling(signatures[:, 0, :-1], self.blocks, np.where(is_event, EVENT_WEIGHT, 1))
        self.event_columns = np.append(is_event, True)
        self.low_columns = np.array([*map(survives_cutoff, columns[:-1]), True])
        self.points = self.embed(signatures)

    def embed(self, signatures: Array) -> Points:
        return Points(self.scaling(signatures[:, 0, :-1]), signatures[:, 0, -1] > MUFFLED, self.low_columns)

    def distances(self, queries: Array) -> Array:
        points = self.embed(queries)
        direct: Array = (1 - points.similarity(self.points)).clip(0, 2)
        if not self.rerank:
            return direct
        if len(self.points) <= WHOLE_GRAPH:
            return self._whole.rerank(points, direct)
        return np.array(in_threads(lambda i: self._rerank_nearest(points.take([i]), direct[i]), range(len(direct))))

    @cached_property
    def _whole(self) -> "Neighbourhood":
        return Neighbourhood(self.points, self.recordings, self.event_columns)

    def _rerank_nearest(self, query: Points, direct: Array) -> Array:
        shortlist, rest = np.split(np.argpartition(direct, SHORTLIST), [SHORTLIST])
        around = Neighbourhood(self.points.take(shortlist), self.recordings[shortlist], self.event_columns)
        reranked = around.rerank(query, direct[None, shortlist])[0]
        row: Array = direct + max(0, reranked.max() - direct[rest[0]])
        row[shortlist] = reranked
        return row


class Neighbourhood:
    """The graphs over some of a collection's segments."""

    def __init__(self, points: Points, recordings: Array, event_columns: Array) -> None:
        self.exponent = (1 - DIRECT) * clustering(points.vectors, recordings)
        self.event_columns = event_columns
        if self.exponent:
            self.graph = Graph(points, recordings)
            self.event_graph = None if event_columns.all() else Graph(points.only(event_columns), recordings)

    def rerank(self, queries: Points, direct: Array) -> Array:
        if not self.exponent:
            return direct
        walked = self.graph.distances(queries)
        if self.event_graph:
            walked += EVENT_GRAPH * (self.event_graph.distances(queries.only(self.event_columns)) - walked)
        return np.asarray(direct ** (1 - self.exponent) * (walked + 1e-3) ** self.exponent, dtype=np.float32)
